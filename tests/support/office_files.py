"""The smallest Office files and books that hold some given XML."""

import io
import zipfile

_OOXML = "http://schemas.openxmlformats.org"
_NAMESPACES = (
    f'xmlns="{_OOXML}/spreadsheetml/2006/main" xmlns:w="{_OOXML}/wordprocessingml/2006/main" '
    f'xmlns:p="{_OOXML}/presentationml/2006/main" xmlns:a="{_OOXML}/drawingml/2006/main" '
    f'xmlns:r="{_OOXML}/officeDocument/2006/relationships" xmlns:mc="{_OOXML}/markup-compatibility/2006"'
)
_ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table", "style", "drawing", "presentation")
)


def archive(parts):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in parts.items():
            file.writestr(name, data)
    return output.getvalue()


def _relationships(targets):
    entries = "".join(
        f'<Relationship Id="{target}" Type="{_OOXML}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
        for target, kind in targets.items()
    )
    return f'<Relationships xmlns="{_OOXML}/package/2006/relationships">{entries}</Relationships>'


def _ooxml(main, tag, xml, related, more=()):
    """`related` maps a part's name to its kind, its root's tag and its XML."""
    folder, name = main.split("/")
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_OOXML}/package/2006/content-types"/>',
        "_rels/.rels": _relationships({main: "officeDocument"}),
        f"{folder}/_rels/{name}.rels": _relationships({part: kind for part, (kind, *_) in related.items()}),
        main: f"<{tag} {_NAMESPACES}>{xml}</{tag}>",
    }
    for part, (_, root, inner) in related.items():
        parts[f"{folder}/{part}"] = f"<{root} {_NAMESPACES}>{inner}</{root.split()[0]}>"
    return archive(parts | dict(more))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def docx(body, styles="", more=()):
    related = {"styles.xml": ("styles", "w:styles", styles)}
    return _ooxml("word/document.xml", "w:document", f"<w:body>{body}</w:body>", related, more)


def shape(text, *, title=False, flags="", frame=""):
    placeholder = '<p:ph type="title"/>' if title else ""
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="1" name="" {flags}/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>'
        f"<p:spPr>{frame}</p:spPr><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
    )


def pptx(*slides, hidden=()):
    related = {
        f"s{at}.xml": ("slide", f'p:sld show="{int(at not in hidden)}"', f"<p:cSld><p:spTree>{xml}</p:spTree></p:cSld>")
        for at, xml in enumerate(slides, 1)
    }
    entries = "".join(f'<p:sldId id="256" r:id="{part}"/>' for part in related)
    xml = f'<p:sldIdLst>{entries}</p:sldIdLst><p:sldSz cx="900" cy="600"/>'
    return _ooxml("ppt/presentation.xml", "p:presentation", xml, related)


def rows(*table):
    """A cell that starts with "<" is XML. Style 1 is a date, and 2 a percentage."""
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    lines = ("".join(text if text.startswith("<") else cell(text) for text in row) for row in table)
    return f"<sheetData>{''.join(f'<row>{line}</row>' for line in lines)}</sheetData>"


def xlsx(sheets, hidden=()):
    related = {f"{name}.xml": ("worksheet", "worksheet", xml) for name, xml in sheets.items()}
    formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="10"/></cellXfs>'
    related["styles.xml"] = ("styles", "styleSheet", formats)
    entries = "".join(
        f'<sheet name="{name}" r:id="{name}.xml" state="{"hidden" if name in hidden else "visible"}"/>'
        for name in sheets
    )
    return _ooxml("xl/workbook.xml", "workbook", f"<sheets>{entries}</sheets>", related)


def opendocument(kind, body, **styles):
    """Each style is given as the attributes of its properties."""
    declared = "".join(
        f'<style:style style:name="{name}"><style:text-properties {value}/></style:style>'
        for name, value in styles.items()
    )
    content = (
        f"<office:document-content {_ODF}><office:automatic-styles>{declared}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    return archive({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def epub(*chapters, more=()):
    """The archive holds the chapters last first."""
    items = "".join(f'<item id="c{at}" href="text/c%20{at}.xhtml"/>' for at in range(len(chapters)))
    spine = "".join(f'<itemref idref="c{at}"/>' for at in range(len(chapters)))
    metadata = '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Pears</dc:title></metadata>'
    page = '<html><head><title/><link rel="stylesheet" href="../book.css"/></head><body>{}</body></html>'.format
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>',
        "b/book.opf": f"<package>{metadata}<manifest>{items}</manifest><spine>{spine}</spine></package>",
        "b/book.css": ".gone { display: none }",
    }
    parts |= {f"b/text/c {at}.xhtml": page(text) for at, text in reversed(list(enumerate(chapters))) if text}
    return archive(parts | dict(more))

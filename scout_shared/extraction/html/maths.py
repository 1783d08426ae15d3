"""A formula as TeX, once, from KaTeX, MathJax, MediaWiki, bare MathML or a picture."""

import re
from urllib.parse import unquote, unquote_plus

from selectolax.lexbor import LexborNode

from scout_shared.extraction.html.blocks import Attributes

_TEMPLATES = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "mover": "{}^{}",
    "munderover": "{}_{}^{}",
}
_SEPARATORS = {"mtr": " & ", "mlabeledtr": " & ", "mtable": r" \\ "}
_WRAPPERS = {"msqrt": r"\sqrt{%s}", "mtable": r"\begin{matrix}%s\end{matrix}", "mtext": r"\text{%s}", "mspace": r"\ %s"}
_ACCENTS = {
    "mover": {"¯": "bar", "‾": "bar", "―": "bar", "^": "hat", "ˆ": "hat", "~": "tilde", "˜": "tilde", "→": "vec"}
    | {"\u20d7": "vec", "˙": "dot", "¨": "ddot", "⏞": "overbrace"},
    "munder": {"_": "underline", "¯": "underline", "―": "underline", "⏟": "underbrace"},
}
_VARIANTS = {"bold": "mathbf", "bold-italic": "boldsymbol", "double-struck": "mathbb", "script": "mathcal"}
_ENCLOSURES = {"radical": "sqrt", "top": "overline", "bottom": "underline", "box": "boxed"}
_ESCAPES = str.maketrans({sign: f"\\{sign}" for sign in "{}%#&$"})
_FENCES = (("open", "("), ("close", ")"), ("separators", ","))
_PRESCRIPTS = "{}"  # an empty group, which marks where the scripts before the base start
_NO_LINE = re.compile(r"0*\.?0+[a-z%]*")
_FUNCTIONS = frozenset({"sin", "cos", "tan", "sinh", "cosh", "tanh", "log", "ln", "exp", "lim", "min", "max", "det"})
_NOT_RENDERED = frozenset({"annotation", "annotation-xml", "mphantom", "-comment"})
MAX_DEPTH = 40  # anything deeper is written as its bare text
MAX_PICTURED_CHARS = 2_000

_FORMULA_CLASSES = frozenset({"latex", "tex", "math", "equation", "mwe-math-fallback-image-inline"})
# Services that draw a formula take its TeX as the whole query, or as one parameter.
_DRAWN_FROM = re.compile(
    r"[?&](?:latex|tex|math|formula)=(?P<value>[^&]+)|cht=tx&(?:[^&]*+&)*?chl=(?P<chart>[^&]+)"
    r"|(?://latex\.[^?]*+|\.latex|(?:mime|math)tex\.cgi)\?(?P<query>.+)"
)
_DRAWING_OPTIONS = re.compile(r"\\(?:dpi|bg|fg)(?:\{\w*\}|_\w+)|\\inline\b")
_TEX_ALT = re.compile(r"\$.+\$|.*\\[a-zA-Z]{2,}[{_^].*")


def delimited_tex(node: LexborNode) -> str:
    """`$...$`, `$$...$$` for a displayed formula, or "" for a rendering whose source is elsewhere."""
    if node.tag == "script":
        tex, displayed = node.text(), "display" in (node.attributes.get("type") or "")
    elif _source_follows(node):
        return ""
    elif math := node if node.tag == "math" else node.css_first("math"):
        annotation = math.css_first('annotation[encoding="application/x-tex"]')
        tex = annotation.text() if annotation else math.attributes.get("alttext") or _from_mathml(math)
        displayed = math.attributes.get("display") == "block" or "display" in (node.attributes.get("class") or "")
    else:
        image = node.css_first("img[alt]")
        tex, displayed = (image.attributes["alt"] or "" if image else node.text()), False
    tex = " ".join(tex.split())
    if tex.startswith(r"{\displaystyle") and tex.endswith("}"):
        tex = tex.removeprefix(r"{\displaystyle")[:-1].strip()
    return tex and (f"$${tex}$$" if displayed else f"${tex}$")


def pictured_tex(image: Attributes) -> str:
    """`$...$` for a picture of a formula, from its alt text or its address, and otherwise ""."""
    alt, source, classes = image.get("alt") or "", image.get("src") or "", image.get("class")
    if alt and classes and not _FORMULA_CLASSES.isdisjoint(classes.split()):
        tex = alt
    elif "?" in source and ("tex" in source or "math" in source or "=tx" in source):
        drawn = _DRAWN_FROM.search(source[:MAX_PICTURED_CHARS])
        tex = _drawn_tex(drawn) if drawn else ""
    else:
        tex = alt if ("\\" in alt or "$" in alt) and _TEX_ALT.fullmatch(alt[:MAX_PICTURED_CHARS]) else ""
    return f"${tex}$" if (tex := " ".join(tex.strip("$ ").split())) else ""


def _drawn_tex(drawn: re.Match[str]) -> str:
    if drawn["query"]:
        return _DRAWING_OPTIONS.sub("", unquote(drawn["query"]).replace("&space;", " ").replace("&plus;", "+"))
    return unquote_plus(drawn["value"] or drawn["chart"])


def _source_follows(node: LexborNode) -> bool:
    after = node.next
    if after is not None and after.is_empty_text_node:
        after = after.next
    return after is not None and after.tag == "script" and "math/tex" in (after.attributes.get("type") or "")


def _from_mathml(element: LexborNode, depth: int = 1) -> str:
    parts = []
    for child in element.iter(include_text=True):
        if child.is_text_node or depth > MAX_DEPTH:
            if text := child.text().strip():
                parts.append(text.translate(_ESCAPES))
        elif child.tag not in _NOT_RENDERED:
            parts.append(_from_mathml(child, depth + 1))
    tag, attributes = element.tag or "", element.attributes
    tex = _by_attributes(tag, attributes, parts) or _element(tag, parts)
    variant = _VARIANTS.get(attributes.get("mathvariant") or "")
    return f"\\{variant}{{{tex}}}" if variant else tex


def _by_attributes(tag: str, attributes: Attributes, parts: list[str]) -> str:
    """The elements whose meaning depends on their attributes."""
    if tag == "mfrac" and len(parts) == 2 and _NO_LINE.fullmatch(attributes.get("linethickness") or ""):
        return rf"{{{parts[0]} \atop {parts[1]}}}"
    if tag == "mfenced":
        opening, closing, between = (attributes.get(name, usual) or "" for name, usual in _FENCES)
        return opening.translate(_ESCAPES) + between.strip()[:1].join(parts) + closing.translate(_ESCAPES)
    if tag == "menclose":
        notation = attributes.get("notation") or ""
        command = "cancel" if "strike" in notation else _ENCLOSURES.get(notation)
        return f"\\{command}{{{''.join(parts)}}}" if command else ""
    return ""


def _scripts(parts: list[str]) -> str:
    """Subscripts and superscripts, given in turn."""
    return "".join(f"{'_^'[at % 2]}{{{part}}}" for at, part in enumerate(parts) if part)


def _element(tag: str, parts: list[str]) -> str:
    if tag in ("mi", "mo") and len(parts) == 1 and parts[0] in _FUNCTIONS:
        return f"\\{parts[0]} "
    if tag in _ACCENTS and len(parts) == 2 and parts[1] in _ACCENTS[tag]:
        return f"\\{_ACCENTS[tag][parts[1]]}{{{parts[0]}}}"
    if tag == "mprescripts":
        return _PRESCRIPTS
    if tag == "mmultiscripts" and parts:
        split = parts.index(_PRESCRIPTS) if _PRESCRIPTS in parts else len(parts)
        before = _scripts(parts[split + 1 :])
        return f"{before and '{}'}{before}{parts[0]}{_scripts(parts[1:split])}"
    if tag == "maction":  # the other children are shown only after a click
        return "".join(parts[:1])
    if tag in _TEMPLATES and len(parts) == _TEMPLATES[tag].count("{}"):
        return _TEMPLATES[tag].format(*(part if len(part) == 1 else f"{{{part}}}" for part in parts))
    if tag == "mfrac" and len(parts) == 2:
        return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
    if tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{{{parts[0]}}}"
    return _WRAPPERS.get(tag, "%s") % _SEPARATORS.get(tag, "").join(parts)

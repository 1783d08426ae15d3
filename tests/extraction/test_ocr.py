import pytest
from PIL import Image, ImageChops, ImageFilter, ImageOps

from scout_shared import extract
from scout_shared.errors import ScoutError
from scout_shared.extraction.ocr import languages, scans
from tests.support.pdf_files import boxes, cells, column, pdf
from tests.support.scans import LETTER, joined, picture, saved_as

TEXT = " ".join(LETTER)
TYPED = pdf(column(["This page was typed, and has enough text of its own to be read without any recognition at all."]))


@pytest.fixture(autouse=True)
def _forget_earlier_scans():
    scans._remembered.cache_clear()


def said(document, code):
    return " ".join(notice.message for notice in document.warnings if notice.code == code)


def refusal(data):
    with pytest.raises(ScoutError) as caught:
        extract(data, "")
    return caught.value


def letters_on_nothing(grey):
    image = Image.new("LA", picture().size, grey)
    image.putalpha(ImageOps.invert(picture()))
    return saved_as("PNG", image)


def in_shadow():
    light = Image.linear_gradient("L").rotate(90).resize(picture().size).point(lambda value: 70 + 0.65 * value)
    return saved_as("PNG", ImageChops.multiply(picture(), light))


def turned_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved_as("JPEG", picture().rotate(90, expand=True), exif=exif)


FILES = {
    **{kind: lambda kind=kind: saved_as(kind, picture()) for kind in ("PDF", "PNG", "WEBP", "GIF", "BMP")},
    "a phone's photograph": turned_by_exif,
    "upside down": lambda: saved_as("PNG", picture().rotate(180)),
    "on its side": lambda: saved_as("PNG", picture().rotate(90, expand=True)),
    "askew": lambda: saved_as("PNG", picture().rotate(4, Image.Resampling.BICUBIC, expand=True, fillcolor=255)),
    "far askew": lambda: saved_as("PNG", picture().rotate(-25, Image.Resampling.BICUBIC, expand=True, fillcolor=255)),
    "half in shadow": in_shadow,
    "faint": lambda: saved_as("PNG", picture().point(lambda value: 190 + value // 4)),
    "white on black": lambda: saved_as("PNG", ImageOps.invert(picture())),
    "black on nothing": lambda: letters_on_nothing(0),
    "white on nothing": lambda: letters_on_nothing(255),
    "16 bits": lambda: saved_as("PNG", picture().convert("I").point(lambda value: value * 257).convert("I;16")),
}


@pytest.mark.parametrize("name", FILES)
def test_a_picture_of_text_is_read_and_marked(name):
    document = extract(FILES[name](), "")
    assert " ".join(document.markdown.split()) == TEXT
    assert [notice.code for notice in document.warnings] == ["ocr"]
    assert "poor" not in said(document, "ocr")


def test_only_pages_without_text_are_recognised_and_a_blank_one_is_named():
    blank = saved_as("PDF", Image.new("L", (600, 800), 250))
    document = extract(joined(TYPED, saved_as("PDF", picture()), blank), "")
    assert document.page_at(document.markdown.index("The keeper")) == 2
    assert (said(document, "ocr")[-4:], said(document, "unreadable_pages")[-4:]) == (": 2.", ": 3.")


def test_a_scanned_table_keeps_its_empty_cells():
    rows = [["Date", "Paid in", "Paid out"], ["March", "120", ""], ["April", "", "450"], ["June", "310", "275"]]
    drawn = [*cells(rows, [72, 200, 300], step=22), *boxes(rows, [72, 200, 300], step=22)]
    assert "| April |  | 450 |" in extract(saved_as("PNG", picture(drawn, dpi=200)), "").markdown


@pytest.mark.parametrize("degrees", [100, -90])
def test_a_page_photographed_on_a_dark_desk_keeps_every_amount(degrees):
    rows = [
        ["Month", "Paid in", "Paid out"],
        ["March", "120.00", ""],
        ["April", "", "45.10"],
        ["June", "31.50", "27.75"],
    ]
    page = picture([*column(LETTER, size=11), *cells(rows, [72, 250, 380], top=650)], box=(40, 60, 480, 220))
    photo = ImageOps.expand(page, 90, 60).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=60)
    markdown = extract(saved_as("JPEG", photo), "").markdown
    assert [row for row in rows if f"| {' | '.join(row)} |" not in markdown] == []


def test_a_page_in_a_language_that_ocr_lacks_is_poor_and_the_language_is_named():
    lines = ["Die Uhr auf dem Turm ist älter als das Rathaus,", "und der Wärter zieht sie mit der Kurbel auf."]
    warning = said(extract(saved_as("PNG", picture(column(lines, size=11))), ""), "ocr")
    assert "poor on: 1." in warning
    assert "Add deu to SCOUT_OCR_LANGUAGES" in warning
    assert languages.missing_language(" ".join(lines), ["eng", "deu"]) is None
    assert languages.missing_language("Cox NA NA Gala NA NA Fuji NA", ["eng"]) is None


def test_poor_recognition_is_said_to_be_poor():
    sharp, blurred = picture(), picture().filter(ImageFilter.GaussianBlur(2.1))
    document = extract(saved_as("TIFF", sharp, blurred), "")
    assert "errors: 1-2. Recognition is poor on: 2." in said(document, "ocr")


@pytest.mark.parametrize(
    ("make", "code", "words"),
    [
        (
            lambda: saved_as("JPEG", Image.effect_mandelbrot((400, 300), (-2, -1, 1, 1), 40)),
            "unsupported_content",
            "no text",
        ),
        (lambda: saved_as("PNG", Image.new("L", (1, 1))), "unsupported_content", "no text"),
        (lambda: saved_as("PNG", picture())[:3000], "unsupported_content", "damaged"),
        (lambda: saved_as("PNG", Image.new("1", (9000, 9000))), "too_large", "million pixels"),
    ],
)
def test_a_picture_that_gives_no_text_is_refused(make, code, words):
    error = refusal(make())
    assert (error.code, words in error.message) == (code, True)


@pytest.mark.parametrize(
    ("setting", "remedy"), [("off", "set SCOUT_OCR_LANGUAGES"), ("eng+ton", "scout ocr install"), ("eng", "[ocr]")]
)
def test_without_ocr_a_scan_is_refused_with_the_remedy(setting, remedy, monkeypatch, tmp_path):
    monkeypatch.setenv("SCOUT_OCR_LANGUAGES", setting)
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    if setting == "eng":
        monkeypatch.setattr(languages, "find_spec", lambda name: None)
    for kind in ("PDF", "PNG"):
        error = refusal(saved_as(kind, picture()))
        assert (error.code, remedy in error.message) == ("unsupported_content", True)
    assert remedy in said(extract(joined(TYPED, saved_as("PDF", picture())), ""), "unreadable_pages")


def test_damaged_language_data_is_named(monkeypatch, tmp_path):
    (tmp_path / "eng.traineddata").write_text("<html>Sign in</html>")
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    assert "data is damaged" in refusal(saved_as("PNG", picture())).message


def test_the_next_call_goes_on_with_a_long_scan(monkeypatch):
    recognise, done = scans.recognise_page, []

    class OnePageOfTime:
        def __init__(self):
            self._start = len(done)

        expired = property(lambda self: len(done) > self._start)

    monkeypatch.setattr(scans, "recognise_page", lambda *given: done.append(given[1]) or recognise(*given))
    here = scans.recognise_here
    monkeypatch.setattr(scans, "recognise_here", lambda *given: here(*given[:3], OnePageOfTime()))
    data = saved_as("TIFF", picture(), picture(column(LETTER[:1], size=11)))
    first, second = extract(data, ""), extract(data, "")
    assert "pages 2 still to be recognised" in said(first, "truncated")
    assert (done, [notice.code for notice in second.warnings]) == ([1, 2], ["ocr"])

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.extraction.decode import decode
from scout_shared.extraction.extract import extract

FRENCH = "Les pommiers fleurissent très tôt cette année, d’après le maraîcher."
RUSSIAN = "Яблони в этом году зацвели очень рано, как говорит наш садовник."
JAPANESE = "今年はりんごの花がとても早く咲きました。園丁も喜んでいます。①"
CHINESE = "今年的苹果树开花特别早，园丁们都很高兴。"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_beats_the_header(encoding):
    assert decode(FRENCH.encode(encoding), "text/plain; charset=koi8-r") == FRENCH


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_known_without_a_mark(encoding):
    assert decode(FRENCH.encode(encoding)) == FRENCH


def test_the_header_beats_the_markup():
    html = f'<meta charset="koi8-r">{RUSSIAN}'
    assert decode(html.encode("cp1251"), 'text/html; Charset="Windows-1251"') == html


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [("latin1", "cp1252", FRENCH), ("Shift_JIS", "cp932", JAPANESE), ("gb2312", "gb18030", CHINESE + "𠮷")],
)
def test_labels_mean_what_browsers_take_them_to_mean(label, encoding, text):
    html = f'<html><meta http-equiv="Content-Type" content="text/html; charset={label}">{text}'
    assert decode(html.encode(encoding), "text/html; charset=nonsense") == html


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1252", FRENCH), ("cp1251", RUSSIAN), ("koi8-r", RUSSIAN), ("cp932", JAPANESE), ("gbk", CHINESE)],
)
def test_an_undeclared_encoding_is_detected_under_a_heap_of_markup(encoding, text):
    html = "<script>var a = 1;</script>" * 3_000 + f"<p>{text}</p>" * 3
    assert decode(html.encode(encoding)) == html


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "imię;miasto\nŁukasz Żółć;Łódź\nMałgorzata Wiśniewska;Świętochłowice\n"),
        ("iso8859-2", "imię;miasto\nŁukasz Żółć;Łódź\nMałgorzata Wiśniewska;Świętochłowice\n"),
        ("cp1254", "ad;şehir\nAyşe Yılmaz;İstanbul\nÇağrı Öztürk;Muğla\n"),
        ("cp1252", "name;note\n" + "plain;words here\n" * 70_000 + "Müller;paid £120 at the café\n"),
    ],
    ids=["polish", "polish_iso", "turkish", "late_accent"],
)
@pytest.mark.parametrize("content_type", [None, "text/csv"])
def test_an_unlabelled_csv_file_keeps_its_letters(encoding, text, content_type):
    assert decode(text.encode(encoding), content_type) == text
    table = extract(text.encode(encoding), "https://orchard.example/people.csv", content_type)
    assert table.markdown.endswith(f"| {text.splitlines()[-1].replace(';', ' | ')} |")


def test_a_false_label_is_obeyed_with_a_warning():
    document = extract(FRENCH.encode("cp1252"), "", "text/plain; charset=utf-8")
    assert [notice.code for notice in document.warnings] == ["garbled_text"]


def test_one_stray_byte_does_not_spoil_declared_utf8():
    assert decode(RUSSIAN.encode() + b"\xa0", "text/plain; charset=utf-8") == RUSSIAN + "\ufffd"


def test_an_xml_declaration_counts():
    xml = '<?xml version="1.0" encoding="ISO-8859-15"?><rss>5 €</rss>'
    assert decode(xml.encode("iso8859-15")) == xml


@given(st.binary(max_size=200), st.sampled_from([None, "text/html; charset=utf-16", "a; charset=hz-gb-2312"]))
def test_any_bytes_give_text_no_longer_than_themselves(data, content_type):
    assert len(decode(data, content_type)) <= len(data)


def test_a_declaration_in_a_comment_does_not_count():
    html = f'<!-- <meta charset="koi8-r"> --><meta charset="latin1">{FRENCH}'
    assert decode(html.encode("cp1252")) == html


def test_utf8_that_was_encoded_twice_is_repaired():
    assert decode(FRENCH.encode().decode("latin-1").encode()) == FRENCH


def test_an_article_about_mojibake_keeps_its_examples():
    assert decode("Ã© is é misread".encode()) == "Ã© is é misread"


def test_one_undecodable_byte_in_a_long_file_is_reported():
    data = ("Plain words. " * 300 + "A café.").encode("cp1252")
    assert [notice.code for notice in extract(data, "", "text/plain; charset=utf-8").warnings] == ["garbled_text"]

"""Bytes to text in a browser's order: byte-order mark, header, declaration in the markup, detection."""

import codecs
import re

import webencodings

DETECTION_BYTES = 32_000

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Browsers read these labels as the vendor's superset.
_SUPERSETS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
# What browsers detect, commonest first: the earlier one wins a near tie.
_DETECTABLE = (
    "cp1252 cp1251 cp932 gb18030 cp949 euc_jp big5 cp1250 iso8859_2 cp1254 koi8_r cp1256 cp1253 cp1255 cp874 cp1257 "
    "cp866 iso2022_jp"
)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_ISO_2022_SHIFT = "\x1b$"
# UTF-8 that a server took for Latin-1 and encoded again. Its punctuation gives it away with U+0080, which no text has.
_TWICE_ENCODED = "[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"


def decode(data: bytes, content_type: str | None = None) -> str:
    """Never fails: a byte that the encoding does not allow becomes U+FFFD."""
    label = _CHARSET.search(content_type or "")
    codec = unicode_form(data) or (_codec(label[1]) if label else None)
    if codec:
        return data.decode(codec, "replace")
    # Text in another encoding is in practice never valid UTF-8, so most pages need no closer look.
    text = data.decode("utf-8", "replace")
    if _is_sound(text, data) and not (text.isascii() and "\x1b" in text and _ISO_2022_SHIFT in text):
        return re.sub(_TWICE_ENCODED, _decoded_again, text) if "\x80" in text else text
    return data.decode(_declared(data) or _detected(data), "replace")


def unicode_form(data: bytes) -> str | None:
    """The codec that a byte-order mark names, or UTF-16 where every second byte is zero."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return codec
    even, odd = data[0:256:2], data[1:256:2]
    for high, low, codec in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if len(high) > 1 and 2 * high.count(0) > len(high) and 0 not in low:
            return codec
    return None


def _is_sound(text: str, data: bytes) -> bool:
    """Whether `data` is UTF-8, give or take a few stray bytes among many good characters."""
    if "\ufffd" not in text:
        return True
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    return broken * 3 <= len(text) - len(text.encode("ascii", "ignore"))


def _decoded_again(character: re.Match[str]) -> str:
    return character[0].encode("latin-1").decode("utf-8", "replace")


def _codec(label: str) -> str | None:
    """None also for UTF-8, which many servers claim of any file, and which the bytes themselves prove or disprove."""
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name in ("utf-8", "replacement", "x-user-defined"):
        return None
    return _SUPERSETS.get(encoding.name) or str(encoding.codec_info.name)


def _declared(data: bytes) -> str | None:
    if not data[:1024].lstrip().startswith(b"<"):
        return None
    from bs4.dammit import EncodingDetector

    markup = re.sub(rb"(?s)<!--.*?(?:-->|\Z)", b"", data[:DETECTION_BYTES])
    label = EncodingDetector.find_declared_encoding(markup, is_html=True, search_entire_document=True)
    codec = _codec(label) if label else None
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return None if codec and codec.startswith("utf-16") else codec


def _detected(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Markup and scripts are ASCII in every candidate, and would drown the evidence.
    runs = (run for run in re.split(rb"[<>\n]", data[: 30 * DETECTION_BYTES]) if not run.isascii() or b"\x1b" in run)
    sample = b"\n".join(runs)
    if len(sample) > DETECTION_BYTES:  # cut between two characters
        sample = sample[: max(sample.rfind(b"\n", 0, DETECTION_BYTES), sample.rfind(b" ", 0, DETECTION_BYTES))]
    matches = from_bytes(sample, cp_isolation=_DETECTABLE.split(), preemptive_behaviour=False)
    best = matches.best()
    if best is None:
        return "cp1252"
    close = [match for match in matches if match.chaos <= best.chaos + 0.02 and match.coherence >= best.coherence - 0.1]
    names = {name for match in close for name in match.could_be_from_charset}
    return next((name for name in _DETECTABLE.split() if name in names), best.encoding)

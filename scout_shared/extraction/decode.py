"""Bytes to text in a browser's order: byte-order mark, header, declaration in the markup, detection."""

import re

import chardetng_py
import webencodings
from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.formats.registry import unicode_form

DECLARATION_BYTES = 32_000  # in which a `<meta>` tag may declare the encoding

# Browsers read these labels as the vendor's superset.
_SUPERSETS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_XML_DECLARATION = re.compile(r"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)""")
# UTF-8 that a server took for Latin-1 and encoded again. Its punctuation then holds U+0080, which no real text has.
# The pattern opens with one set of characters, which the engine finds far faster than alternatives.
_DOUBLE_ENCODED = re.compile(
    "[\xc2-\xf4][\x80-\xbf](?:(?<=[\xc2-\xdf].)|[\x80-\xbf](?:(?<=[\xe0-\xef]..)|[\x80-\xbf]))"
)


def decode(data: bytes, content_type: str | None = None) -> str:
    """Never fails: a byte that the encoding does not allow becomes U+FFFD."""
    codec = unicode_form(data) or _codec(_charset(content_type)) or _declared_in_markup(data) or _detected(data)
    text = data.decode(codec, "replace")
    return _DOUBLE_ENCODED.sub(_decoded_again, text) if codec == "utf-8" and "\x80" in text else text


def _decoded_again(character: re.Match[str]) -> str:
    return character[0].encode("latin-1").decode("utf-8", "replace")


def _charset(content_type: str | None) -> str:
    parameter = _CHARSET.search(content_type or "")
    return parameter[1] if parameter else ""


def _codec(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return None
    return _SUPERSETS.get(encoding.name) or str(encoding.codec_info.name)


def _declared_in_markup(data: bytes) -> str | None:
    head = data[:DECLARATION_BYTES].lstrip().decode("latin-1")
    if not head.startswith("<"):
        return None
    metas = (meta.attributes for meta in LexborHTMLParser(head).css('meta[charset], meta[http-equiv="content-type" i]'))
    xml = _XML_DECLARATION.match(head)
    labels = [xml[1] if xml else "", *(meta.get("charset") or _charset(meta.get("content")) for meta in metas)]
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return next((codec for codec in map(_codec, labels) if codec and not codec.startswith("utf-16")), None)


def _detected(data: bytes) -> str:
    name = chardetng_py.detect(data, allow_utf8=True)
    return _codec(name) or name

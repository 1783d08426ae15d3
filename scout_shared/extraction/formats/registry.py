"""Sends text to the reader for its kind."""

from scout_shared.document import Document
from scout_shared.extraction.finish import from_text
from scout_shared.extraction.formats.feed import read_feed
from scout_shared.extraction.formats.json_text import read_json
from scout_shared.extraction.formats.markdown import read_markdown
from scout_shared.extraction.formats.table import read_table
from scout_shared.extraction.sniff import TextKind

_READERS = {"feed": read_feed, "json": read_json, "markdown": read_markdown, "table": read_table, "text": from_text}


def read_format(text: str, kind: TextKind, url: str) -> Document:
    return _READERS[kind](text, url)

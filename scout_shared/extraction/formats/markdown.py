"""Markdown as served, with its front matter turned into metadata."""

import re

from scout_shared.document import Document
from scout_shared.extraction.finish import clean, from_markdown
from scout_shared.text.dates import iso_date

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(?=[\w#\"'-])(.{0,20000}?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
# Only top-level scalars are wanted, and Lambda's layer has no YAML parser.
_FIELD = re.compile(r"^([\w-]+) *[:=][ \t]*(.*(?:\n(?:[ \t]+|- ).*)*)", re.MULTILINE)
_FIELD_LINE = re.compile(r"[\w\"'.-]+ *[:=]|[\s#\[\]-]|$")


def read_markdown(text: str, url: str) -> Document:
    body, fields = _split(clean(text))
    date = fields.get("date") or fields.get("published") or fields.get("pubdate", "")
    return from_markdown(
        body,
        url,
        "markdown",
        fields.get("title", ""),
        author=fields.get("author") or fields.get("authors"),
        published=iso_date(date[:100]),
        language=fields.get("lang") or fields.get("language") or None,
    )


def _split(text: str) -> tuple[str, dict[str, str]]:
    """The body and the fields. Prose between two rules is not front matter, and a file of only fields stays whole."""
    matter = _FRONT_MATTER.match(text)
    if not matter or not all(map(_FIELD_LINE.match, matter[2].split("\n"))):
        return text, {}
    fields = {name.lower(): _scalar(value) for name, value in _FIELD.findall(matter[2])}
    body = text[matter.end() :]
    return body if fields and body.strip() else text, fields


def _scalar(value: str) -> str:
    """A quoted, folded or listed value on one line."""
    lines = [line.strip() for line in value.split("\n") if line.strip() not in ("", ">", ">-", "|", "|-")]
    if lines and lines[0].startswith("- "):
        return ", ".join(_unquoted(line[2:].removeprefix("name: ")) for line in lines if line.startswith("- "))
    line = " ".join(lines)
    if line[:1] + line[-1:] == "[]":
        return ", ".join(_unquoted(item.strip()) for item in line[1:-1].split(","))
    return _unquoted(line)


def _unquoted(value: str) -> str:
    if value[:1] + value[-1:] == '""':
        return value[1:-1].replace('\\"', '"')
    return value[1:-1].replace("''", "'") if value[:1] + value[-1:] == "''" else value

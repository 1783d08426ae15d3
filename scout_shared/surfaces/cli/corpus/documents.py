"""Turns a file's records into documents that read well and keep their ids from one add to the next."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from scout_shared import urls
from scout_shared.document import MAX_MARKDOWN_CHARS
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import FORMAT, MAX_LABEL_CHARS, MAX_TITLE_CHARS, NewDocument, Rules
from scout_shared.surfaces.cli.corpus.records import MalformedError, Record
from scout_shared.text.markup import one_line

MAX_VALUES = 200_000  # in one record; YAML's aliases can make billions from a few lines

_TITLE_FIELDS = ("title", "name", "question", "subject")
_WORD_BREAK = re.compile(r"[-_]|(?<=[a-z])(?=[A-Z])")
_TRUE = ("true", "yes", "y", "x", "1")


@dataclass(slots=True)
class Source:
    """What one file or address gave."""

    id: str
    documents: list[NewDocument] = field(default_factory=list)
    rules: Rules | None = None


def source_of_records(source_id: str, values: list[Any]) -> Source:
    """Raises MalformedError."""
    source, whole = Source(source_id), values[0] if len(values) == 1 else None
    if isinstance(whole, Record) and _is_export(whole):
        if str(whole.get("format", FORMAT)) != str(FORMAT):
            raise MalformedError(whole.line, f"this export has format {whole['format']}; upgrade Scout to add it")
        source.rules = parse_rules(whole["rules"], whole.line) if whole.get("rules") else None
        values = [whole["documents"]]
    seen: dict[str, tuple[NewDocument, int]] = {}
    for prefix, records in _collections(source_id, values):
        for record, document in zip(records, _documents(prefix, records), strict=True):
            first, line = seen.setdefault(document.id, (document, record.line))
            if first != document:
                raise MalformedError(record.line, f"the id {document.id[:80]!r} was already used on line {line}")
    source.documents = [document for document, _ in seen.values()]
    return source


def parse_rules(fields: Any, line: int) -> Rules:
    try:
        return Rules.parse(fields)
    except ScoutError as error:
        raise MalformedError(line, f"in the rules: {error.message}") from None


def by_plain_name(record: Record) -> dict[str, Any]:
    """The fields that hold something, under names as a program would spell them."""
    return {plain_name(name): value for name, value in record.items() if value not in (None, "")}


def plain_name(name: str) -> str:
    return "_".join(_WORD_BREAK.sub(" ", name).lower().split())


def _is_export(whole: Record) -> bool:
    """Or the body of a PUT, or of a GET."""
    return isinstance(whole.get("documents"), list) and ("rules" in whole or whole.keys() <= {"documents", "format"})


def _collections(source_id: str, values: list[Any]) -> Iterator[tuple[str, list[Record]]]:
    """Each list of records, with what its ids begin with. A lone object is opened if it is a wrapper of records."""
    whole = values[0] if len(values) == 1 else None
    if not isinstance(whole, Record) or by_plain_name(whole).keys() & {"id", "text"}:
        items = (item for value in values for item in (value if isinstance(value, list) else [value]))
        yield source_id, [as_record(item) for item in items if item not in (None, "", {}, [])]
    elif all(isinstance(value, Record) for value in whole.values()):
        yield source_id, [as_record({"id": key} | value, value.line) for key, value in whole.items() if value]
    else:
        lists = {key: value for key, value in whole.items() if is_record_list(value)}
        yield from ((f"{source_id}#{key}", records) for key, records in lists.items())
        if rest := {key: value for key, value in whole.items() if key not in lists}:
            yield source_id, [as_record(rest, whole.line)]


def is_record_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, Record) for item in value)


def as_record(value: Any, line: int = 1) -> Record:
    if isinstance(value, Record):
        return value
    record = Record(value if isinstance(value, Mapping) else {"text": value})
    record.line = line
    return record


def _documents(prefix: str, records: list[Record]) -> Iterator[NewDocument]:
    """Documents keep their own ids. Other records' go under the file's name, since every table has a row 1."""
    named = [by_plain_name(record) for record in records]
    ids = [fields["id"] if isinstance(fields.get("id"), str) else None for fields in named]
    are_documents = any(isinstance(fields.get("text"), str) for fields in named)
    given = list(filter(None, ids))
    are_keyed = bool(given) and len(set(given)) == len(given)
    for number, (record, fields, own_id) in enumerate(zip(records, named, ids, strict=True), 1):
        key = (own_id or f"row-{number}") if are_keyed else number  # a row of totals must not renumber the others
        document_id = own_id if own_id and are_documents else f"{prefix}#{key}"
        try:
            yield NewDocument.parse({"id": document_id} | _content(record, fields))
        except ScoutError as error:
            raise MalformedError(record.line, error.message) from None


def _content(record: Record, fields: dict[str, Any]) -> dict[str, Any]:
    """A record's `text` comes first and as it is. Every field that has no other place follows as `name: value`."""
    title = next((fields[name] for name in _TITLE_FIELDS if isinstance(fields.get(name), str)), "")
    limits = {"text": MAX_MARKDOWN_CHARS, "url": urls.MAX_URL_CHARS, "type": MAX_LABEL_CHARS, "title": MAX_TITLE_CHARS}
    placed = {
        name: value
        for name, most in limits.items()
        if isinstance(value := fields.get(name), str) and len(value) <= most
    }
    unsaid = {"id", "pinned", *placed} if "text" in placed else {"pinned"}
    lines = "\n".join(_lines(record, unsaid)) if fields.keys() - {"id", "pinned"} else ""
    return {
        "title": one_line(title, MAX_TITLE_CHARS),
        **placed,
        "text": "\n\n".join(filter(None, [placed.get("text"), lines])),
        "pinned": str(fields.get("pinned")).lower() in _TRUE,
    }


def _said(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _lines(record: Record, unsaid: set[str]) -> Iterator[str]:
    pending = [(name, value) for name, value in reversed(record.items()) if plain_name(name) not in unsaid]
    values = characters = 0
    while pending:
        label, value = pending.pop()
        values += len(value) if isinstance(value, dict | list) else 1
        if isinstance(value, dict):
            pending += ((f"{label} {name}", inner) for name, inner in reversed(value.items()))
        elif isinstance(value, list) and not all(isinstance(item, str) and len(item) < 200 for item in value):
            pending += ((label, item) for item in reversed(value))
        elif value not in (None, "", []):
            said = _said(value)
            characters += len(label) + len(said)
            yield f"{label.replace('_', ' ').strip()}: {said}"
        if values > MAX_VALUES or characters > MAX_MARKDOWN_CHARS:
            limits = f"{MAX_VALUES:,} values or {MAX_MARKDOWN_CHARS:,} characters"
            raise MalformedError(record.line, f"this record is over {limits}; split it")

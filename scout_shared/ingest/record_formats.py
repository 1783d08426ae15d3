"""The files that hold records, by suffix. Cheap to import."""

from pathlib import PurePath
from typing import Literal, NamedTuple

from scout_shared.extraction.formats.registry import MEGABYTE


class RecordFormat(NamedTuple):
    syntax: Literal["json", "yaml", "table"]
    max_bytes: int


RECORD_FORMATS = {
    # JSON has room for the export of a full corpus, and YAML is slow to parse.
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), RecordFormat("json", 1000 * MEGABYTE)),
    **dict.fromkeys((".yaml", ".yml"), RecordFormat("yaml", 10 * MEGABYTE)),
    **dict.fromkeys((".csv", ".tsv"), RecordFormat("table", 100 * MEGABYTE)),
}


def record_format(path: PurePath) -> RecordFormat | None:
    return RECORD_FORMATS.get(path.suffix.lower())

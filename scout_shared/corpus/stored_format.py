"""The stored form of a corpus. It holds users' data, so every later Scout must go on reading it.

group                   name    value
corpus                  NAME    Manifest: the only value that ever changes
corpus/NAME/manifests   VERSION a copy of the manifest of that version, read if the manifest is damaged
corpus/NAME             ID      SegmentMarker for a segment, written before its parts
corpus/NAME/ID/N        -       block N of the segment: a JSON array of documents
corpus/NAME/ID/index    -       the segment's index, which is derived from its blocks (see index.py)

Scout 1.0 wrote no copy, `history`, `writing_until` or `source`, so each may be absent.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import FORMAT, CorpusDocument, CorpusSummary, Rules

MANIFESTS = "corpus"
INDEX = "index"


class StoredDocument(CorpusDocument):
    """One with no text stands for a document that was lost to damage, until that is added again or removed."""

    source: str | None = None

    @property
    def is_lost(self) -> bool:
        return not self.text


_BLOCK = TypeAdapter(list[StoredDocument], config=ConfigDict(defer_build=True))


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Segment(_Stored):
    """Documents that were written together and never change. They are numbered from 0 across its blocks."""

    id: str
    blocks: tuple[int, ...]  # how many documents each holds
    dropped: str = "0"  # a hexadecimal bit set: the documents that have been replaced or removed since

    def dropped_numbers(self) -> set[int]:
        return {number for number, bit in enumerate(reversed(f"{int(self.dropped, 16):b}")) if bit == "1"}

    def live_blocks(self) -> Iterator[list[int]]:
        """For each block, the numbers of its documents that have not been dropped."""
        numbers, dropped = iter(range(sum(self.blocks))), self.dropped_numbers()
        for size in self.blocks:
            yield [number for number in islice(numbers, size) if number not in dropped]

    def without(self, numbers: Sequence[int]) -> "Segment":
        bits = int(self.dropped, 16) | sum(1 << number for number in set(numbers))
        return self.model_copy(update={"dropped": f"{bits:x}"})


class Manifest(_Stored):
    """A removed corpus leaves a tombstone (`removed`), so that a write begun earlier fails its version check."""

    format: int = FORMAT
    revision: str  # random, and new with each change
    history: tuple[str, ...] = ()  # the revisions before it, newest first, from which a writer learns if it committed
    updated_at: str
    removed: bool = False
    segments: tuple[Segment, ...] = ()
    rules: dict[str, Any] = {}
    document_count: int = 0
    chunk_count: int = 0
    total_chars: int = 0

    def summary(self, name: str) -> CorpusSummary:
        return CorpusSummary(name=name, **self.model_dump(include=set(CorpusSummary.model_fields)))

    def parsed_rules(self) -> Rules:
        return Rules.model_validate(self.rules)


class SegmentMarker(_Stored):
    """Lets garbage collection find a segment, which only a write to the manifest of version `base` can commit."""

    format: int = FORMAT
    base: str
    blocks: int
    writing_until: float = 0  # the Unix time until which parts may still arrive; 0 once all are stored


def copies_group(name: str) -> str:
    return f"corpus/{name}/manifests"


def markers_group(name: str) -> str:
    return f"corpus/{name}"


def part_group(name: str, segment_id: str, part: int | str) -> str:
    """Each part has a group to itself, which spreads a corpus over DynamoDB's partitions."""
    return f"corpus/{name}/{segment_id}/{part}"


def part_groups(name: str, segment_id: str, blocks: int) -> list[str]:
    """The groups of a segment's blocks, then the group of its index."""
    return [*(part_group(name, segment_id, block) for block in range(blocks)), part_group(name, segment_id, INDEX)]


def encode_block(documents: list[StoredDocument]) -> bytes:
    return _BLOCK.dump_json(documents, exclude_defaults=True)


def decode_block(data: bytes) -> list[StoredDocument]:
    return _BLOCK.validate_json(data)


def decode_manifest(name: str, data: bytes) -> Manifest | None:
    """None if it is damaged."""
    try:
        fields = json.loads(data)
        if fields["format"] > FORMAT:
            message = f"The corpus {name} has format {fields['format']}, from a newer Scout. Upgrade to open it."
            raise ScoutError("unavailable", message, retryable=False)
        return Manifest.model_validate(fields)
    except (ValueError, LookupError, TypeError):
        return None

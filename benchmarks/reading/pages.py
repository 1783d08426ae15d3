"""The saved pages in a data folder, and their labels."""

import gzip
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

from scout_shared.extraction.decode import decode
from scout_shared.urls import host_of, site_of


@dataclass(frozen=True)
class Page:
    """Labelled either with its whole `gold` text, or with snippets that are `wanted` and `unwanted`."""

    dataset: str
    id: str
    url: str
    kind: str
    path: Path
    gold: str | None
    wanted: list[str]
    unwanted: list[str]
    title: str | None
    published: str | None

    @property
    def data(self) -> bytes:
        return gzip.decompress(self.path.read_bytes())

    @property
    def content_type(self) -> str:
        """Pages with snippets keep their original encodings. The others were saved as UTF-8."""
        return "text/html" if self.gold is None else "text/html; charset=utf-8"

    @property
    def html(self) -> str:
        return decode(self.data, self.content_type)

    @property
    def site(self) -> str:
        return site_of(host_of(self.url)) or self.id

    def fold(self, folds: int, salt: str = "") -> int:
        """All pages of one site fall together, so that no template is on both sides of a split."""
        return (zlib.crc32(f"{salt}{self.site}".encode()) >> 8) % folds


def load(data: Path) -> list[Page]:
    pages = []
    for index in sorted(data.glob("pages/*.jsonl.gz")):
        for row in map(json.loads, gzip.decompress(index.read_bytes()).splitlines()):
            labels = (
                row.get("gold"),
                row.get("with", []),
                row.get("without", []),
                row.get("title"),
                row.get("published"),
            )
            dataset = index.name.partition(".")[0]
            pages.append(
                Page(dataset, row["id"], row["url"] or "", row.get("type", ""), index.parent / row["file"], *labels)
            )
    if not pages:
        raise SystemExit(f"No pages/*.jsonl.gz in {data}. Give the data folder that docs/performance.md describes.")
    return pages

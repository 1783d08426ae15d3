"""Turns ranked chunks into hits and passages."""

from collections.abc import Mapping, Sequence

from scout_shared.corpus.index import host_of
from scout_shared.corpus.ranking import RankedChunks
from scout_shared.corpus.snapshot import ChunkLocation
from scout_shared.document import Document
from scout_shared.schemas.corpus import CorpusDocument
from scout_shared.schemas.research import Passage
from scout_shared.schemas.search import Hit
from scout_shared.text.markup import Span, headings, one_line, without_targets
from scout_shared.text.paging import pieces
from scout_shared.text.sentences import sentence_spans
from scout_shared.text.words import terms

MAX_TITLE_CHARS = 200
MIN_PASSAGE_CHARS = 120  # a chunk is not trimmed to less than this


def as_page(document: CorpusDocument) -> Document:
    return Document(document.text, "corpus", _title(document), outline=headings(document.text))


def hits(ranked: RankedChunks, documents: Sequence[CorpusDocument], snippet_chars: int) -> list[Hit]:
    found = []
    for number, (place, document) in enumerate(zip(ranked.places, documents, strict=True), 1):
        chunk = without_targets(document.text[slice(*_span(place))])
        start, _ = _best_part(chunk, ranked.weights, snippet_chars)
        found.append(
            Hit(
                id=f"SR{number}",
                title=_title(document),
                url=document.url or "",
                snippet=one_line(chunk[start:], snippet_chars),
                published=None,
                domain=host_of(document).removeprefix("www."),
                source_type="unknown",
                providers=["corpus"],
                provider_count=1,
                independent_host_count=1,
                document_id=document.id,
            )
        )
    return found


def passages(ranked: RankedChunks, documents: Sequence[CorpusDocument], characters: int) -> list[Passage]:
    """Best first. A chunk goes in whole if there is room, and otherwise gives its best sentences."""
    found: list[Passage] = []
    pages: dict[str, tuple[Document, str]] = {}
    for place, document in zip(ranked.places, documents, strict=True):
        start, end = _span(place)
        if end - start > characters:
            if characters < (MIN_PASSAGE_CHARS if found else 1):
                continue
            first, last = _best_part(document.text[start:end], ranked.weights, characters)
            start, end = start + first, start + last
        characters -= end - start
        if document.id not in pages:
            page = as_page(document)
            pages[document.id] = page, page.content_hash
        page, content_hash = pages[document.id]
        found.append(
            Passage(
                id=f"E{len(found) + 1}",
                text=document.text[start:end],
                url=document.url,
                title=page.title,
                section=page.section_at(start),
                offset=start,
                content_hash=content_hash,
                document_id=document.id,
            )
        )
    return found


def _best_part(text: str, weights: Mapping[str, float], most: int) -> Span:
    """The run of sentences, within `most` characters, whose query terms have the highest total weight."""
    if len(text) <= most:
        return 0, len(text)
    spans = [
        piece
        for start, end in sentence_spans(text)
        for piece in ([(start, end)] if end - start <= most else pieces(text, (start, end), max(1, most // 2)))
    ]
    held = [weights.keys() & terms(text[start:end]) for start, end in spans]
    runs = []
    for first, (start, _) in enumerate(spans):
        last = first
        while last + 1 < len(spans) and spans[last + 1][1] - start <= most:
            last += 1
        worth = sum(weights[term] for term in sorted(set().union(*held[first : last + 1])))
        runs.append((worth, bool(held[first]), -start, spans[last][1]))
    _, _, negated_start, end = max(runs, default=(0.0, False, 0, most))
    return -negated_start, end


def _span(place: ChunkLocation) -> Span:
    return place.part.index.starts[place.chunk], place.part.index.ends[place.chunk]


def _title(document: CorpusDocument) -> str:
    return one_line(document.title or document.id, MAX_TITLE_CHARS)

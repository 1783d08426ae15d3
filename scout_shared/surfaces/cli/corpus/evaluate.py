"""`scout corpus eval`: scores a corpus against questions whose right documents are known."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from scout_shared import operations
from scout_shared.errors import ScoutError
from scout_shared.models.base import Reply
from scout_shared.models.corpus import CorpusRequest
from scout_shared.models.search import SearchRequest
from scout_shared.surfaces.cli.corpus.calls import Caller, progress_bar
from scout_shared.surfaces.cli.corpus.documents import by_plain_name
from scout_shared.surfaces.cli.corpus.records import MalformedError, Record, bytes_of, read_values

DEPTH = 6

_QUERY_FIELDS = ("query", "question")
_ANSWER_FIELDS = ("relevant", "relevant_ids", "expected", "expected_ids", "document_ids", "document_id", "qrels")
_SHAPE = "each question needs query (text) and relevant (a document's id, or a list of them)"


class Miss(Reply):
    query: str
    relevant: list[str]
    found: list[str]


class Evaluation(Reply):
    name: str
    questions: int
    recall_at_6: float
    mrr: float
    misses: list[Miss]


@dataclass(frozen=True, slots=True)
class _Question:
    fields: dict[str, Any]
    relevant: list[str]

    def is_answered_by(self, document_id: str) -> bool:
        """A record FILE#KEY also goes by FILE and by KEY."""
        marked = f"#{document_id}#"
        return any(marked.startswith(f"#{name}#") or marked.endswith(f"#{name}#") for name in self.relevant)


async def evaluate(caller: Caller, name: str, golden: Path) -> Evaluation:
    name = CorpusRequest.parse({"name": name}).name
    try:
        questions = [_question(name, record) for record in _records(read_values(golden, bytes_of(golden)))]
    except MalformedError as error:
        raise error.named(golden) from None
    reciprocal_ranks, misses = [], []
    with progress_bar("Asking", len(questions), "question") as bar:
        for question in questions:
            reply = await caller.call(operations.SEARCH, question.fields)
            found = [hit.document_id or "" for hit in reply.hits]
            rank = next((rank for rank, each in enumerate(found, 1) if question.is_answered_by(each)), None)
            reciprocal_ranks.append(1 / rank if rank else 0.0)
            if rank is None:
                misses.append(Miss(query=question.fields["query"], relevant=question.relevant, found=found))
            bar.update()
    recall = fmean(map(bool, reciprocal_ranks))
    return Evaluation(
        name=name, questions=len(questions), recall_at_6=recall, mrr=fmean(reciprocal_ranks), misses=misses
    )


def _records(values: list[Any]) -> list[Record]:
    """The questions may be the file's lines or rows, its one list, or the one list in its one object."""
    if len(values) == 1 and isinstance(values[0], Record) and not by_plain_name(values[0]).keys() & _QUERY_FIELDS:
        values = [value for value in values[0].values() if isinstance(value, list)]
    records = [item for value in values for item in (value if isinstance(value, list) else [value])]
    if not records or not all(isinstance(record, Record) for record in records):
        raise MalformedError(1, f"there must be a list of questions; {_SHAPE}")
    return records


def _question(name: str, record: Record) -> _Question:
    given = by_plain_name(record)
    query = next((given[field] for field in _QUERY_FIELDS if field in given), None)
    relevant = _ids(next((given[field] for field in _ANSWER_FIELDS if field in given), None))
    if query is None or not relevant:
        raise MalformedError(record.line, _SHAPE)
    fields = {"query": query, "corpus": name, "max_results": DEPTH, "intent": given.get("intent")}
    try:
        SearchRequest.parse(fields)
    except ScoutError as error:
        raise MalformedError(record.line, error.message) from None
    return _Question(fields, relevant)


def _ids(given: Any) -> list[str]:
    """From a list, from a cell that holds several, or from a map of ids to grades."""
    if isinstance(given, str):
        return list(filter(None, (part.strip(" []\"'") for part in re.split(r"[,;|\n]", given))))
    if isinstance(given, dict):
        return [key for key, grade in given.items() if grade and not re.fullmatch(r"[0.]+|-.*", str(grade))]
    return [each for each in given if isinstance(each, str)] if isinstance(given, list) else []

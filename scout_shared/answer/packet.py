"""The bounded evidence that a model is shown. Research and a fixed list of look-ups choose it, never the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pydantic import BaseModel

from scout_shared.answer.injection import without_orders
from scout_shared.answer.lookups import LookUps
from scout_shared.answer.survey import Survey, part_of
from scout_shared.attempts import Attempt
from scout_shared.deadline import Call
from scout_shared.document import Document, Notice
from scout_shared.schemas.ask import AskRequest
from scout_shared.schemas.research import Passage, ResearchOptions, ResearchReply, ResearchRequest, Source
from scout_shared.schemas.search import SearchRequest
from scout_shared.settings import Settings
from scout_shared.text.paging import CHARS_PER_TOKEN, pieces
from scout_shared.text.passages import highlights
from scout_shared.threads import COMPUTE
from scout_shared.urls import holds_secret

if TYPE_CHECKING:
    from scout_shared.corpus.library import Library
    from scout_shared.evidence.research import Researcher
    from scout_shared.read.reader import Reader

RESEARCH_SHARE = 0.55  # of the time that is left; the rest is the model's
LOOK_UP_SECONDS = 1.5
SURPLUS = 2  # research is asked for this many packets of text, so that one long passage crowds out no other
MIN_ITEM_CHARS = 80  # less room than this is not worth cutting a passage down for

_ORDERS_LEFT_OUT = Notice(
    "instructions_left_out", "A source gives orders to an AI model. Those sentences were left out."
)


class Packet(BaseModel):
    question: str
    wording: str  # the form of the question that the evidence matches best
    passages: list[Passage]
    sources: list[Source]
    warnings: list[Notice]
    attempts: list[Attempt]
    storable: bool  # false where research kept its own packet out of the store, or a source's address is a secret

    def survey(self) -> Survey:
        return Survey(self.question, self.wording, self.passages)


@dataclass(frozen=True, slots=True)
class Bounds:
    items: int
    characters: int


class Gatherer:
    def __init__(self, settings: Settings, researcher: "Researcher", reader: "Reader", library: "Library") -> None:
        self._settings = settings
        self._researcher = researcher
        self._reader = reader
        self._library = library

    async def gather(self, request: AskRequest, question: str, call: Call) -> Packet:
        """`question` is the request's, made to stand alone. Both forms are searched."""
        call = replace(call, deadline=call.deadline.within(RESEARCH_SHARE * call.deadline.remaining))
        bounds = self._bounds(request)
        found = await self._research(request, question, bounds, call)
        wording = await self._wording(request, question, found, call)
        passages = await COMPUTE.run(fit, found.passages, wording, bounds)
        look_ups = LookUps(self._reader, self._library, request.corpus, call.deadline.within(LOOK_UP_SECONDS))
        if extras := await look_ups.top_up(Survey(question, wording, passages), found.passages):
            passages = await COMPUTE.run(fit, [*passages[:1], *extras, *passages[1:]], wording, bounds)
        is_kept_out = any(notice.code == "packet_not_stored" for notice in found.warnings)
        return Packet(
            question=question,
            wording=wording,
            passages=passages,
            sources=found.sources,
            warnings=await COMPUTE.run(_warnings, found),
            attempts=found.attempts + look_ups.attempts,
            storable=not (is_kept_out or any(holds_secret(source.url) for source in found.sources)),
        )

    def _bounds(self, request: AskRequest) -> Bounds:
        asked = request.token_budget * CHARS_PER_TOKEN if "token_budget" in request.model_fields_set else None
        return Bounds(self._settings.ask_items, min(self._settings.ask_chars, asked or self._settings.ask_chars))

    async def _research(self, request: AskRequest, question: str, bounds: Bounds, call: Call) -> ResearchReply:
        options = request.model_dump(include=set(ResearchOptions.model_fields), exclude_unset=True)
        options |= {"query": question, "token_budget": SURPLUS * bounds.characters // CHARS_PER_TOKEN}
        views = [request.question] if request.question != question else []
        return await self._researcher.research(ResearchRequest.parse(options), call, views=views)

    async def _wording(self, request: AskRequest, question: str, found: ResearchReply, call: Call) -> str:
        """Research may have matched a translation, an alias or a mended spelling, and not the question's own words."""

        def coverage(wording: str) -> float:
            survey = Survey(question, wording, found.passages)
            return 1 - len(survey.lacking) / len(survey.keys) if survey.keys else 0

        if not found.passages or await COMPUTE.run(coverage, question) == 1:
            return question
        # A follow-up as it was typed has fewer words to match, and would win for that alone.
        wordings = [variant for variant in found.variants if variant != request.question]
        if request.corpus:
            search = SearchRequest(query=question, corpus=request.corpus, max_results=1)
            wordings = (await self._library.search(search, call.deadline)).variants
        return await COMPUTE.run(lambda: max([question, *wordings], key=coverage))


def _warnings(found: ResearchReply) -> list[Notice]:
    """Research's own, less those that are untrue of this packet."""
    warnings = [notice for notice in found.warnings if notice.code != "packet_not_stored"]
    if all(without_orders(passage) == [passage] for passage in found.passages):
        return warnings
    return [*(notice for notice in warnings if notice.code != "agent_instructions"), _ORDERS_LEFT_OUT]


def fit(passages: Sequence[Passage], query: str, bounds: Bounds) -> list[Passage]:
    """The first passages that fit, verbatim and renumbered. Where there are several, none takes over half the room."""
    passages = [part for passage in passages for part in without_orders(passage)]
    kept: list[Passage] = []
    room = bounds.characters
    share = room // 2 if len(passages) > 1 and bounds.items > 1 else room
    for passage in passages:
        for part in _parts(passage, query, min(room, share)):
            if len(kept) < bounds.items and not any(_overlaps(part, other) for other in kept):
                kept.append(part.model_copy(update={"id": f"E{len(kept) + 1}"}))
                room -= len(part.text)
    return kept


def _overlaps(one: Passage, other: Passage) -> bool:
    shared = min(one.offset + len(one.text), other.offset + len(other.text)) - max(one.offset, other.offset)
    return one.text == other.text or (one.content_hash == other.content_hash and shared > 0)


def _parts(passage: Passage, query: str, most: int) -> list[Passage]:
    text = passage.text
    if len(text) <= most:
        return [passage]
    if most < MIN_ITEM_CHARS:
        return []
    best = sorted(highlights([Document(text, "text")], query, most).passages, key=lambda part: -part.score)
    spans = [(part.offset, part.offset + len(part.text)) for part in best] or [*pieces(text, (0, len(text)), most)][:1]
    return [part_of(passage, start, end) for start, end in spans]

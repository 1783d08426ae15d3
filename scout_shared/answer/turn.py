"""One turn of ask: a draft, at most one repair, then quotation. It is the same for a server's or a browser's model."""

from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import BaseModel

from scout_shared.answer import usage
from scout_shared.answer.contract import decide, false_premise, is_quotable, unmentioned
from scout_shared.answer.conversation import Conversation
from scout_shared.answer.extractive import likeliest, quotations
from scout_shared.answer.llm.base import Completion
from scout_shared.answer.packet import Packet
from scout_shared.answer.prompt import prompt
from scout_shared.answer.review import Fault, review
from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.deadline import Call
from scout_shared.document import Notice
from scout_shared.errors import ErrorCode, ScoutError
from scout_shared.evidence.checker import FALSE_PREMISE, QUOTED, UNSETTLED, ClaimJudge
from scout_shared.schemas.ask import Contract, DraftReply, Message, Tally
from scout_shared.schemas.verify import Claim
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache
from scout_shared.threads import COMPUTE

MAX_DRAFTS = 2
DRAFT_MINUTES = 15


@dataclass(frozen=True, slots=True)
class TurnResult:
    status: Literal["answered", "quoted", "no_evidence"]
    text: str
    claims: list[Claim] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


class Turn(BaseModel):
    """Stored between the calls of a browser. It never holds what a model wrote."""

    model: str
    packet: Packet
    contract: Contract
    attempts: list[Attempt]
    spent: Tally
    faults: list[Fault]  # of the last draft
    premise: Claim | None = None  # the contract's false premise, with the passage that contradicts it
    warnings: list[Notice] = []  # about how the last draft was checked

    @classmethod
    async def begin(cls, model: str, packet: Packet, judge: ClaimJudge) -> Self:
        premise = await false_premise(await COMPUTE.run(lambda: packet.evidence), judge)
        contract = await COMPUTE.run(decide, packet.evidence, packet.sources, premise)
        start = {"attempts": packet.attempts, "spent": usage.NO_CALLS, "faults": []}
        return cls(model=model, packet=packet, contract=contract, premise=premise, **start)

    @property
    def is_exhausted(self) -> bool:
        return self.spent.calls >= MAX_DRAFTS

    def without_model(self) -> TurnResult | None:
        return self._not_found() if self.contract.evidence_strength == "none" else None

    def messages(self) -> list[Message]:
        return prompt(self.packet.evidence, self.contract, self.premise, self.faults)

    async def take(self, draft: Completion, judge: ClaimJudge) -> TurnResult | None:
        """The answer, or None if `messages` now asks for a repair. Raises `ungrounded`."""
        self.spent = usage.total(self.spent, usage.one_call(self.model, await COMPUTE.run(self.messages), draft))
        watch = Stopwatch("verify")
        result = await review(draft, self.packet.evidence, self.contract, judge)
        self.faults, self.warnings = result.faults, result.warnings
        detail = f"draft {self.spent.calls} was rejected: {', '.join(self.faults)}" if self.faults else None
        self.attempts = [*self.attempts, watch.stop("error" if self.faults else "ok", detail)]
        if not self.faults:
            return TurnResult("answered", f"{self._lead()}{result.answer}", result.claims, self.warnings)
        if self.faults == ["declined"] and self._may_decline():
            return self._not_found()
        return await COMPUTE.run(self.quoted) if self.is_exhausted else None

    def note_failure(self, error: ScoutError) -> None:
        self.spent = usage.total(self.spent, usage.failed_call(self.model))
        self.attempts = [*self.attempts, *error.attempts]

    def quoted(self) -> TurnResult:
        """Raises `ungrounded` if no sentence of the evidence answers either."""
        evidence = self.packet.evidence
        claims = quotations(likeliest(evidence, self.premise)) if is_quotable(evidence, self.contract) else []
        if not claims:
            raise self.ungrounded()
        text = f"{self._lead()}{QUOTED} {' '.join(claim.text for claim in claims)}"
        notice = Notice("quoted", "The model's wording did not pass the checks, so the answer quotes the evidence.")
        return TurnResult("quoted", text, claims, [notice, *self.warnings])

    def ungrounded(self) -> ScoutError:
        message = "No draft passed the checks, and no passage plainly answers. Read the passages, or ask another way."
        return self.error("ungrounded", message)

    def error(self, code: ErrorCode, message: str, cause: ScoutError | None = None) -> ScoutError:
        """An error that still carries the evidence."""
        return ScoutError(
            code,
            message,
            retryable=bool(cause and cause.retryable),
            retry_after=cause.retry_after if cause else None,
            attempts=self.attempts,
            passages=[passage.body() for passage in self.packet.passages],
        )

    def _may_decline(self) -> bool:
        """Whether to accept "Not found", which small models say too readily.

        For a known fact, only from the repair, and only if the evidence lacks a word of the question.
        """
        if self.contract.fact == "known":
            return self.is_exhausted and bool(self.packet.evidence.lacking)
        return self.contract.fact == "unknown"

    def _lead(self) -> str:
        """The caveat that the contract requires. Scout writes it, so that no model can omit it."""
        if self.contract.false_premise:
            return f"{FALSE_PREMISE} "
        if missing := unmentioned(self.packet.evidence):
            return f"The evidence does not mention {' or '.join(missing)}. "
        return f"{UNSETTLED} " if self.contract.claim_strength == "tentative" else ""

    def _not_found(self) -> TurnResult:
        sources = self.packet.sources
        unread = sum(source.error is not None for source in sources)
        why = f" {unread} of {len(sources)} pages could not be read; see sources." if unread else ""
        return TurnResult("no_evidence", f"Scout found no evidence that answers this question.{why}")


class Draft(BaseModel):
    """A turn that is waiting for a browser's model."""

    turn: Turn
    conversation: Conversation
    outcome: DraftReply | None = None  # kept so that a repeated call gets the same reply, and not another attempt


class Drafts:
    """Stores drafts, each private to the caller's key. One whose packet may not be stored stays in this process."""

    def __init__(self, store: TimedStore) -> None:
        self._shared = Cache(store, "draft", Draft, version=1, memory_seconds=0)
        self._local = Cache(store, "local-draft", Draft, memory_seconds=60 * DRAFT_MINUTES)

    async def save(self, draft_id: str, draft: Draft, call: Call) -> bool:
        key, shared = f"{call.caller}/{draft_id}", draft.turn.packet.storable
        turn = draft.turn.model_copy(update={"packet": draft.turn.packet.fields_only()})
        draft = draft.model_copy(update={"turn": turn})
        cache = self._shared if shared else self._local
        return await cache.put(key, draft, call.deadline, ttl=60 * DRAFT_MINUTES, shared=shared) or not shared

    async def load(self, draft_id: str, call: Call) -> Draft:
        key = f"{call.caller}/{draft_id}"
        if draft := await self._shared.get(key, call.deadline) or await self._local.get(key, call.deadline):
            return draft.model_copy(deep=True)
        rule = f"A draft lasts {DRAFT_MINUTES} minutes and opens only to the key that prepared it"
        raise ScoutError("not_found", f"No draft has that draft_id. {rule}; call /ask/prepare again.")

"""One turn, from packet to answer: a draft, at most one repair, then quotation. The same whoever runs the model."""

from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import BaseModel

from scout_shared.answer import usage
from scout_shared.answer.contract import decide, is_quotable, unmentioned
from scout_shared.answer.llm.base import Completion
from scout_shared.answer.packet import Packet
from scout_shared.answer.prompt import prompt
from scout_shared.answer.quoting import quotations
from scout_shared.answer.review import Fault, review
from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.document import Notice
from scout_shared.errors import ErrorCode, ScoutError
from scout_shared.schemas.ask import Contract, Message, Tally
from scout_shared.schemas.verify import Claim

MAX_DRAFTS = 2


@dataclass(frozen=True, slots=True)
class Answer:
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

    @classmethod
    def begin(cls, model: str, packet: Packet) -> Self:
        contract = decide(packet.survey(), packet.sources)
        return cls(
            model=model, packet=packet, contract=contract, attempts=packet.attempts, spent=usage.NO_CALLS, faults=[]
        )

    @property
    def is_spent(self) -> bool:
        return self.spent.calls >= MAX_DRAFTS

    def without_model(self) -> Answer | None:
        return self._not_found() if self.contract.evidence_strength == "none" else None

    def messages(self) -> list[Message]:
        return prompt(self.packet.survey(), self.contract, self.faults)

    def take(self, draft: Completion) -> Answer | None:
        """The answer, or None if `messages` now asks for a repair. Raises `ungrounded`."""
        self.spent = usage.total(self.spent, usage.one_call(self.model, self.messages(), draft))
        watch = Stopwatch("verify")
        result = review(draft, self.packet.survey(), self.contract)
        self.faults = result.faults
        detail = f"draft {self.spent.calls} was rejected: {', '.join(self.faults)}" if self.faults else None
        self.attempts = [*self.attempts, watch.stop("error" if self.faults else "ok", detail)]
        if not self.faults:
            return Answer("answered", f"{self._lead()}{result.answer}", result.claims)
        if self.faults == ["declined"] and self._may_decline():
            return self._not_found()
        return self.quoted() if self.is_spent else None

    def note_failure(self, error: ScoutError) -> None:
        self.spent = usage.total(self.spent, usage.failed_call(self.model))
        self.attempts = [*self.attempts, *error.attempts]

    def quoted(self) -> Answer:
        """Raises `ungrounded` if no sentence of the evidence answers either."""
        survey = self.packet.survey()
        claims = quotations(survey) if is_quotable(survey, self.contract) else []
        if not claims:
            raise self.ungrounded()
        text = f"{self._lead()}Quoted from the evidence: {' '.join(claim.text for claim in claims)}"
        notice = Notice("quoted", "The model's wording did not pass the checks, so the answer quotes the evidence.")
        return Answer("quoted", text, claims, [notice])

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
        """Small models give up too soon. If the fact seems known, only the repair may, and only for a missing word."""
        if self.contract.fact == "known":
            return self.is_spent and bool(self.packet.survey().lacking)
        return self.contract.fact == "unknown"

    def _lead(self) -> str:
        """What the contract obliges the answer to say. These words are Scout's, so no model can leave them out."""
        if self.contract.false_premise:
            return "The evidence contradicts the question's premise. "
        if missing := unmentioned(self.packet.survey()):
            return f"The evidence does not mention {' or '.join(missing)}. "
        return "The evidence may not settle this. " if self.contract.claim_strength == "tentative" else ""

    def _not_found(self) -> Answer:
        sources = self.packet.sources
        unread = sum(source.error is not None for source in sources)
        why = f" {unread} of {len(sources)} pages could not be read; see sources." if unread else ""
        return Answer("no_evidence", f"Scout found no evidence that answers this question.{why}")

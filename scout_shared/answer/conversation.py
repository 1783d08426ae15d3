"""The state kept between questions. It is bounded, expires, and is private to the caller's key."""

import secrets
from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel

from scout_shared.answer.question import compared_in, names_in, subject_in
from scout_shared.answer.usage import NO_CALLS
from scout_shared.deadline import Call
from scout_shared.errors import ScoutError
from scout_shared.evidence.checker import unframe
from scout_shared.schemas.ask import Tally
from scout_shared.schemas.verify import Claim
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache
from scout_shared.text.markup import one_line

LIFE_MINUTES = 60  # after the last turn
MAX_TURNS = 4
MAX_NAMES = 12
MAX_NAME_CHARS = 80


class PastTurn(BaseModel):
    question: str
    topic: str = ""
    named: list[str]  # names in its verified answer that were not in the question


class Conversation(BaseModel):
    id: str
    topic: str = ""
    comparison: list[str] = []
    turns: list[PastTurn] = []
    corpus: str | None = None  # the one that the last turn searched
    usage: Tally = NO_CALLS

    def listed(self) -> list[str]:
        """The list that "the first" refers to: things compared, named together, or asked about in turn."""
        named = (names for turn in reversed(self.turns) for names in (names_in(turn.question), turn.named))
        topics = list(dict.fromkeys(turn.topic for turn in self.turns if turn.topic))
        return next((things for things in (self.comparison, *named, topics) if len(things) > 1), [])

    def after(self, question: str, subject: str, claims: Sequence[Claim] = ()) -> Self:
        """The state after a turn, answered or not. `subject` is the earlier one, if the question was about that.

        A comparison stays active while questions are about one of its sides.
        """
        topic = _short(subject or subject_in(question)) or self.topic
        said = " ".join(f"{unframe(claim.text).assertion} ." for claim in claims)
        named = [_short(name) for name in names_in(said) if name.lower() not in f"{question} {topic}".lower()]
        is_active = any(side.lower() in topic.lower() for side in self.comparison)
        # A browser's turn is recorded when it starts and again when it ends, and a failed one may be tried again.
        turns = self.turns[:-1] if self.turns and self.turns[-1].question == question else self.turns
        return self.model_copy(
            update={
                "topic": topic,
                "comparison": [*map(_short, compared_in(question))] or (self.comparison if is_active else []),
                "turns": [*turns, PastTurn(question=question, topic=topic, named=named[:MAX_NAMES])][-MAX_TURNS:],
            }
        )


class Conversations:
    def __init__(self, store: TimedStore) -> None:
        self._cache = Cache(store, "conversation", Conversation, version=1, memory_seconds=0)

    async def open(self, conversation_id: str | None, call: Call) -> Conversation:
        """A new conversation if no id is given."""
        if conversation_id is None:
            return Conversation(id=f"cv_{secrets.token_hex(16)}")
        if conversation := await self.find(conversation_id.strip(), call):
            return conversation
        rule = (
            f"A conversation lasts {LIFE_MINUTES} minutes after its last turn and opens only to the key that began it"
        )
        raise ScoutError("not_found", f"No conversation has that conversation_id. {rule}; leave it out to start anew.")

    async def find(self, conversation_id: str, call: Call) -> Conversation | None:
        return await self._cache.get(f"{call.caller}/{conversation_id}", call.deadline)

    async def save(self, conversation: Conversation, call: Call) -> bool:
        key = f"{call.caller}/{conversation.id}"
        return await self._cache.put(key, conversation, call.deadline, ttl=60 * LIFE_MINUTES)


def _short(name: str) -> str:
    return one_line(name, MAX_NAME_CHARS)

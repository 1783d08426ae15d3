"""Turns that wait for a browser's model, each private to the caller's key."""

from pydantic import BaseModel

from scout_shared.answer.compose import Turn
from scout_shared.answer.conversation import Conversation
from scout_shared.deadline import Call
from scout_shared.errors import ScoutError
from scout_shared.schemas.ask import DraftReply
from scout_shared.store.cache import Cache
from scout_shared.store.timed import TimedStore

LIFE_MINUTES = 15


class Draft(BaseModel):
    turn: Turn
    conversation: Conversation
    outcome: DraftReply | None = None  # kept so that a repeated call gets the same reply, and no further try


class Drafts:
    """A draft whose evidence may not be stored stays in this process."""

    def __init__(self, store: TimedStore) -> None:
        self._shared = Cache(store, "draft", Draft, version=1, near_seconds=0)
        self._local = Cache(store, "local-draft", Draft, near_seconds=60 * LIFE_MINUTES)

    async def save(self, draft_id: str, draft: Draft, call: Call) -> bool:
        key, shared = f"{call.caller}/{draft_id}", draft.turn.packet.storable
        cache = self._shared if shared else self._local
        return await cache.put(key, draft, call.deadline, ttl=60 * LIFE_MINUTES, shared=shared) or not shared

    async def load(self, draft_id: str, call: Call) -> Draft:
        key = f"{call.caller}/{draft_id}"
        if draft := await self._shared.get(key, call.deadline) or await self._local.get(key, call.deadline):
            return draft.model_copy(deep=True)
        rule = f"A draft lasts {LIFE_MINUTES} minutes and opens only to the key that prepared it"
        raise ScoutError("not_found", f"No draft has that draft_id. {rule}; call /ask/prepare again.")

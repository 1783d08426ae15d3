"""The passages of a research call, kept for a while so that claims can be checked against exactly what was shown."""

import secrets
import time
from dataclasses import dataclass

from pydantic import BaseModel

from scout_shared.deadline import Call
from scout_shared.errors import ScoutError
from scout_shared.schemas.research import Passage
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache
from scout_shared.text.dates import timestamp

LIFE_MINUTES = 15


class _Packet(BaseModel):
    passages: list[Passage]


@dataclass(frozen=True, slots=True)
class SavedPacket:
    packet_id: str
    expires_at: str
    stored: bool  # if not, only this process knows the packet


class Packets:
    """Stores packets, each private to the caller who made it."""

    def __init__(self, store: TimedStore) -> None:
        self._cache = Cache(store, "packet", _Packet)

    async def save(self, passages: list[Passage], call: Call, *, shared: bool) -> SavedPacket:
        packet_id, life = f"pk_{secrets.token_hex(16)}", 60 * LIFE_MINUTES
        expires_at = timestamp(time.time() + life)
        key, packet = _key(packet_id, call), _Packet(passages=passages)
        stored = await self._cache.put(key, packet, call.deadline, ttl=life, shared=shared)
        return SavedPacket(packet_id, expires_at, stored)

    async def load(self, packet_id: str, call: Call) -> list[Passage]:
        packet = await self._cache.get(_key(packet_id, call), call.deadline)
        if packet is None:
            rule = f"A packet lasts {LIFE_MINUTES} minutes and opens only to the key that made it"
            advice = "Run research again, or give its passages as evidence"
            raise ScoutError("not_found", f"No packet has that packet_id. {rule}. {advice}.")
        return list(packet.passages)


def _key(packet_id: str, call: Call) -> str:
    return f"{call.caller}/{packet_id.strip()}"

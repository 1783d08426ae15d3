from pydantic import BaseModel

from scout_shared.deadline import Deadline
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache
from scout_shared.store.counters import Count, Counters
from tests.support.stores import BrokenStore

LATER = Deadline.after(10**6)


class Note(BaseModel):
    text: str


class Tally(BaseModel):
    count: int


async def test_only_shared_values_reach_another_instance(store):
    first, second = Cache(store, "note", Note), Cache(store, "note", Note)
    assert await first.put("open", Note(text="a"), LATER, ttl=60)
    assert not await first.put("secret", Note(text="b"), LATER, ttl=60, shared=False)
    assert (await second.get("open", LATER), await second.get("secret", LATER)) == (Note(text="a"), None)
    assert await first.get("secret", LATER) == Note(text="b")


async def test_expired_values_and_other_shapes_are_misses(store):
    notes = Cache(store, "note", Note)
    await notes.put("old", Note(text="a"), LATER, ttl=-1)
    await notes.put("new", Note(text="a"), LATER, ttl=60)
    assert await notes.get("old", LATER) is None
    assert await Cache(store, "note", Tally).get("new", LATER) is None
    assert await Cache(store, "note", Note, version=2).get("new", LATER) is None


async def test_without_a_store_the_process_keeps_what_it_used_last():
    notes = Cache(TimedStore(BrokenStore()), "note", Note, memory_bytes=5000)
    for key in "abc":
        assert not await notes.put(key, Note(text=key * 1000), LATER, ttl=60)
        await notes.get("a", LATER)
    assert [bool(await notes.get(key, LATER)) for key in "abc"] == [True, False, True]


async def test_a_store_that_hangs_is_waited_for_once():
    hanging = BrokenStore(hang_seconds=30)
    notes = Cache(TimedStore(hanging), "note", Note)
    assert [await notes.get(key, Deadline.after(1)) for key in "abc"] == [None] * 3
    assert hanging.calls == 1


async def test_counters_hold_across_instances_and_say_when_they_do_not(store):
    await Counters(store, "quota", 10**9).add("brave", 2, LATER)
    assert await Counters(store, "quota", 10**9).add("brave", 1, LATER) == Count(3, shared=True)
    alone = Counters(TimedStore(BrokenStore()), "quota", 10**9)
    await alone.add("brave", 2, LATER)
    assert await alone.add("brave", 1, LATER) == await alone.read("brave", LATER) == Count(3, shared=False)

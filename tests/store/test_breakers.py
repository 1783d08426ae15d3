import asyncio
import time

import pytest

from scout_shared.deadline import Deadline
from scout_shared.store import breakers as module
from scout_shared.store.base import StoreError
from scout_shared.store.breakers import Breaker, Breakers, Report
from scout_shared.store.sqlite import SqliteStore

SOON = Deadline.after(3600)
SUCCESS, ERROR, THROTTLE = Report(), Report("error", "HTTP 500"), Report("throttled", "HTTP 429")


@pytest.fixture
def clock(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


async def instance(store):
    breakers = Breakers(store)
    await breakers.load(SOON)
    return breakers


def after(*reports):
    breaker = Breaker()
    for report in reports:
        breaker = breaker.after(report)
    return breaker


@pytest.mark.parametrize(
    ("reports", "seconds"),
    [
        ([THROTTLE], 180),
        ([ERROR] * 2, None),
        ([ERROR] * 3, 60),
        ([Report("rejected")] * 9, None),
        ([ERROR, ERROR, Report("rejected"), ERROR], 60),
        ([Report("rejected", decisive=True)], 60),
        ([ERROR, ERROR, SUCCESS, ERROR], None),
        ([Report("throttled", wait=7)], 7),
        ([Report(wait=10**9)], 86_400),
        ([THROTTLE, SUCCESS, THROTTLE], 180),
        ([THROTTLE, Report("throttled", decisive=True)], 360),
        ([Report("throttled", decisive=True)] * 40, 1800),
        ([THROTTLE, Report(decisive=True)], None),
        ([Report(wait=500), Report(wait=5), Report(decisive=True)], 500),
    ],
)
def test_suspension_depends_on_the_cause(clock, reports, seconds):
    assert after(*reports).open_until == (clock[0] + seconds if seconds else 0)


def test_failures_far_apart_are_not_in_a_row(clock):
    breaker = after(ERROR, ERROR)
    clock[0] += 2 * module.STREAK_SECONDS
    assert breaker.after(ERROR).state == "closed"


async def test_failures_on_racing_instances_all_count(store):
    instances = [await instance(store) for _ in range(3)]
    await asyncio.gather(*(each.record("a", ERROR, SOON) for each in instances))
    assert await (await instance(store)).admit("a", SOON) == "open"


async def test_exactly_one_caller_gets_the_trial_until_it_lapses(store, clock):
    await Breakers(store).record("a", THROTTLE, SOON)
    clock[0] += 181
    instances = [await instance(store) for _ in range(3)]
    for _ in range(2):
        states = await asyncio.gather(*(each.admit("a", SOON) for each in instances * 2))
        assert sorted(states) == ["open"] * 5 + ["trial"]
        clock[0] += module.TRIAL_SECONDS + 1


@pytest.mark.parametrize(("kind", "writes"), [("dynamodb", 0), ("sqlite", 3)])
async def test_healthy_calls_cost_one_read_and_write_only_where_it_is_free(store, monkeypatch, kind, writes):
    calls = []
    monkeypatch.setattr(type(store), "kind", kind)
    monkeypatch.setattr(module, "TRUST_SECONDS", 3600)
    monkeypatch.setattr(SqliteStore, "list", lambda *_: calls.append("list") or {})
    monkeypatch.setattr(SqliteStore, "put", lambda *_, **__: calls.append("put"))
    breakers = Breakers(store)
    for name in "abcabc":
        await breakers.load(SOON)
        await breakers.admit(name, SOON)
        await breakers.record(name, Report(latency_ms=12), SOON)
    assert (calls, breakers["a"].latency_ms) == (["list"] + ["put"] * writes, 12)


async def test_they_work_in_process_while_the_store_is_down(store, clock, monkeypatch):
    def fail(*_, **__):
        raise StoreError("down")

    for method in ("get", "put", "list"):
        monkeypatch.setattr(SqliteStore, method, fail)
    breakers = await instance(store)
    await breakers.record("a", THROTTLE, SOON)
    assert await breakers.admit("a", SOON) == "open"
    clock[0] += 181
    assert [await breakers.admit("a", SOON) for _ in range(2)] == ["trial", "open"]
    await breakers.record("a", Report(decisive=True), SOON)
    assert await breakers.admit("a", SOON) == "closed"


async def test_a_damaged_record_is_a_closed_breaker_that_can_open_again(store):
    await store.put("breakers/v1", "a", b"not json", SOON, ttl=60)
    breakers = await instance(store)
    assert await breakers.admit("a", SOON) == "closed"
    await breakers.record("a", THROTTLE, SOON)
    assert (await instance(store))["a"].state == "open"

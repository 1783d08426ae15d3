"""One contract, which both stores must keep."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from scout_shared.store.base import ABSENT, ConflictError
from scout_shared.store.dynamo import DynamoStore
from scout_shared.store.sqlite import SqliteStore

LARGE = random.Random(1).randbytes(1_300_000)


@pytest.fixture(params=["sqlite", "dynamodb"])
def connect(request, tmp_path):
    """Each call gives another connection to the same data."""
    if request.param == "sqlite":
        return lambda: SqliteStore(tmp_path / "store.sqlite3", disposable=False)
    table = request.getfixturevalue("table")
    return lambda: DynamoStore(table)


@pytest.mark.parametrize("value", [b"", "naïve 字".encode(), LARGE], ids=["empty", "small", "large"])
def test_a_value_is_seen_by_another_connection_until_it_is_deleted(connect, value):
    writer, reader = connect(), connect()
    version = writer.put("group", "", value, ttl=None)
    assert (reader.get("group", "").value, reader.get("group", "").version) == (value, version)
    writer.delete("group", "")
    writer.delete("group", "")
    assert reader.get("group", "") is None


def test_an_expired_value_is_absent(connect):
    store = connect()
    version = store.put("group", "old", b"stale", ttl=-1)
    assert store.get("group", "old") is None
    assert store.list("group") == {}
    with pytest.raises(ConflictError):
        store.put("group", "old", b"new", ttl=60, expect=version)
    store.put("group", "old", b"new", ttl=60, expect=ABSENT)
    assert store.get("group", "old").value == b"new"


def test_a_conditional_write_needs_the_current_version(connect):
    store = connect()
    first = store.put("group", "name", b"one", ttl=None, expect=ABSENT)
    store.put("group", "name", b"two", ttl=None, expect=first)
    for stale in (ABSENT, first):
        with pytest.raises(ConflictError):
            store.put("group", "name", LARGE, ttl=None, expect=stale)
    assert store.get("group", "name").value == b"two"


def test_a_race_has_one_winner(connect):
    def claim(store):
        try:
            return store.put("group", "prize", b"mine", ttl=60, expect=ABSENT)
        except ConflictError:
            return None

    with ThreadPoolExecutor(6) as threads:
        winners = [version for version in threads.map(claim, [connect() for _ in range(6)]) if version]
    assert winners == [connect().get("group", "prize").version]


def test_adding_is_atomic(connect):
    stores = [connect() for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        totals = threads.map(lambda turn: stores[turn % 4].add("count", "calls", 2, ttl=60), range(40))
    assert sorted(totals) == list(range(2, 81, 2))
    assert stores[0].get("count", "calls").value == b"80"


def test_an_expired_counter_starts_again(connect):
    store = connect()
    store.add("count", "calls", 5, ttl=-1)
    assert [store.add("count", "calls", 1, ttl=60) for _ in range(2)] == [1, 2]


def test_listing_is_by_group_and_literal_prefix_in_order(connect):
    store = connect()
    for group, name in [("g", "a_2"), ("g", "a_1"), ("g", "ab"), ("g", "A_3"), ("g2", "a_4")]:
        store.put(group, name, name.encode(), ttl=None)
    store.put("g", "a_é", LARGE, ttl=None)
    assert [(name, record.value) for name, record in store.list("g", "a_").items()] == [
        ("a_1", b"a_1"),
        ("a_2", b"a_2"),
        ("a_é", LARGE),
    ]
    assert len(store.list("g")) == 5

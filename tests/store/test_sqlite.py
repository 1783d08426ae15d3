import random
import sqlite3
import subprocess
import sys

import pytest

from scout_shared.store.base import StoreError
from scout_shared.store.sqlite import SqliteStore

WRITER = """
import itertools, pathlib, sys
from scout_shared.store.sqlite import SqliteStore
import random
store = SqliteStore(pathlib.Path(sys.argv[1]), disposable=True)
for turn in itertools.count():
    store.put("page", "", random.Random(turn % 2).randbytes(2_000_000), ttl=600)
    print(flush=True)
"""


def test_a_full_cache_drops_its_oldest_pages_and_keeps_its_counters(tmp_path):
    store = SqliteStore(tmp_path / "cache", disposable=True, max_bytes=500_000)
    store.add("quota", "brave", 7, ttl=60)
    for number in range(40):
        store.put("page", f"{number:02}", random.Random(number).randbytes(50_000), ttl=600 + number)
    store.close()
    assert (tmp_path / "cache").stat().st_size < 700_000
    assert "39" in store.list("page")
    assert "00" not in store.list("page")
    assert store.get("quota", "brave").value == b"7"


def test_only_a_cache_falls_back_to_memory(tmp_path):
    (tmp_path / "home").write_text("a file, so no folder can be made here")
    cache = SqliteStore(tmp_path / "home/cache", disposable=True)
    cache.put("page", "", b"kept", ttl=60)
    assert (cache.kind, cache.get("page", "").value) == ("memory", b"kept")
    with pytest.raises(StoreError):
        SqliteStore(tmp_path / "home/corpora", disposable=False).put("corpus", "", b"lost", ttl=None)


def test_a_cache_that_is_no_database_is_replaced_and_a_corpus_file_is_not(tmp_path):
    for name in ("cache", "corpora"):
        (tmp_path / name).write_bytes(b"rubbish" * 1000)
    cache = SqliteStore(tmp_path / "cache", disposable=True)
    cache.put("page", "", b"fresh", ttl=60)
    assert (cache.kind, cache.get("page", "").value) == ("sqlite", b"fresh")
    with pytest.raises(StoreError, match="not a database"):
        SqliteStore(tmp_path / "corpora", disposable=False).get("corpus", "")
    assert (tmp_path / "corpora").read_bytes() == b"rubbish" * 1000


def test_a_cache_damaged_inside_fails_once_and_then_works(tmp_path):
    store = SqliteStore(tmp_path / "cache", disposable=True)
    store.put("page", "", b"old", ttl=60)
    store.close()
    data = (tmp_path / "cache").read_bytes()
    (tmp_path / "cache").write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))
    with pytest.raises(StoreError):
        store.get("page", "")
    store.put("page", "", b"new", ttl=60)
    assert store.get("page", "").value == b"new"


def test_a_newer_format_is_left_untouched(tmp_path):
    with sqlite3.connect(tmp_path / "corpora") as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="newer Scout"):
        SqliteStore(tmp_path / "corpora", disposable=False).put("corpus", "", b"x", ttl=None)


def test_killed_writers_leave_a_whole_value(tmp_path):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "cache"], stdout=subprocess.PIPE) for _ in "ab"
    ]
    for writer in writers:
        with writer:
            assert writer.stdout.readline()
            writer.kill()
    value = SqliteStore(tmp_path / "cache", disposable=True).get("page", "").value
    assert value in [random.Random(seed).randbytes(2_000_000) for seed in (0, 1)]

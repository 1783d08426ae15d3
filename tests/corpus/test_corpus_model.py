"""Three writers race through seeded faults, and a dictionary says what the corpus must hold after every commit.

Only one writer runs at a time, and the dice choose who goes next at each call to SQLite or each request to DynamoDB.
"""

import asyncio
import copy
import random
import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count, product
from types import SimpleNamespace

import pytest
from botocore.exceptions import BotoCoreError

from scout_shared.corpus import revise, writer
from scout_shared.errors import ScoutError
from scout_shared.store import dynamo
from scout_shared.store.base import StoreError
from scout_shared.store.dynamo import DynamoStore
from scout_shared.threads import Threads
from tests.support.aws import client
from tests.support.corpora import Notes

# `lost` and `resent` are applied, and others run before the writer hears of a failure or its client sends it again.
FAULTS = ("throttled", "lost", "resent", "died")
IDS = "abcdef"


class Died(BaseException):
    pass


@dataclass
class Write:
    documents: dict
    removing: tuple | None = ()  # None removes the corpus
    counts: dict | None = None  # what its reply must say, once it has landed
    dead: bool = False

    async def send(self, notes):
        return await (notes.put(self.documents, seconds=600) if self.documents else notes.remove(*self.removing or ()))

    def applied_to(self, old):
        """The corpus after it, where None is no corpus."""
        old = old or {}
        if self.documents:
            self.counts = {"added": len(self.documents.keys() - old), "replaced": len(self.documents.keys() & old)}
            return old | self.documents
        self.counts = {"removed": len(self.removing or old)}
        return self.removing and {key: text for key, text in old.items() if key not in self.removing}


class Race:
    def __init__(self, seed, backend):
        self.dice, self.backend, self.model = random.Random(seed), backend, None
        self.steps, self.faults = set(), set()
        self._observer = Notes(backend.store)
        self._serial, self._turns = count(), {}

    def new_write(self):
        ids, luck = self.dice.sample(IDS, self.dice.randint(1, 2)), self.dice.random()
        if luck < 0.65:
            return Write({key: f"text{next(self._serial)}x {self.dice.randbytes(20).hex()}" for key in ids})
        return Write({}, tuple(ids[:1]) if luck < 0.9 else None)

    def run(self, writes):
        self._turns = {id(write): threading.Semaphore(0) for write in writes}
        with ThreadPoolExecutor(len(writes)) as threads:
            outcomes = threads.map(self._run_writer, writes)
            self._wake_one()
            list(outcomes)

    def _run_writer(self, write):
        self._turns[id(write)].acquire()
        try:
            reply = asyncio.run(write.send(Notes(self.backend.connect(partial(self._step, write)))))
        except ScoutError as error:
            if "either all of this change or none" not in error.message:
                assert write.counts is None, f"it landed, but the reply was: {error}"  # noqa: PT017
        except Died:
            pass
        else:
            assert write.counts, "it was acknowledged, but never landed"
            assert reply.model_dump(include=set(write.counts)) == write.counts
        finally:
            del self._turns[id(write)]
            self._wake_one()

    def _wake_one(self):
        if self._turns:
            self.dice.choice(list(self._turns.values())).release()

    def _let_others_run(self, write, times=1):
        for _ in range(times):
            self._wake_one()
            self._turns[id(write)].acquire()

    def _step(self, write, method, group, call, failure):
        step = method, role_of(group)
        self.steps.add(step)
        self._let_others_run(write, self.dice.choice([0, 0, 0, 0, 1, 1, 1, 12]))
        untried = [fault for fault in FAULTS if (step, fault) not in self.faults]
        is_swap = step == ("put", "manifest")
        chance = 0.35 if is_swap else 0.25 if untried else 0.004
        fault = self.dice.choice(untried or FAULTS) if self.dice.random() < chance and not write.dead else None
        self.faults.add((step, fault))
        if write.dead or fault == "died":
            write.dead = True
            raise Died
        if fault == "throttled":
            raise failure
        result = call()
        if is_swap:
            self._check_commit(write)
        if fault:
            self._let_others_run(write, 60 if is_swap else 3)
        if fault == "lost":
            raise failure
        return call() if fault == "resent" else result

    def _check_commit(self, write):
        """A swap changes nothing, as compaction does, or it applies its own write for the first time."""
        with ThreadPoolExecutor(1) as thread:
            found = thread.submit(asyncio.run, self.texts()).result()
        if found != self.model:
            assert write.counts is None, "it landed twice"
            self.model = write.applied_to(self.model)
            assert found == self.model

    async def texts(self):
        try:
            return await self._observer.texts()
        except ScoutError as error:
            if error.code != "not_found":
                raise
        return None

    def check_after_a_healthy_write(self):
        self._observer = Notes(self.backend.store)  # with nothing cached
        write = Write({"z": f"text{next(self._serial)}x"})
        asyncio.run(write.send(Notes(self.backend.store)))
        self.model = write.applied_to(self.model)
        assert asyncio.run(self.texts()) == self.model
        manifest = self.backend.store.get("corpus", "notes").value.decode()
        groups = {group.partition("#")[0] for group in self.backend.groups() if role_of(group) in ("value", "part")}
        assert [group for group in groups if group.split("/")[2] not in manifest] == []
        stored = b" ".join(self.backend.store.get(group, "").value for group in groups)
        assert set(re.findall(rb"text\d+x", stored)) == {text.split()[0].encode() for text in self.model.values()}


def role_of(group):
    if group.startswith("corpus/notes/manifests"):
        return "copy"
    if group.count("/") >= 3:
        return "part" if "#" in group else "value"  # a block or an index, and a piece of one that DynamoDB split
    return "marker" if group.startswith("corpus/notes") else "manifest"


class OnSqlite:
    def __init__(self, store, path):
        self.store, self._path = store, path

    def connect(self, step):
        def send(method, group, *arguments, **options):
            call = partial(getattr(self.store, method), group, *arguments, **options)
            return step(method, group, call, StoreError("no answer"))

        return SimpleNamespace(
            kind="sqlite", **{name: partial(send, name) for name in ("get", "put", "list", "delete")}
        )

    def groups(self):
        with closing(sqlite3.connect(self._path)) as db:
            return [group for (group,) in db.execute("SELECT grp FROM entries")]


class OnDynamo:
    def __init__(self, aws, table):
        self.store, self._table, self._db = DynamoStore(table), table, client("dynamodb", aws)

    def connect(self, step):
        def send(method, request, **fields):
            key = fields.get("Key") or fields.get("Item") or {"pk": fields["ExpressionAttributeValues"][":pk"]}
            # Manifests and markers are split too at this size, and their pieces count as parts.
            group = "corpus/notes/0/0#" if "#" in key["pk"]["S"] else key["pk"]["S"]
            return step(method, group, partial(request, **fields), BotoCoreError())

        store = copy.copy(self.store)
        pages = SimpleNamespace(paginate=lambda **fields: [send("list", self._db.query, **fields)])
        store._client = SimpleNamespace(
            get_paginator=lambda _: pages,
            **{
                f"{name}_item": partial(send, name, getattr(self._db, f"{name}_item"))
                for name in ("get", "put", "delete")
            },
        )
        return store

    def groups(self):
        return [item["pk"]["S"] for item in self._db.scan(TableName=self._table, ProjectionExpression="pk")["Items"]]


@pytest.fixture(autouse=True)
def small_and_repeatable(monkeypatch):
    async def run_here(_, function, *arguments):
        return function(*arguments)

    ids = random.Random(0)
    monkeypatch.setattr(Threads, "run", run_here)
    monkeypatch.setattr(writer, "new_version", lambda: ids.randbytes(8).hex())
    monkeypatch.setattr(writer, "HISTORY", 8)
    monkeypatch.setattr(writer, "_FIRST_PAUSE", 0)
    monkeypatch.setattr(revise, "BLOCK_SIZE", 1000)
    monkeypatch.setattr(revise, "SEGMENT_SIZE", 1500)
    monkeypatch.setattr(dynamo, "PART_BYTES", 450)


def race_until_every_step_has_failed_in_every_way(race, least_rounds):
    for rounds in range(1, 100):
        race.run([race.new_write() for _ in range(3)])
        race.check_after_a_healthy_write()
        if rounds >= least_rounds and race.faults.issuperset(product(race.steps, FAULTS)):
            break
    assert set(product(race.steps, FAULTS)) - race.faults == set()
    assert race.steps >= set(product(("put", "delete"), ("marker", "value", "copy")))


@pytest.mark.parametrize("seed", range(2))
def test_each_write_lands_once_and_no_removed_text_stays_on_sqlite(durable, tmp_path, seed):
    race_until_every_step_has_failed_in_every_way(Race(seed, OnSqlite(durable, tmp_path / "corpora.sqlite3")), 15)


def test_each_write_lands_once_and_no_removed_text_stays_on_dynamodb(aws, table):
    race = Race(0, OnDynamo(aws, table))
    race_until_every_step_has_failed_in_every_way(race, 8)
    assert {("put", "part"), ("delete", "part")} <= race.steps

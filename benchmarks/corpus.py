"""Measures corpus search: `python -m benchmarks.corpus quality|speed|functions DATA`."""

import argparse
import asyncio
import gzip
import json
import math
import os
import random
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean, median, quantiles

from benchmarks.production import stage
from benchmarks.production.cost import Meter
from scout_shared.corpus.corpora import Corpora
from scout_shared.deadline import Deadline
from scout_shared.encoders.choose import open_encoders
from scout_shared.schemas.corpus import PutCorpusRequest
from scout_shared.schemas.search import SearchRequest
from scout_shared.settings import Settings
from scout_shared.store.stores import open_stores
from scout_shared.text.words import STOP_WORDS, words
from tests.support.emulator import LAYER, emulated
from tests.support.gateway import http_event

SETS = ("cranfield", "qed")
CHUNKS = 50_000
COLD_START = """
import asyncio, sys
from scout_shared.deadline import Call
from scout_shared.engine import Engine
from scout_shared.schemas.search import SearchRequest
from scout_shared.settings import Settings
request = SearchRequest(query="turbulnet boundary layer", corpus="large", max_results=10)
assert asyncio.run(Engine(Settings(home=sys.argv[1], encoders="off")).search(request, Call())).hits
"""


def rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def documents_of(data, name):
    found = rows(data / f"corpus/{name}.docs.jsonl.gz")
    return [each | {"text": each["text"] or each["title"]} for each in found if each["text"] or each["title"]]


def open_corpora(home, table=None, encoders="off"):
    settings = Settings(home=home, table=table, encoders=encoders)
    return Corpora(settings, open_stores(settings).durable, open_encoders(settings))


async def put(corpora, name, documents):
    await corpora.put(PutCorpusRequest(name=name, documents=documents), Deadline.after(600))


async def search(corpora, name, query):
    reply = await corpora.search(SearchRequest(query=query, corpus=name, max_results=10), Deadline.after(60))
    return [hit.document_id for hit in reply.hits]


class Fts5:
    """The peer: SQLite's full-text search, with its Porter stemmer and BM25."""

    def __init__(self, documents):
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE texts USING fts5(id UNINDEXED, title, text, tokenize=porter)")
        self._db.executemany("INSERT INTO texts VALUES (:id, :title, :text)", documents)

    def search(self, query):
        match = " OR ".join(f'"{word}"' for word in words(query) if word not in STOP_WORDS)
        found = self._db.execute("SELECT id FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT 10", [match])
        return [document_id for (document_id,) in found]


def ndcg(found, relevant):
    gain = sum(1 / math.log2(rank + 2) for rank, each in enumerate(found) if each in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


async def quality(data, home):
    corpora, by_words = open_corpora(home, encoders=None), open_corpora(home)
    for name in SETS:
        documents, scores = documents_of(data, name), defaultdict(list)
        await put(corpora, name, documents)
        peer = Fts5(documents)
        for topic in rows(data / f"corpus/{name}.jsonl.gz"):
            for field in ("query", "query_typo"):
                systems = {
                    "Scout": await search(corpora, name, topic[field]),
                    "Words": await search(by_words, name, topic[field]),
                    "FTS5": peer.search(topic[field]),
                }
                for system, found in systems.items():
                    scores[field, system].append((ndcg(found, topic["qrels"]), bool(topic["qrels"].keys() & found[:6])))
        for (field, system), pairs in scores.items():
            gain, recall = map(fmean, zip(*pairs, strict=True))
            print(f"{name:10} {field:11} {system:6} nDCG@10 {gain:.3f}  Recall@6 {recall:.3f}")


def large_corpus(data):
    """Real sentences dealt anew into 1,000-character documents, each with a few invented words, as names would be."""
    chance = random.Random(0)
    pools = [documents_of(data, name) for name in SETS]
    sentences = [[part for each in pool for part in each["text"].split(" . ")] for pool in pools]
    for number in range(CHUNKS):
        text = " ".join("".join(chance.choices("aeioubcdfghklmnprst", k=chance.randint(5, 11))) for _ in range(3))
        while len(text) < 900:
            text += ". " + chance.choice(sentences[number % 2])[:400]
        yield {"id": str(number), "title": chance.choice(pools[number % 2])["title"], "text": text}


async def speed(data, home):
    corpora, documents = open_corpora(home), list(large_corpus(data))
    started = time.process_time()
    await put(corpora, "large", documents)
    print(f"add {CHUNKS:,} chunks at once: {time.process_time() - started:.1f} s")
    costs = []
    for start in range(0, CHUNKS, 100):
        started = time.process_time()
        await put(corpora, "grown", documents[start : start + 100])
        costs.append(1000 * (time.process_time() - started))
    print(f"add them 100 at a time: median {median(costs):.0f} ms, longest {max(costs):.0f} ms")

    topics = [topic for name in SETS for topic in rows(data / f"corpus/{name}.jsonl.gz")[:100]]
    peer, times = Fts5(documents), defaultdict(list)
    await search(corpora, "grown", "warm")
    for topic in topics:
        for field in ("query", "query_typo"):
            started = time.process_time()
            await search(corpora, "grown", topic[field])
            between = time.process_time()
            peer.search(topic[field])
            times[field, "Scout"].append(1000 * (between - started))
            times[field, "FTS5"].append(1000 * (time.process_time() - between))
    for (field, system), taken in times.items():
        print(f"warm {field:11} {system:6} median {median(taken):.0f} ms, 95th {quantiles(taken, n=20)[-1]:.0f} ms")
    cold_start(home)


def cold_start(home):
    subprocess.run([sys.executable, "-c", COLD_START, home], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"new process to first reply: {used.ru_utime + used.ru_stime:.2f} s")


async def functions(data, home, layer):
    """The built layer under AWS's runtime emulator. Only the function's CPU is timed, since the table is moto's."""
    with stage.cloud() as (_, variables):
        os.environ.update(variables)
        documents, meter = list(large_corpus(data)), Meter()
        await put(open_corpora(home, variables["SCOUT_TABLE"]), "large", documents)
        print(f"stored: {meter.used['writes']:,} writes, {meter.used['bytes_written'] / 1e6:.1f} MB")
        meter.used.clear()
        await search(open_corpora(home, variables["SCOUT_TABLE"]), "large", "turbulnet boundary layer")
        print(f"first query: {meter.used['reads']} reads, {meter.used['read_units'] * 4096 / 1e6:.1f} MB")

        def adding(new):
            return "PUT", "/corpus/large", {"documents": new}

        calls = {
            "search": {
                "cold search": ("GET", "/search?corpus=large&query=turbulnet+boundary+layer", b""),
                "warm search": ("GET", "/search?corpus=large&query=supersonic+fluter+of+panels", b""),
            },
            "corpus": {
                "cold, add 3,000 chunks": adding([each | {"id": f"n{each['id']}"} for each in documents[:3000]]),
                "add 40,000 short records": adding([{"id": f"r{n}", "text": f"part {n}"} for n in range(40_000)]),
                "remove a document": ("DELETE", "/corpus/large?ids=0", b""),
            },
        }
        for folder, steps in calls.items():
            with emulated(f"functions/{folder}", variables, layer=layer) as function:
                before = 0
                for name, call in steps.items():
                    status = function.invoke(http_event(*call, {"x-api-key": stage.town.ADMIN_KEY})).get("statusCode")
                    pids = stage.descendants(function.process.pid)
                    used, before = stage.cpu_ms(pids) - before, stage.cpu_ms(pids)
                    print(f"{name}: {status}, {used:,.0f} ms, peak {stage.megabytes(pids, 'VmHWM'):.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("quality", "speed", "functions"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--layer", type=Path, default=LAYER)
    arguments = parser.parse_args()
    jobs = {"quality": quality, "speed": speed, "functions": partial(functions, layer=arguments.layer)}
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(jobs[arguments.job](arguments.data, folder))

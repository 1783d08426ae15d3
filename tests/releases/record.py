"""Records what a release promises: its interface, and data as it stores it.

Run once, on the release's commit: python -m tests.releases.record
"""

import base64
import gzip
import json
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from scout_shared import BlockingScout, __version__
from scout_shared.store import dynamo
from tests.releases.interface import facts
from tests.support import aws, town, valley
from tests.support.web import Web

FOLDER = Path(__file__).parent / __version__
YEAR_2100 = 4_102_444_800  # the clock while recording, so that cached values have not expired when they are tested

RULES = {"aliases": {"kiln": ["oven"]}, "protected_terms": ["Raku"]}
FIRST = [
    {"id": "clay", "title": "Clay", "text": "Wedge the clay before throwing.", "url": "https://example.org/clay"},
    {"id": "kiln", "text": "The kiln is fired on Mondays.", "type": "guide"},
    {"id": "desk", "text": "Ask at the desk.", "pinned": True},
    {"id": "old", "text": "The wheel room is closed."},
    {"id": "log", "text": "\n\n".join(f"## Firing {n}\n\nBatch b{n * 7919} reached {900 + n} °C." for n in range(300))},
]
SECOND = [
    {"id": "kiln", "text": "The kiln is fired on Fridays.", "type": "guide"},
    {"id": "glaze", "title": "釉薬", "text": "Dip each pot in céladon for three seconds."},
]


def use(scout):
    """Leaves corpora, a page, a search, a packet and a conversation in the store. Returns what opens them again."""
    scout.put_corpus("notes", FIRST, rules=RULES)
    scout.put_corpus("notes", SECOND)
    scout.remove_corpus("notes", ids=["old"])
    scout.put_corpus("valley", valley.DOCUMENTS)
    scout.put_corpus("gone", SECOND)
    scout.remove_corpus("gone")
    return {
        "corpora": {name: scout.show_corpus(name).body() for name in ("notes", "valley")},
        "packet_id": scout.research(town.QUESTION).packet_id,
        "conversation_id": scout.ask("How tall is Brede Tower?", corpus="valley").conversation_id,
    }


def record_stores():
    with Web() as web, tempfile.TemporaryDirectory() as home, aws.moto_server() as endpoint:
        os.environ |= town.settle(web, home) | {"AWS_ENDPOINT_URL": endpoint, "AWS_DEFAULT_REGION": "us-east-1"}
        os.environ |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
        model, table = valley.script(web, "Brede Tower is 34 metres tall [E1]."), aws.create_table(endpoint)
        # Small parts, so that a small file holds values that were split.
        with patch.object(time, "time", return_value=YEAR_2100), patch.object(dynamo, "PART_BYTES", 1000):
            with BlockingScout(**model) as scout:
                expected = {"sqlite": use(scout)}
            with BlockingScout(table=table, **model) as scout:
                expected["dynamodb"] = use(scout)
        for file in Path(home).glob("*.sqlite3"):
            save(file.name, file.read_bytes())
        items = aws.client("dynamodb", endpoint).scan(TableName=table)["Items"]
    save("items.json", json.dumps(items, default=lambda binary: base64.b64encode(binary).decode()).encode())
    save("expected.json", json.dumps(expected).encode())


def save(name, data):
    (FOLDER / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    FOLDER.mkdir()
    (FOLDER / "interface.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts())))
    record_stores()

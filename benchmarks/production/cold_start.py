"""CPU from process start to the first reply, under AWS's runtime emulator, as a ratio to a bare handler.

    python -m benchmarks.production.cold_start

The bare handler gets the packages as pip installs them, precompiled. Scout's functions get the built layer, read
their three secrets, count the call against its key, miss the cache, do the work over TLS and write the cache.
"""

import statistics
import subprocess
import tempfile
from pathlib import Path

import uv

from benchmarks.production import stage
from layers.build import runtime_python
from tests.support.emulator import emulated
from tests.support.gateway import http_event
from tests.support.template import ROOT

ROUNDS = 15

BARE = """
import boto3, httpx
from aws_lambda_powertools import Logger
from pydantic import BaseModel

logger, client = Logger(), boto3.client("dynamodb")

def handler(event, context):
    return {"statusCode": 200}
"""


def first_reply_ms(folder, variables, target, **options):
    with emulated(folder, variables, **options) as function:
        reply = function.invoke(http_event("GET", target, headers=stage.WITH_KEY))
        assert reply.get("statusCode") == 200, reply
        return stage.cpu_ms(stage.descendants(function.process.pid))


def main():
    with stage.cloud() as (_, variables), tempfile.TemporaryDirectory() as bare:
        Path(bare, "app.py").write_text(BARE)
        install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", runtime_python(), "--target", bare]
        subprocess.run([uv.find_uv_bin(), *install, "-r", ROOT / "layers/requirements.txt"], check=True)
        rounds = [
            {
                "bare": first_reply_ms(bare, variables, "/", layer=bare),
                "search": first_reply_ms("functions/search", variables, f"/search?query=who+built+clock+{turn}"),
                "read": first_reply_ms("functions/read", variables, f"/read?url=site1.example.org/{turn}"),
            }
            for turn in range(ROUNDS)
        ]
    for name in rounds[0]:
        ratio = statistics.median(each[name] / each["bare"] for each in rounds)
        best, best_bare = (min(each[which] for each in rounds) for which in (name, "bare"))
        print(f"{name:<8}median ratio {ratio:.2f}; best {best:.0f} ms, ratio {best / best_bare:.2f}")


if __name__ == "__main__":
    main()

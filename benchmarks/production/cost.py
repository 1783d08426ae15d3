"""Counts each operation's DynamoDB requests and units, and prices 1,000 calls.

    python -m benchmarks.production.cost

Requests and bytes are counted. The seconds that a function waits for the web are assumed, and listed below.
"""

import contextlib
import io
import math
import os
from collections import Counter

from benchmarks.production import stage
from scout_shared import aws_clients
from tests.support.gateway import Stack, http_event
from tests.support.template import function_for, resources, template

# Dollars, us-east-1, x86-64, no free tier.
PER_CALL = (0.20 + 1.00) / 1e6 + 0.50 / 1e6  # Lambda, the HTTP API, and about 1 KB of logs
PER_GB_SECOND = 0.0000166667
PER_WRITE_UNIT, PER_READ_UNIT = 0.625 / 1e6, 0.125 / 1e6
PER_BYTE_OUT = 0.09 / 1e9

# The name, the call, its assumed seconds, and whether another instance has made the same call before.
CALLS = [
    ("search", "/search?query=town+clock&intent=factual", 1.5, False),
    ("search, cached", "/search?query=town+bell&intent=factual", 0.05, True),
    ("read", "/read?url=site1.example.org/one", 1.5, False),
    ("read, cached", "/read?url=site1.example.org/two&view=highlights&query=bell", 0.05, True),
    ("research, 5 pages", "/research?query=who+winds+the+town+clock", 5.0, False),
    ("verify", "/verify?answer=The+bell+is+great.&evidence=The+bell+is+great.", 0.05, False),
    ("corpus search", "/search?query=bell&corpus=town", 0.05, False),
]


def item_bytes(item):
    return sum(len(name) + len(value) for name, typed in item.items() for value in typed.values())


class Meter:
    def __init__(self):
        self.used = Counter()
        aws_clients._session().register("provide-client-params.dynamodb", self._asked)
        aws_clients._session().register("after-call.dynamodb", self._answered)

    def _asked(self, params, model, **_):
        if model.name not in ("GetItem", "Query"):
            size = item_bytes(params.get("Item") or params["Key"])
            self.used.update(writes=1, write_units=math.ceil(size / 1024), bytes_written=size)

    def _answered(self, parsed, model, **_):
        if model.name in ("GetItem", "Query"):
            size = sum(map(item_bytes, parsed.get("Items", [parsed.get("Item", {})])))
            self.used.update(reads=1, read_units=max(1, math.ceil(size / 4096)))


def gigabytes(target):
    folder = function_for(target.partition("?")[0])
    function = next(each for each in resources("AWS::Serverless::Function").values() if each["CodeUri"] == folder)
    size = function.get("MemorySize", template()["Globals"]["Function"]["MemorySize"])
    return (size["Fn::If"][2] if isinstance(size, dict) else size) / 1024  # without OCR


def call(stack, target, method=None, body=b"", key=stage.KEY):
    method = method or ("POST" if target.startswith("/verify") else "GET")
    with contextlib.redirect_stdout(io.StringIO()):
        reply = stack.invoke(http_event(method, target, body, {"x-api-key": key}))
    assert reply["statusCode"] == 200, reply
    return len(reply["body"])


def main():
    with stage.cloud() as (_, variables):
        os.environ |= variables | {"POWERTOOLS_LOG_LEVEL": "ERROR", "SCOUT_CACHE_HTML": "true"}
        meter, stack, other = Meter(), Stack(), Stack()
        documents = [{"id": str(n), "text": stage.prose(n, 150)} for n in range(100)]
        call(stack, "/corpus/town", "PUT", {"documents": documents}, stage.town.ADMIN_KEY)
        call(stack, "/search?query=clock&corpus=town")
        print("| Call | Reads (units) | Writes (units) | Bytes written | Assumed seconds | $ per 1,000 |")
        print("|---|---|---|---|---|---|")
        for name, target, seconds, was_made in CALLS:
            if was_made:
                call(other, target)
            meter.used.clear()
            reply_bytes, used = call(stack, target), meter.used
            dollars = PER_CALL + seconds * gigabytes(target) * PER_GB_SECOND + reply_bytes * PER_BYTE_OUT
            dollars += used["read_units"] * PER_READ_UNIT + used["write_units"] * PER_WRITE_UNIT
            counts = f"{used['reads']} ({used['read_units']}) | {used['writes']} ({used['write_units']})"
            print(f"| {name} | {counts} | {used['bytes_written']:,} | {seconds} | {1000 * dollars:.3f} |")


if __name__ == "__main__":
    main()

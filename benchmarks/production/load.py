"""50 clients make 10,000 mixed calls to `scout serve`, all on loopback.

    python -m benchmarks.production.load [--calls N] [--faults]

With --faults, a third of upstream calls hang, reset or return garbage. Exits 1 on a 500, a call that outlives its
deadline, or memory or descriptors that are still growing in the second half.
"""

import argparse
import http.client
import json
import random
import statistics
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.production import stage
from tests.support.processes import served
from tests.support.web import RESET, Page

CLIENTS = 50
MOST_SECONDS = 28

_connection = threading.local()


def mixed_call(number):
    """The kind of call, its path and its body. Most reads are of 300 popular pages."""
    dice = random.Random(number)
    url = f"site{dice.randrange(10)}.example.org/{dice.randrange(30)}"
    search = {"query": f"town clock {dice.randrange(40)}"}
    tool = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "scout_search", "arguments": search}}
    calls = [
        (25, "search", "/search", search),
        (25, "read", "/read", {"url": url}),
        (20, "highlights", "/read", {"url": url, "view": "highlights", "query": "who winds the bell"}),
        (12, "new page", "/read", {"url": f"{url}/{number}"}),
        (2, "research", "/research", {"query": search["query"], "max_pages": 2}),
        (5, "verify", "/verify", {"answer": stage.prose(number, 32), "evidence": stage.prose(number, 300)}),
        (6, "mcp", "/mcp", tool),
        (5, "bad", "/search", {"query": ""}),
        (0.03, "huge page", "/read", {"url": f"huge.example.org/{number}"}),
    ]
    return dice.choices(calls, [weight for weight, *_ in calls])[0][1:]


def send(server, number):
    kind, path, body = mixed_call(number)
    if not hasattr(_connection, "open"):
        _connection.open = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    started = time.perf_counter()
    try:
        _connection.open.request("POST", path, json.dumps(body))
        reply = _connection.open.getresponse()
    except ConnectionError:  # the server closes a connection that has been idle for 5 s
        _connection.open.close()
        _connection.open.request("POST", path, json.dumps(body))
        reply = _connection.open.getresponse()
    reply.read()
    return kind, reply.status, time.perf_counter() - started


def break_a_third(web):
    dice, healthy = random.Random(1), web.page_for

    def page_for(visit):
        fault = dice.randrange(9)
        return (
            web.hang(visit)
            if fault == 0
            else RESET
            if fault == 1
            else Page(dice.randbytes(900))
            if fault == 2
            else healthy(visit)
        )

    web.page_for = page_for


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--faults", action="store_true")
    arguments = parser.parse_args()
    statuses, seconds, samples = Counter(), defaultdict(list), []
    with stage.laptop() as (web, variables), served(variables) as server, ThreadPoolExecutor(CLIENTS) as clients:
        web["huge.example.org"] = stage.page("huge", paragraphs=6000)
        if arguments.faults:
            break_a_third(web)
        pid, started = server.process.pid, time.perf_counter()
        for done, (kind, status, taken) in enumerate(clients.map(lambda n: send(server, n), range(arguments.calls)), 1):
            statuses[status] += 1
            seconds[kind].append(taken)
            if done % (arguments.calls // 10) == 0:
                samples.append((round(stage.megabytes([pid])), len([*Path(f"/proc/{pid}/fd").iterdir()])))
        print(f"{arguments.calls / (time.perf_counter() - started):.0f} calls a second; statuses {dict(statuses)}")
        traces = server.log_file.read_text().partition("Traceback")[2]
    for kind, taken in sorted(seconds.items()):
        print(f"{kind:<12}{len(taken):6} calls, median {statistics.median(taken):6.3f} s, longest {max(taken):5.1f} s")
    print("MB and descriptors at each tenth:", samples, traces[:3000])
    (memory, descriptors), (last_memory, last_descriptors) = samples[4], samples[-1]
    grew = last_memory > 1.15 * memory or last_descriptors > descriptors + CLIENTS
    sys.exit(bool(statuses[500] or traces or grew or max(map(max, seconds.values())) > MOST_SECONDS))


if __name__ == "__main__":
    main()

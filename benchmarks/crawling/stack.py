"""Crawls a saved site into a corpus as a stack would, against moto.

    python -m benchmarks.crawling.stack DATA emulator    # the built layer, two workers, messages delivered twice
    python -m benchmarks.crawling.stack DATA cost        # counts requests, and prices 1,000 pages

The seconds that a worker waits for the site are assumed, and listed below.
"""

import contextlib
import io
import json
import os
import sys
import threading
import time
from collections import Counter

from benchmarks.crawling.saved_site import answer_from, saved_pages
from benchmarks.production import cost, stage
from tests.support.aws import CrawlQueues
from tests.support.crawl_stack import crawl_on_lambda
from tests.support.gateway import Stack
from tests.support.template import resources

URL = "https://manual.example.org/docs/"
SITE_SECONDS = 0.3  # for one answer
OPEN_REQUESTS = 6
CRAWLS = [("Pages only", {}), ("Into a corpus", {"corpus": "manual"}), ("Again, unchanged", {"corpus": "manual"})]


def emulator(web, variables):
    fields = {"url": URL, "max_pages": 2000, "corpus": "manual"}
    run = crawl_on_lambda(variables, variables["AWS_ENDPOINT_URL"], fields, timeout=40)
    repeats = sum(count - 1 for count in Counter(visit.url for visit in web.visits_to("/docs/")).values())
    print(*(f"{name}: {run.reply[name]}" for name in ("status", "counts", "changes")), sep="\n")
    print(f"{run.turns} turns, {run.deliveries} deliveries, {repeats} pages fetched twice, {run.dead_letters} dead")


def priced(web, variables):
    queues = CrawlQueues(variables["AWS_ENDPOINT_URL"], 360)
    os.environ |= variables | {"SCOUT_CRAWL_QUEUE": queues.url, "POWERTOOLS_LOG_LEVEL": "ERROR"}
    meter, stack, key = cost.Meter(), Stack(), {"x-api-key": stage.town.ADMIN_KEY}
    gigabytes = resources("AWS::Serverless::Function")["WorkerFunction"]["MemorySize"] / 1024
    print("| For 1,000 pages | Read units | Write units | CPU seconds | Billed seconds | $ |\n" + "|---" * 6 + "|")
    for name, fields in CRAWLS:
        meter.used.clear()
        before = own_cpu()
        with contextlib.redirect_stdout(io.StringIO()):
            job = stack.send("POST", "/crawl", {"url": URL, "max_pages": 2000} | fields, key)[1]
            while record := queues.receive():
                assert stack.invoke({"Records": [record]}, 300) == {"batchItemFailures": []}
                queues.acknowledge(record)
            reply = stack.send("GET", f"/crawl/{job['id']}?limit=0", headers=key)[1]
        assert reply["status"] in ("done", "partial"), json.dumps(reply)
        scale = 1000 / reply["counts"]["read"]
        reads, writes, cpu = (
            scale * each for each in (meter.used["read_units"], meter.used["write_units"], own_cpu() - before)
        )
        seconds = cpu + 1000 * SITE_SECONDS / OPEN_REQUESTS  # as if they never overlapped
        dollars = seconds * gigabytes * cost.PER_GB_SECOND + reads * cost.PER_READ_UNIT + writes * cost.PER_WRITE_UNIT
        print(f"| {name} | {reads:,.0f} | {writes:,.0f} | {cpu:.0f} | {seconds:.0f} | {dollars:.4f} |", flush=True)


def own_cpu():
    """Without moto's. The site's own threads are counted, which errs on the high side."""
    servers = [each for each in threading.enumerate() if "serve_forever" in each.name]
    return time.process_time() - sum(time.clock_gettime(time.pthread_getcpuclockid(each.ident)) for each in servers)


def main():
    data, mode = sys.argv[1:]
    with stage.cloud() as (web, variables):
        web["manual.example.org/docs/"] = answer_from(saved_pages(data))
        {"emulator": emulator, "cost": priced}[mode](web, variables)


if __name__ == "__main__":
    main()

"""Compares Scout with its peers on quality and CPU time: `python -m benchmarks.reading.compare DATA`.

The shipped model was trained on wcxb and snippets, so Scout's quality on those comes from `cross_validate` instead.
"""

import argparse
import gc
import json
import time
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, quantiles

from benchmarks.reading.code_blocks import kept_share
from benchmarks.reading.metrics import quality
from benchmarks.reading.pages import Page, load
from benchmarks.reading.readers import PEERS, scout

TRAINED_ON = ("wcxb", "snippets")
WARM_UP_PAGES = 20


def compare(pages: list[Page]) -> dict[str, dict[str, float]]:
    """The readers take turns on each page, so that a busy machine slows them all alike."""
    readers = {"scout": scout} | {name: peer for name, peer in PEERS.items() if find_spec(name.replace("-", "_"))}
    if missing := PEERS.keys() - readers.keys():
        raise SystemExit(f"Not installed: {', '.join(sorted(missing))}. See benchmarks/requirements.txt.")
    for reader in readers.values():
        for page in pages[:: len(pages) // WARM_UP_PAGES + 1]:  # these pay for imports, some of which few pages need
            reader(page)()
    gc.freeze()  # or the reader that sets off a full collection pays for walking all the others' modules
    readings, times = defaultdict(list), defaultdict(list)
    for page in pages:
        for name, reader in readers.items():
            work = reader(page)
            start = time.process_time()
            markdown = work()
            times[name].append(1000 * (time.process_time() - start))
            if name != "scout" or page.dataset not in TRAINED_ON:
                readings[name].append((page, markdown))
    return {name: _quality(readings[name]) | _speed(times[name]) for name in readers}


def _quality(readings: list[tuple[Page, str]]) -> dict[str, float]:
    has_code = any(page.kind == "documentation" for page, _ in readings)
    return quality(readings) | ({"code blocks": kept_share(readings)} if has_code else {})


def _speed(times: list[float]) -> dict[str, float]:
    return {"cpu ms": round(fmean(times), 1), "cpu ms p95": round(quantiles(times, n=20)[-1], 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read only every Nth page")
    arguments = parser.parse_args()
    print(json.dumps(compare(load(arguments.data)[:: arguments.every]), indent=2))


if __name__ == "__main__":
    main()

"""Pages a second and peak memory of `scout crawl`, beside Scrapy with trafilatura on the same loopback site.

    python -m benchmarks.crawling.speed DATA [--peer-python PYTHON] [--copies 10]

Each keeps six requests open and saves every page's Markdown. Start-up is counted.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.crawling.saved_site import served_site
from benchmarks.production import stage
from tests.support.processes import SCOUT


def measure(name, command, variables, count_pages):
    """Memory is the most that the process and its children held together."""
    started, peak = time.monotonic(), 0
    process = subprocess.Popen(
        command, env=os.environ | variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with contextlib.suppress(OSError):
            peak = max(peak, stage.megabytes([process.pid, *stage.descendants(process.pid)]))
        time.sleep(0.1)
    assert ended[1] == 0, f"{name} failed"
    seconds, cpu, pages = time.monotonic() - started, ended[2].ru_utime + ended[2].ru_stime, count_pages()
    row = [name, f"{pages:,}", f"{pages / seconds:.0f}", f"{pages / cpu:.0f}", f"{cpu / seconds:.2f}", f"{peak:.0f}"]
    print(f"| {' | '.join(row)} |", flush=True)


def scout(url):
    with tempfile.TemporaryDirectory() as home:
        origin = url.removesuffix("/docs/")
        variables = {"SCOUT_HOME": home, "SCOUT_ALLOW_ORIGINS": origin, "SCOUT_BROWSER": "off"}
        command = [SCOUT, "crawl", url, "--max-pages", "50000", "--out", f"{home}/out"]
        measure("Scout", command, variables, lambda: sum(1 for _ in Path(home).rglob("*.md")))


def scrapy(url, python):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "pages.jsonl")
        command = [python, "-P", str(Path(__file__).with_name("scrapy_peer.py")), url, str(out)]
        measure("Scrapy and trafilatura", command, {"no_proxy": "*"}, lambda: len(out.read_bytes().splitlines()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--copies", type=int, default=10, help="of the site, for the run that shows memory")
    arguments = parser.parse_args()
    print("| | Pages | A second | A second of CPU | Cores used | Peak MB |\n|---|---|---|---|---|---|")
    with served_site(arguments.data) as url:
        scout(url)
        scrapy(url, arguments.peer_python)
    if arguments.copies > 1:
        with served_site(arguments.data, arguments.copies) as url:
            scout(url)


if __name__ == "__main__":
    main()

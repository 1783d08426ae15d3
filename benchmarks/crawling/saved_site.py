"""A saved site on loopback, served by a process of its own so that its CPU is not counted."""

import contextlib
import gzip
import json
import multiprocessing
import re
from pathlib import Path

from tests.support.web import Page, Web


def saved_pages(data):
    index = next(Path(data).glob("sites/*.pages.jsonl.gz"))
    return {row["path"]: row["html"] for row in map(json.loads, gzip.decompress(index.read_bytes()).splitlines())}


def answer_from(pages, copies=1):
    """/docs/ links to each copy's front page. A copy's titles are its own, or its pages would be left out as copies."""

    def answer(visit):
        path = visit.url.split("/docs/", 1)[1]
        if not path:
            links = "".join(f'<li><a href="{copy}/index.html">Edition {copy}</a></li>' for copy in range(copies))
            return Page(f"<title>Editions</title><ul>{links}</ul>")
        copy, _, name = path.partition("/")
        if name not in pages:
            return Page("No such page", status=404)
        if visit.headers.get("if-none-match"):
            return Page(status=304)
        return Page(re.sub(r"</(title|h1|h2)>", rf" {copy}</\1>", pages[name], count=2), headers={"ETag": '"1"'})

    return answer


def _serve(data, copies, pipe):
    with Web() as web:
        pipe.send(web.direct("/docs/", answer_from(saved_pages(data), copies)))
        pipe.recv()


@contextlib.contextmanager
def served_site(data, copies=1):
    """Yields the URL to start from."""
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=_serve, args=(data, copies, theirs))
    server.start()
    try:
        yield ours.recv()
    finally:
        ours.send(None)
        server.join()

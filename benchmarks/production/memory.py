"""Each function's peak memory at its input limits, children included, under AWS's runtime emulator.

python -m benchmarks.production.memory
"""

import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.production import stage
from tests.support import office_files, pdf_files, scans
from tests.support.emulator import LAYER, OCR_LAYER, emulated
from tests.support.gateway import http_event, sample_event
from tests.support.town import ADMIN_KEY
from tests.support.web import Page


def post(path, body, method="POST"):
    return http_event(method, path, body, {"x-api-key": ADMIN_KEY})


def largest_inputs(web):
    row = "<tr>" + '<td class="cell"><a href="/a">north</a> 12.5</td>' * 8 + "</tr>"
    web["big.example.org/prose"] = stage.page("big", paragraphs=7000)
    web["big.example.org/markup"] = Page(f"<h1>Table</h1><table>{row * (9_900_000 // len(row))}</table>")
    web["big.example.org/json"] = Page(json.dumps([{"n": n, "v": [n]} for n in range(340_000)]), "application/json")
    lines = [stage.prose(n, 14) for n in range(50)]
    book = pdf_files.writer(*(pdf_files.column([f"{n} {line}" for line in lines]) for n in range(600)))
    book.add_attachment("padding", bytes(22_000_000))
    web["big.example.org/pdf"] = Page(pdf_files.saved(book), "application/pdf")
    cells = office_files.rows(*([f"{n} {column}" for column in range(10)] for n in range(25_000)))
    web["big.example.org/workbook"] = Page(office_files.xlsx({"Big": cells}), None)
    sheet = scans.picture(pdf_files.column(lines), dpi=400, box=(0, 0, 612, 792)).convert("RGB")
    web["big.example.org/scan"] = Page(scans.saved_as("PDF", *[sheet] * 12, resolution=400), "application/pdf")
    web["big.example.org/picture"] = Page(
        scans.saved_as("PNG", sheet.resize((7000, 9100)).convert("RGBA")), "image/png"
    )
    return [f"big.example.org/{name}" for name in ("prose", "markup", "json", "pdf", "workbook", "scan", "picture")]


def corpus_batches():
    for batch in range(25):
        documents = [{"id": f"{batch}-{n}", "text": stage.prose(f"{batch}-{n}", 120)} for n in range(2000)]
        yield post("/corpus/big", {"documents": documents}, "PUT")


def measured(function, events):
    """Samples the sum, since the parser and OCR do not peak at the same moment."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        statuses = thread.submit(lambda: {function.invoke(event).get("statusCode") for event in events})
        while not statuses.done():
            with contextlib.suppress(OSError):  # a child has just ended
                peak = max(peak, stage.megabytes(stage.descendants(function.process.pid)))
            time.sleep(0.01)
    return statuses.result(), peak


def main():
    with stage.cloud() as (web, variables):
        urls = largest_inputs(web)
        evidence = stage.prose("evidence", 175_000)[:1_000_000]
        work = {
            "front": [sample_event(name) for name in ("status", "openapi", "console")],
            "probe": [sample_event("schedule")],
            "read": [post("/read", {"url": url, "view": "highlights", "query": "keeper bell"}) for url in urls],
            "corpus": corpus_batches(),
            "search": [
                post("/search", {"query": "town clock", "alternatives": ["a bell", "a keeper", "a tower", "a square"]}),
                post("/search", {"query": "keeper bel", "corpus": "big"}),
            ],
            "research": [
                post("/research", {"query": "keeper bell", "corpus": "big"}),
                post("/research", {"query": "keeper bell", "urls": urls, "fresh": True}),
                post("/verify", {"claims": [stage.prose(n, 16) for n in range(100)], "evidence": [evidence]}),
                post("/tavily/extract", {"urls": [f"{url}?{n}" for n in range(3) for url in urls][:20]}),
            ],
        }
        for name, events in work.items():
            with emulated(f"functions/{name}", variables, layer=f"{LAYER}:{OCR_LAYER}") as function:
                statuses, peak = measured(function, events)
            print(f"{name:<10}{peak:6.0f} MB  statuses {statuses}", flush=True)


if __name__ == "__main__":
    main()

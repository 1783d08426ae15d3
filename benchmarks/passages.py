"""On a manual: how often the answer comes back, how often weak_match fires, and the CPU that the encoders add.

python -m benchmarks.passages DATA/sites/postgres.pages.jsonl.gz DATA/sites/postgres.jsonl.gz
python -m benchmarks.passages PYTHON_DOCS benchmarks/python_questions.jsonl

PYTHON_DOCS is the folder of Python 3.11's manual as HTML. Its questions are model-labelled, and their answers quote
that manual (PSF licence). They are held out: do not choose a weight by them.
"""

import argparse
import asyncio
import gzip
import json
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, quantiles

from scout_shared import extract
from scout_shared.corpus.corpora import Corpora
from scout_shared.deadline import Deadline
from scout_shared.encoders.choose import open_encoders
from scout_shared.ranking.cascade import Reranker
from scout_shared.ranking.highlights import find_highlights
from scout_shared.schemas.corpus import PutCorpusRequest
from scout_shared.schemas.search import SearchFilters, SearchRequest
from scout_shared.settings import Settings
from scout_shared.store.stores import open_stores
from scout_shared.text.markup import without_targets
from scout_shared.text.paging import CHARS_PER_TOKEN

PAGE_TOKENS, SITE_TOKENS = 256, 500
PYTHON_PARTS = ("library", "howto", "tutorial", "reference", "faq", "using")


def rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_site(path):
    if path.is_dir():
        files = sorted(file for part in PYTHON_PARTS for file in path.glob(f"{part}/*.html"))
        sources = {file.relative_to(path).as_posix(): file.read_bytes() for file in files}
    else:
        sources = {page["path"]: page["html"].encode() for page in rows(path)}
    kind = "text/html; charset=utf-8"
    return {name: extract(html, f"https://manual.example.org/{name}", kind) for name, html in sources.items()}


def letters(markdown):
    return re.sub(r"[\W_]+", "", without_targets(markdown).lower())


def holds_answer(question, texts):
    found = "".join(map(letters, texts))
    return any(letters(answer["text"]) in found for answer in question["answers"])


def is_weak(found):
    return any(notice.code in ("weak_match", "no_match") for notice in found.warnings)


async def other_pages(corpora, pages, question):
    """The pages without a labelled answer, those whose words are most like the question first."""
    request = SearchRequest(query=question["query"], corpus="manual", max_results=20, rerank=False)
    found = (pages[hit.document_id] for hit in (await corpora.search(request, Deadline.after(60))).hits)
    return [page for page in found if not holds_answer(question, [page.markdown])]


async def measure(settings, pages, questions):
    encoders, shares, milliseconds = open_encoders(settings), defaultdict(list), defaultdict(list)
    await encoders.warm(Deadline.after(60))
    corpora = Corpora(settings, open_stores(settings).durable, encoders)

    def from_page(page, query):
        return find_highlights([page], [query], PAGE_TOKENS * CHARS_PER_TOKEN, Reranker(encoders, Deadline.after(60)))

    def from_site(query):
        filters = SearchFilters(corpus="manual")
        return corpora.passages([query], filters, SITE_TOKENS * CHARS_PER_TOKEN, Deadline.after(60))

    for question in questions:
        query = question["query"]
        calls = {"page": from_page(pages[question["answers"][0]["page"]], query), "site": from_site(query)}
        for name, call in calls.items():
            started = time.process_time()
            found = await call
            milliseconds[name].append(1000 * (time.process_time() - started))
            is_answered = holds_answer(question, [passage.text for passage in found.passages])
            shares[f"Answer from the {name}"].append(is_answered)
            shares[f"Answer from the {name}, {question['style']}"].append(is_answered)
            shares[f"weak_match, answer {'returned' if is_answered else 'missed'}"].append(is_weak(found))
        others = await other_pages(corpora, pages, question)
        for name, chosen in (("nearest", others[:1]), ("tenth nearest", others[9:10])):
            shares[f"weak_match, {name} page without it"] += [is_weak(await from_page(each, query)) for each in chosen]

    figures = {name: f"{fmean(values):.3f} of {len(values)}" for name, values in shares.items() if values}
    for name, taken in milliseconds.items():
        figures[f"CPU ms, {name}: mean and 95th percentile"] = f"{fmean(taken):.0f}, {quantiles(taken, n=20)[-1]:.0f}"
    return figures


async def main(pages, questions, home):
    settings = Settings(home=home)
    documents = [{"id": name, "title": page.title, "text": page.markdown} for name, page in pages.items()]
    corpora = Corpora(settings, open_stores(settings).durable, open_encoders(settings))
    await corpora.put(PutCorpusRequest(name="manual", documents=documents), Deadline.after(600))
    by_words = await measure(Settings(home=home, encoders="off"), pages, questions)
    reranked = await measure(settings, pages, questions)
    print("| | Words alone | With encoders |\n|---|---|---|")
    for name in sorted(reranked):
        print(f"| {name} | {by_words.get(name, '')} | {reranked[name]} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("questions", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(read_site(arguments.pages), rows(arguments.questions), folder))

"""Translates a question's key terms through the links between English Wikipedia's articles and their counterparts."""

import re
from collections.abc import Iterator
from typing import Any

from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.evidence.variants import key_runs
from scout_shared.net.fetch import Fetcher
from scout_shared.net.messages import Request
from scout_shared.text.markup import one_line

API = "https://en.wikipedia.org/w/api.php"
SECONDS = 3.0
MAX_TITLES = 50  # the API's limit
MAX_TITLE_WORDS = 3

_NO_TITLE = re.compile(r"[#<>\[\]|{}:]|^[\d\W]*$")
_QUALIFIER = re.compile(r" \([^()]*\)$")  # as in "Merkur (Planet)"
_WIKI_OF = {"nb": "no"}


async def translate(question: str, language: str, fetcher: Fetcher, deadline: Deadline) -> tuple[str | None, Attempt]:
    """The key terms, each in `language` if an article gives it; None if none does. Never raises."""
    watch = Stopwatch("wikipedia_langlinks")
    runs = [[word.strip('"') for word in run] for run in key_runs(question)]
    titles = list(dict.fromkeys(_titles(runs)))[:MAX_TITLES]
    if not titles:
        return None, watch.stop("skipped", "the question has no term to look up")
    code = language.partition("-")[0]
    params = {"action": "query", "prop": "langlinks", "lllimit": "max", "redirects": "1", "format": "json"}
    request = Request(API, params=params | {"lllang": _WIKI_OF.get(code, code), "titles": "|".join(titles)})
    try:
        response = await fetcher.fetch(request, deadline.within(SECONDS))
        if response.status != 200:
            return None, watch.stop("throttled" if response.status == 429 else "error", f"HTTP {response.status}")
        names = _names(response.json()["query"])
    except ScoutError as error:
        return None, watch.stop("timeout" if error.code == "timeout" else "error", error.message)
    except (ValueError, LookupError, TypeError, AttributeError):
        return None, watch.stop("error", "the reply was not the API's")
    translated = [term for run in runs for term in _translated(run, names)]
    if translated == [word for run in runs for word in run]:
        return None, watch.stop("empty", f"no key term has another name in {code}")
    return " ".join(translated), watch.stop("ok")


def _titles(runs: list[list[str]]) -> Iterator[str]:
    for size in range(1, MAX_TITLE_WORDS + 1):
        for run in runs:
            for start in range(len(run) - size + 1):
                if not _NO_TITLE.search(title := " ".join(run[start : start + size])):
                    yield title


def _names(query: Any) -> dict[str, str]:
    """The foreign name of each title that was asked about, in lower case."""
    names = {
        page["title"]: one_line(_QUALIFIER.sub("", page["langlinks"][0]["*"]), 100)
        for page in query["pages"].values()
        if page.get("langlinks")
    }
    for step in (*query.get("redirects", ()), *query.get("normalized", ())):
        # A redirect to one section of an article names a broader thing.
        if step["to"] in names and "tofragment" not in step:
            names[step["from"]] = names[step["to"]]
    return {title.lower(): name for title, name in names.items()}


def _translated(run: list[str], names: dict[str, str]) -> Iterator[str]:
    """The longest title wins: "black hole" is not a colour and a gap."""
    while run:
        size = next((size for size in range(len(run), 1, -1) if " ".join(run[:size]).lower() in names), 1)
        term = " ".join(run[:size])
        yield names.get(term.lower(), term)
        run = run[size:]

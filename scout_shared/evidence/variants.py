"""Query expansion: other wordings of a question, closer to those of a page that answers it."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.net.messages import FetchRequest
from scout_shared.text.markup import one_line
from scout_shared.text.words import STOP_WORDS, fold, word_set, words

MIN_VARIANTS = 4
MAX_VARIANTS = 5  # a search takes a query and four alternatives
MAX_CHARS = 500
MAX_PHRASE_WORDS = 3

# Added to the key terms of a question that has too few wordings. The second three mean the same in most languages.
_ENGLISH_SUFFIXES = ("explained", "overview", "guide")
_NEUTRAL_SUFFIXES = ("wiki", "FAQ", "info")

_TOKEN = re.compile(r'-?"[^"]+"|\S+')
_OPERATOR = re.compile(r'[":]|^-|^OR$')
_PUNCTUATION = "?!.,;:()¿¡？。"
_ASKING = STOP_WORDS | {"many", "much", "please", "tell", "explain", "what's", "who's", "what’s", "who’s"}
# A question that opens with one of these is not English, so `_FOREIGN_ASKING` gives its stop words.
_FOREIGN_OPENERS = word_set(
    """wie wer wo wann warum welche welcher welches que quel quelle qui quand pourquoi combien quien cual como cuando
    donde cuanto cuantos qual quem quando onde quanto chi cosa perche"""
)
_FOREIGN_ASKING = _FOREIGN_OPENERS | word_set(
    """der die das den dem des ein eine ist sind wird wurde hat und von im in zu man le la les un une de du est sont a
    et en el los las es son del y se o os as do da e il lo di della"""
)
_WH = "(?:what|which|who|where|when|why|how)"
_BE = "(is|are|was|were)"
_PARTICIPLE = r"(\w+ed|born|built|made|found|written|held|sold|known|won)"
# A question's form, and the same words in the order of a statement.
_REWRITES = (
    (r"how (?:do|can|should) (?:i|you|we) (.+)", r"how to \1"),
    (r"how (?:many|much) (.+?) (?:do|does|did) (.+)", r"\2 \1"),
    (rf"how (?:many|much) (.+?) {_BE} (.+)", r"\1 \2 \3"),
    (r"why (?:do|does|did|is|are|was|were) (.+)", r"\1 because"),
    (rf"{_WH} {_BE} (.+) {_PARTICIPLE}", r"\2 \1 \3"),
    (rf"how (\w+) {_BE} (.+)", r"\3 \2 \1"),
    (rf"{_WH} {_BE} (.+)", r"\2 \1"),
    (rf"(?:{_WH} (?:\w+ )?)?(?:do|does|did|can|is|are|was|were) (.+)", r"\1"),
    (rf"who {_PARTICIPLE} (.+)", r"\2 was \1 by"),
    (r"(?:what|which|who) (.+)", r"\1"),
)
_STATEMENTS = [(re.compile(question, re.IGNORECASE), statement) for question, statement in _REWRITES]
_ALIASES = {
    "ai": "artificial intelligence",
    "aws": "Amazon Web Services",
    "co2": "carbon dioxide",
    "db": "database",
    "eu": "European Union",
    "ev": "electric vehicle",
    "gcp": "Google Cloud",
    "gdp": "gross domestic product",
    "js": "JavaScript",
    "k8s": "Kubernetes",
    "llm": "large language model",
    "ml": "machine learning",
    "nyc": "New York City",
    "postgres": "PostgreSQL",
    "regex": "regular expression",
    "uk": "United Kingdom",
    "un": "United Nations",
    "usa": "United States",
    "vm": "virtual machine",
    "ww1": "World War I",
    "ww2": "World War II",
}
_OTHER_NAME = _ALIASES | {name.lower(): alias for alias, name in _ALIASES.items()}
_NAME = re.compile(rf"(?<!\S)(?:{'|'.join(sorted(_OTHER_NAME, key=len, reverse=True))})(?!\S)", re.I | re.ASCII)

# Translation through Wikipedia's language links.
WIKIPEDIA_API = "https://en.wikipedia.org/w/api.php"
TRANSLATION_SECONDS = 3.0
MAX_TITLES = 50  # the API's limit
MAX_TITLE_WORDS = 3

_NO_TITLE = re.compile(r"[#<>\[\]|{}:]|^[\d\W]*$")
_QUALIFIER = re.compile(r" \([^()]*\)$")  # as in "Merkur (Planet)"
_WIKI_OF = {"nb": "no"}


def variants(question: str, translated: str | None = None, *, english: bool = True) -> list[str]:
    """The question, then its translated terms, key terms, aliases, longest phrase and statement, where they differ."""
    runs, english = key_runs(question), english and not _is_foreign(question)
    keys = " ".join(word for run in runs for word in run)
    if fold(keys) in ("", "no", "not"):  # a saying or a title made of stop words, such as "to be or not to be"
        keys = '"' + question.replace('"', "").strip(_PUNCTUATION) + '"'
    wordings = [
        question,
        translated or "",
        keys,
        _aliased(keys) if english else "",
        _phrase(runs),
        _statement(question),
    ]
    suffixes = _ENGLISH_SUFFIXES if english and question.isascii() else _NEUTRAL_SUFFIXES
    found = _distinct(wordings)[:MAX_VARIANTS]
    return _distinct(found + [f"{keys} {suffix}" for suffix in suffixes])[: max(MIN_VARIANTS, len(found))]


def key_runs(question: str) -> list[list[str]]:
    """The runs of words between the question's stop words, as they were typed. A quotation is one word."""
    tokens = [token.rstrip(_PUNCTUATION).lstrip("(¿¡") for token in _TOKEN.findall(question)]
    asking = _FOREIGN_ASKING if _is_foreign(question) else _ASKING
    return [list(run) for is_key, run in groupby(tokens, key=lambda token: _is_key(token, asking)) if is_key]


def _is_foreign(question: str) -> bool:
    return not _FOREIGN_OPENERS.isdisjoint(words(question)[:1])


def _is_key(token: str, asking: frozenset[str]) -> bool:
    is_acronym = len(token) > 1 and token.isupper()  # WHO, IT
    return bool(token) and (is_acronym or fold(token) not in asking)


def _aliased(keys: str) -> str:
    return _NAME.sub(lambda name: _OTHER_NAME[name[0].lower()], keys)


def _phrase(runs: list[list[str]]) -> str:
    """The key terms, with the longest name in quotation marks, or else the longest run of plain words."""
    names = [
        list(name) for run in runs for is_name, name in groupby(run, key=lambda word: word[0].isupper()) if is_name
    ]
    keys = " ".join(word for run in runs for word in run)
    for candidates in (names, [run[-MAX_PHRASE_WORDS:] for run in runs]):
        phrases = [" ".join(run) for run in candidates if len(run) > 1 and not any(map(_OPERATOR.search, run))]
        if phrase := max(phrases, key=len, default=None):
            return f" {keys} ".replace(f" {phrase} ", f' "{phrase}" ', 1).strip()
    return ""


def _statement(question: str) -> str:
    """The words that an answer would use, in their order."""
    for pattern, statement in _STATEMENTS:
        if match := pattern.fullmatch(question.rstrip("?. ")):
            return match.expand(statement)
    return ""


def _distinct(wordings: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for wording in wordings:
        if 0 < len(wording) <= MAX_CHARS:
            first.setdefault(fold(wording).strip(_PUNCTUATION), wording)
    return list(first.values())


async def translate(question: str, language: str, fetcher: Fetcher, deadline: Deadline) -> tuple[str | None, Attempt]:
    """The key terms, each in `language` if Wikipedia links its article to one; None if it links none. Never raises."""
    watch = Stopwatch("wikipedia_langlinks")
    runs = [[word.strip('"') for word in run] for run in key_runs(question)]
    titles = list(dict.fromkeys(_titles(runs)))[:MAX_TITLES]
    if not titles:
        return None, watch.stop("skipped", "the question has no term to look up")
    code = language.partition("-")[0]
    params = {"action": "query", "prop": "langlinks", "lllimit": "max", "redirects": "1", "format": "json"}
    request = FetchRequest(
        WIKIPEDIA_API, params=params | {"lllang": _WIKI_OF.get(code, code), "titles": "|".join(titles)}
    )
    try:
        response = await fetcher.fetch(request, deadline.within(TRANSLATION_SECONDS))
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
    """The longest title wins, so that "black hole" is translated as one term."""
    while run:
        size = next((size for size in range(len(run), 1, -1) if " ".join(run[:size]).lower() in names), 1)
        term = " ".join(run[:size])
        yield names.get(term.lower(), term)
        run = run[size:]

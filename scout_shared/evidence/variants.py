"""Other wordings of a question, because the page that answers it seldom asks it."""

import re
from itertools import groupby

from scout_shared.text.words import STOP_WORDS, fold, word_set, words

FEWEST = 4
MOST = 5  # a search takes a query and four alternatives
MAX_CHARS = 500
MAX_PHRASE_WORDS = 3

# Added to the key terms of a question that has too few wordings. The second three mean the same in most languages.
_ENGLISH_ANGLES = ("explained", "overview", "guide")
_NEUTRAL_ANGLES = ("wiki", "FAQ", "info")

_TOKEN = re.compile(r'-?"[^"]+"|\S+')
_OPERATOR = re.compile(r'[":]|^-|^OR$')
_PUNCTUATION = "?!.,;:()¿¡？。"
_ASKING = STOP_WORDS | {"many", "much", "please", "tell", "explain", "what's", "who's", "what’s", "who’s"}
# A question that opens with one of these is not English, and loses its own language's small words instead.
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
_STATEMENTS = (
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


def variants(question: str, translated: str | None = None, *, english: bool = True) -> list[str]:
    """The question, then its translated terms, key terms, aliases, longest phrase and statement, where they differ."""
    runs, english = key_runs(question), english and not _is_foreign(question)
    keys = " ".join(word for run in runs for word in run)
    if fold(keys) in ("", "no", "not"):  # a saying or a title made of small words, such as "to be or not to be"
        keys = '"' + question.replace('"', "").strip(_PUNCTUATION) + '"'
    wordings = [
        question,
        translated or "",
        keys,
        _aliased(keys) if english else "",
        _phrase(runs),
        _statement(question),
    ]
    angles = _ENGLISH_ANGLES if english and question.isascii() else _NEUTRAL_ANGLES
    found = _distinct(wordings)[:MOST]
    return _distinct(found + [f"{keys} {angle}" for angle in angles])[: max(FEWEST, len(found))]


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
        if match := re.fullmatch(pattern, question.rstrip("?. "), re.IGNORECASE):
            return match.expand(statement)
    return ""


def _distinct(wordings: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for wording in wordings:
        if 0 < len(wording) <= MAX_CHARS:
            first.setdefault(fold(wording).strip(_PUNCTUATION), wording)
    return list(first.values())

"""Which English words count as the same, and which as opposites."""

import re
from functools import cache, lru_cache

from scout_shared.text.forms import BASE_FORMS
from scout_shared.text.words import stem, word_set

_SYNONYMS = """increase rise grow climb raise boost growth jump surge gain,
decrease fall drop decline reduce shrink lower cut dip reduction, buy acquire purchase acquisition,
begin start commence, end conclude, finish complete, build construct erect construction, remove clear extract removal,
say state tell announce, show reveal demonstrate indicate, big large huge, small little tiny, bigger larger greater,
smaller lesser, biggest largest greatest, die death dead, kill slay, help assist aid, need require, use utilize,
make create produce manufacture production, choose select pick, publish release issue, fast quick rapid quickly rapidly,
child children kid, person people individual, life lives, ensure sure, improve enhance, man men, woman women,
doctor physician, film movie, car automobile, ship vessel boat, company firm, employee employ staff worker, price cost,
revenue sales turnover, allow permit, ban prohibit forbid, beat defeat, stop halt cease, close shut,
find discover discovery, write author, check verify compare, rely depend, fix repair mend, week weekly, month monthly,
day daily, year yearly annual annually, autumn fall, illness disease, home house, approve approval, examine inspect,
receive obtain, keep retain, live reside, locate situate headquarter base, tall high height, long length, wide width,
deep depth deepen, weigh weight, before earlier prior, after later, harbour harbor, colour color, centre center,
labour labor, programme program, founded establish founder, promise vow pledge, television tv, try attempt,
aim goal objective, beneficial benefit advantage, talk speak discuss discussion, fear afraid scare, quake earthquake,
blast explosion, lawyer attorney, photo photograph picture, phone telephone, kind type sort, hard difficult difficulty,
whole entire, often frequently, usually typically normally generally, mainly primarily mostly, decide decision,
injure wound hurt, lawsuit sue, jail prison imprison, student pupil, eat consume, combine mix, deliver delivery,
arrive arrival, fail failure, succeed success, strong strength, describe description, explain explanation"""

_OPPOSITES = """increase decrease, before after, win lose, buy sell, open close, begin end, approve reject,
accept reject, allow ban, support oppose, succeed fail, pass fail, success failure, profit loss, add remove,
remove dump, import export, enable disable, improve worsen, strengthen weaken, expand contract, arrive depart,
hire fire, lend borrow, send receive, cause prevent, convict acquit, guilty innocent, true false, alive die, born die,
safe dangerous, good bad, better worse, best worst, more fewer, more less, most least, tall low, higher lower,
highest lowest, bigger smaller, biggest smallest, big small, long short, longer shorter, taller shorter, older younger,
older newer, oldest youngest, faster slower, fast slow, cheap expensive, cheaper dearer, hot cold, warm cool,
warmer colder, strong weak, stronger weaker, heavier lighter, deep shallow, wide narrow, above below, north south,
east west, northern southern, eastern western, maximum minimum, majority minority, positive negative,
public private, optional mandatory, optional need, male female, inside outside, early late, same different,
precede succeed, lead trail, attack defend, love hate, wet dry, full empty, present absent, common rare,
rarely often, rarely usually, seldom often"""

_SYMMETRIC = """marry meet merge border equal resemble match join partner collaborate play face date divorce similar
near adjacent same different differ link associate relate combine mix tie draw agree friend sibling know call name"""

_BRITISH_ISE = re.compile(r"(?<=[a-z]{3}[lmnrt])is(?=(?:e|es|ed|ing|ations?)$)")
_NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")
_NOT_NEGATIVE = word_set("form sid port put come land play cover press stanc deed pact prov vent creas")


def _groups(table: str) -> list[list[str]]:
    return [group.split() for group in table.split(",")]


def _root(word: str) -> str:
    # "Founded" and "found" share a stem and nothing else.
    return "founded" if word in ("founded", "founding") else stem(BASE_FORMS.get(word, word))


@cache
def _senses() -> dict[str, str]:
    """A word with several senses has the first that is listed."""
    return {_root(word): _root(group[0]) for group in reversed(_groups(_SYNONYMS)) for word in group}


@cache
def _listed_opposites() -> list[tuple[str, str]]:
    return [(sense(one), sense(other)) for one, other in _groups(_OPPOSITES)]


@lru_cache(maxsize=10_000)
def opposites(key: str) -> frozenset[str]:
    """The senses that exclude this one, as "fall" excludes "rise" and "unsafe" excludes "safe"."""
    listed = [pair[pair[0] == key] for pair in _listed_opposites() if key in pair]
    roots = [key.removeprefix(prefix) for prefix in _NEGATIVE_PREFIXES if key.startswith(prefix)]
    # Stemming keeps the e of "safe" and drops that of "unsafe".
    affirmed = [root + e for root in roots if _can_be_negated(root) for e in ("", "e")]
    denied = [prefix + root for root in {key, key.removesuffix("e")} for prefix in _NEGATIVE_PREFIXES]
    return frozenset(listed + affirmed + (denied if _can_be_negated(key) else []))


def _can_be_negated(root: str) -> bool:
    return len(root) > 2 and root.removesuffix("e") not in _NOT_NEGATIVE


@lru_cache(maxsize=10_000)
def sense(word: str) -> str:
    """One key for a folded word, its inflections and its near synonyms."""
    root = _root(_BRITISH_ISE.sub("iz", word))
    return _senses().get(root, root)


def are_opposite(one: str, other: str) -> bool:
    return other in opposites(one)


@lru_cache(maxsize=10_000)
def is_symmetric(key: str) -> bool:
    """Whether a relation holds both ways, as "married" does."""
    return key in map(sense, _SYMMETRIC.split())

"""Infers a query's intent and time window. General providers are called for any intent, so a wrong guess is cheap."""

import re
from datetime import UTC, datetime
from typing import TypeVar

from scout_shared import schemas
from scout_shared.schemas.search import Intent, Recency, SearchRequest
from scout_shared.search.query import SET_PHRASES, split_sites, subreddit_of
from scout_shared.text.words import word_set

Label = TypeVar("Label")

_SCOPES: dict[str, Intent] = {
    "web": "generic",
    "news": "news",
    "docs": "technical",
    "code": "technical",
    "forums": "opinion",
    "academic": "academic",
}

_CODE = re.compile(r"[a-z](?:Error|Exception)\b|\w\(\)|\w::\w|[a-z]_[a-z]|`|\.(?:py|js|ts|rs|toml|ya?ml|json)\b")
_WORD = re.compile(r"[\w+#]+")
_QUOTED_OR_CODE = re.compile(r'"[^"]*"|“[^“”]*”|`[^`]*`|(?:\w[.:@/=]|--)\w+|\b\w+\(')
_TIME_AS_NAME = re.compile(r"(?<=\s)(?:Today|TODAY|Tonight|Yesterday|Latest)\b")
_YEAR = re.compile(r"\b(?:in|of|from) ((?:19|20)\d\d)\b")
# With one of these, "today" or "latest" is what a program should compute, or the name of a song.
_TIME_AS_SUBJECT = word_set("chords commit datetime excel function lyrics row rows synonym tag timestamp")

# The first intent with a cue in the query wins. In a cue, _ joins words, ^ is the query's start, and * means anywhere,
# for scripts written without spaces.
_CUES: tuple[tuple[Intent, str], ...] = (
    ("technical", "traceback stacktrace stack_trace segfault segmentation_fault cannot_find_module econnrefused"),
    ("academic", "arxiv preprint preprints peer_reviewed doi meta_analysis systematic_review literature_review papers"),
    ("academic", "paper_on paper_about research_paper survey_paper journal_article et_al state_of_the_art theorem"),
    ("news", "news headlines announces announced press_release nachrichten noticias actualités новости"),
    ("opinion", "reddit opinion opinions reviews worth_it worth_buying recommend recommendations thoughts_on"),
    ("opinion", "should_i experience_with experiences_with pros_and_cons people_think overrated is_it_worth"),
    ("technical", "best_practice best_practices best_way_to_implement code_review"),
    ("opinion", "best vs versus review favorite favourite better_than alternatives_to"),
    ("technical", "api sdk cli regex sql json yaml css html http compiler compile debug exception syntax programming"),
    ("technical", "python javascript typescript java golang rust kotlin php c++ c# bash powershell linux ubuntu"),
    ("technical", "debian git github docker kubernetes terraform aws nginx npm pip react django numpy pytorch"),
    ("technical", "postgres postgresql mysql sqlite redis nodejs webpack async asyncio ssh vim dataframe error"),
    ("current", "today tonight yesterday latest newest currently right_now this_week this_month recent recently"),
    ("current", "^current the_current weather forecast stock_price exchange_rate live_score who_won"),
    ("research", "research study studies evidence analysis overview history_of impact_of effects_of effect_of compare"),
    ("research", "comparison difference_between causes_of explain ^why ^how_does"),
    ("factual", "^who ^what ^when ^where ^which how_many how_much how_old how_tall how_long how_far define"),
    ("factual", "definition meaning_of capital_of population_of biography ^wer ^wann ^qui ^quién ^qué ^кто ^что"),
    ("news", "*新闻 *新聞 *ニュース *뉴스"),
    ("factual", "*是什么 *什么是 *是谁 *とは"),
)
_RECENCY_CUES: tuple[tuple[Recency, str], ...] = (
    ("day", "today tonight this_morning breaking_news last_24_hours past_24_hours heute hoy aujourd_hui сегодня"),
    ("week", "yesterday last_night this_week past_week last_week this_weekend last_7_days right_now"),
    ("month", "latest newest recent recently this_month past_month last_30_days"),
    ("year", "this_year past_year last_12_months last_month"),
    ("day", "*今天 *今日 *오늘"),
    ("month", "*最新 *최신"),
)


def resolve_intent(request: "schemas.search.SearchRequest | schemas.research.ResearchRequest") -> Intent:
    """As given, else from the scope, else from the query's words."""
    if request.intent != "auto":
        return request.intent
    if request.scope != "auto":
        return _SCOPES[request.scope]
    if subreddit_of(request.query):
        return "opinion"
    text = _text_for_cues(request.query)
    if _CODE.search(text):
        return "technical"
    return _first_cued(text, _CUES) or "generic"


def resolve_recency(request: SearchRequest) -> Recency:
    """As given, else from a cue such as "latest" or "today"."""
    if request.recency != "auto":
        return request.recency
    text = _QUOTED_OR_CODE.sub(" ", _text_for_cues(request.query)).lower()
    said = set(_WORD.findall(text))
    computes_a_date = "date" in said and "release" not in said and resolve_intent(request) == "technical"
    looks_back = any(int(year) < datetime.now(UTC).year - 1 for year in _YEAR.findall(text))
    if said & _TIME_AS_SUBJECT or computes_a_date or looks_back:
        return "all"
    return _first_cued(text, _RECENCY_CUES) or "all"


def _text_for_cues(query: str) -> str:
    """The query without site: operators and false cues: "current account", "the film Yesterday"."""
    text = split_sites(query).text
    if any(len(word) > 3 and word.islower() for word in text.split()):  # so a capital is not just Title Case
        text = _TIME_AS_NAME.sub("", text)
    return SET_PHRASES.sub("", text)


def _first_cued(text: str, table: tuple[tuple[Label, str], ...]) -> Label | None:
    joined = "_".join(_WORD.findall(text.lower()))
    haystack = f"_^{joined}_ _{joined}_"
    for label, cues in table:
        if any(cue[1:] in text if cue[0] == "*" else f"_{cue}_" in haystack for cue in cues.split()):
            return label
    return None

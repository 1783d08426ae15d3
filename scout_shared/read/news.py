"""Finds the publisher behind a Google News link: in the link, by asking Google, or by the story's headline."""

import base64
import json
import re
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from scout_shared import urls
from scout_shared.attempts import Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.document import Notice
from scout_shared.errors import ScoutError
from scout_shared.net.messages import FetchRequest
from scout_shared.read.service import UNEXPECTED_SHAPE, ApiClient, malformed_reply, service_failure
from scout_shared.read.state import ReadState, failed_attempt

NEWS_HOST = "news.google.com"
STEP_SECONDS = 6.0
MAX_STORIES = 3

_SHARE_OF_TIME = 0.35
_ARTICLE = re.compile(r"/(?:__i/rss/rd/|rss/)?(?:articles|read)/([\w-]{8,})/?", re.ASCII)
_SIGNATURE = re.compile('data-n-a-sg="([^"]++)"')
_TIMESTAMP = re.compile('data-n-a-ts="([^"]++)"')
_ID_PREFIX = b"\x08\x13\x22"
_EDITION = {"hl": "en-US", "gl": "US", "ceid": "US:en"}
_RPC_URL = "https://news.google.com/_/DotsSplashUi/data/batchexecute"
# What Google's own page sends. "X" stands where any value is accepted.
_RPC_CONTEXT = json.loads(
    '[["X","X",["X","X"],null,null,1,1,"US:en",null,1,null,null,null,null,null,0,1],"X","X",1,[1,1,1],1,1,null,0,0,null,0]'
)
_BY_HEADLINE = Notice(
    "found_by_headline",
    "The Google News link did not resolve, so this page was found by its headline. It may be another outlet's copy.",
)


# The URLs of pages with the headline that a recent search gave for this link.
FindStory = Callable[[str, Deadline], Awaitable[list[str]]]


def article_id(url: str) -> str | None:
    """The article that a link on `NEWS_HOST` stands for, if any."""
    match = _ARTICLE.fullmatch(urlsplit(url).path)
    return match[1] if match else None


async def find_publisher(
    state: ReadState, article: str, api: ApiClient, find_story: FindStory
) -> tuple[list[str], Notice | None]:
    """At least one URL, best first and not yet checked by the policy, and a warning if they are guesses."""

    async def resolve(deadline: Deadline) -> list[str]:
        try:
            return [urls.normalise(_embedded(article) or await _ask_google(article, api.within(deadline.remaining)))]
        except UNEXPECTED_SHAPE:
            raise malformed_reply("Google News") from None

    if found := await _try("google_news", resolve, state):
        return found, None
    if found := await _try("headline", lambda deadline: find_story(state.url, deadline), state):
        return found[:MAX_STORIES], _BY_HEADLINE
    raise ScoutError(
        "timeout" if state.deadline.expired else "upstream_error",
        "Google News did not say where this link leads, and the story was not found by its headline. "
        "Search for the headline, and read the publisher's own address.",
    )


async def _try(name: str, find: Callable[[Deadline], Awaitable[list[str]]], state: ReadState) -> list[str]:
    watch = Stopwatch(name)
    deadline = state.deadline.within(min(STEP_SECONDS, _SHARE_OF_TIME * state.deadline.remaining))
    try:
        found = await find(deadline)
    except ScoutError as error:
        state.attempts.append(failed_attempt(watch, error))
        state.short_of_time |= deadline.expired
        return []
    state.attempts.append(
        watch.stop("ok") if found else watch.stop("empty", "no recent search gave a headline to match")
    )
    return found


def _embedded(article: str) -> str | None:
    """An old id is a protocol buffer that holds the URL itself, after a length of one or two bytes."""
    try:
        data = base64.urlsafe_b64decode(article + "==").removeprefix(_ID_PREFIX)
        start, length = (1, data[0]) if data[0] < 0x80 else (2, data[0] - 0x80 + (data[1] << 7))
        url = data[start : start + length].decode()
    except (ValueError, IndexError):
        return None
    return url if url.startswith(("http://", "https://")) else None


async def _ask_google(article: str, api: ApiClient) -> str:
    page = await api.send(
        FetchRequest(f"https://news.google.com/rss/articles/{article}", params=_EDITION, follow=False)
    )
    if target := page.headers.get("location"):
        if urls.site_of(urls.host_of(target)) in ("google.com", ""):
            raise ScoutError("blocked", "Google News answered with a bot check or a consent page.")
        return target
    if page.status != 200:
        raise service_failure(page)
    signature, timestamp = _SIGNATURE.findall(page.text)[0], _TIMESTAMP.findall(page.text)[0]
    call = json.dumps(["garturlreq", _RPC_CONTEXT, article, int(timestamp), signature], separators=(",", ":"))
    form = {"f.req": json.dumps([[["Fbv4je", call, None, "0"]]], separators=(",", ":"))}
    reply = (await api.fetch(FetchRequest(_RPC_URL, "POST", form=form, follow=False))).text
    rows, _ = json.JSONDecoder().raw_decode(reply, reply.index("["))
    answers = [json.loads(row[2]) for row in rows if row[:2] == ["wrb.fr", "Fbv4je"]]
    url: str = answers[0][1]
    if not url.startswith(("http://", "https://")):
        raise ValueError("no address")
    return url

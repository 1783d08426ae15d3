"""Stack Exchange questions with their best answers, the accepted one first."""

import html
import re
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import SplitResult

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.inflate import inflate
from scout_shared.net.messages import MAX_PAGE_BYTES, FetchRequest
from scout_shared.read.service import ApiClient, service_failure
from scout_shared.read.sites.fast_path import FastPath
from scout_shared.read.sites.thread import Post, Thread, unfetched

MAX_ANSWERS = 30

_API = "https://api.stackexchange.com/2.3"
_POST = re.compile(r"/(questions|q|a)/(\d{1,12})(?:/.*)?", re.ASCII)
_NOT_SITES = ("api.", "chat.", "data.", "area51.")
_IDS = re.compile(r"\d+")
_THROTTLED = 502  # an `error_id`, sent with status 400


def route(url: SplitResult) -> FastPath | None:
    host, post = (url.hostname or "").rstrip(".").removeprefix("www."), _POST.fullmatch(url.path)
    if not post or host.startswith(_NOT_SITES):
        return None
    site = host.removesuffix(".com").removesuffix(".stackexchange")
    return FastPath(_API, partial(_thread, site, post[2], post[1] == "a"))


async def _thread(site: str, post_id: str, is_answer: bool, api: ApiClient) -> Thread:
    linked = await _one(api, site, f"answers/{post_id}") if is_answer else None
    question_id = linked["question_id"] if linked else int(post_id)
    question = await _one(api, site, f"questions/{question_id:d}")
    answers, warning = [], None
    try:
        if question.get("answer_count") != 0:
            answers = await _items(api, site, f"questions/{question_id}/answers", sort="votes", pagesize=MAX_ANSWERS)
    except ScoutError as error:
        warning = unfetched("The answers", error.message)
    if linked and linked.get("answer_id") not in {answer.get("answer_id") for answer in answers}:
        answers.append(linked)  # it is what was asked for, however low it ranks
    answers.sort(key=lambda answer: (not answer.get("is_accepted"), -answer.get("score", 0)))
    return Thread(
        html.unescape(question["title"]),
        _post(question, ", ".join(question.get("tags", ()))),
        [_post(answer, "accepted answer" if answer.get("is_accepted") else "answer") for answer in answers],
        is_html=True,
        missing=0 if warning else question.get("answer_count", 0) - len(answers),
        warning=warning,
    )


async def _one(api: ApiClient, site: str, path: str) -> dict[str, Any]:
    if not (items := await _items(api, site, path)):
        raise ScoutError("not_found", "Stack Exchange has no such post. It may have been deleted.")
    return items[0]


async def _items(api: ApiClient, site: str, path: str, **params: str | int) -> list[dict[str, Any]]:
    method = "stackexchange/" + _IDS.sub("", path)
    if wait := api.backoffs.get(method, Deadline(0)).remaining:
        raise ScoutError("rate_limited", f"Stack Exchange asked for a pause, of which {wait:.0f} s are left.")
    params |= {"site": site, "filter": "withbody"}
    if key := api.settings.stackexchange_key:
        params["key"] = key.get_secret_value()
    response = await api.send(FetchRequest(f"{_API}/{path}", params=params, follow=False))
    # The API may compress without saying so.
    response = replace(response, body=inflate(response.body, "gzip", MAX_PAGE_BYTES))
    if response.status == 400 and response.json().get("error_id") == _THROTTLED:
        raise ScoutError("rate_limited", "The Stack Exchange quota is spent. STACKEXCHANGE_KEY raises it.")
    if response.status != 200:
        raise service_failure(response)
    reply = response.json()
    if backoff := reply.get("backoff"):
        api.backoffs[method] = Deadline.after(backoff)
    return list(reply["items"])


def _post(item: dict[str, Any], note: str) -> Post:
    author = html.unescape(item.get("owner", {}).get("display_name", ""))
    return Post(author, item["body"], item.get("creation_date"), item.get("score"), note=note)

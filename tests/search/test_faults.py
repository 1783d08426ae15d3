"""No way in which one provider fails may blank a search."""

import pytest

from scout_shared.search.providers.registry import PROVIDERS
from tests.search.fakes import KEYS, QUERY, SECRET, address, plenty, sample, search
from tests.support.web import RESET, Page, json_page


def _half(name):
    body = sample(name).body
    return body[: len(body) // 2]


FAULTS = {
    "hang": lambda web, name: web.hang,
    "reset": lambda web, name: RESET,
    "429": lambda web, name: Page("Slow down", status=429, headers={"Retry-After": "60"}),
    "500": lambda web, name: json_page({"error": f"Bad {SECRET}", "message": f"Bad {SECRET}"}, 500),
    "truncated": lambda web, name: Page(_half(name), headers={"Content-Length": "99999", "Connection": "close"}),
    "wrong type": lambda web, name: json_page({"unexpected": [1]}),
    "garbage": lambda web, name: Page(bytes(range(256)) * 8),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", PROVIDERS)
async def test_a_failing_provider_is_named_and_the_rest_answer(web, make_engine, hurry, name, fault):
    healthy = "tavily" if name == "searxng" else "searxng"
    web[address(healthy)] = plenty()
    web[address(name)] = FAULTS[fault](web, name)
    if fault == "hang":
        hurry(name)
    engine = make_engine(providers=f"{name},{healthy}", **KEYS)
    intent = next(iter(PROVIDERS[name].intents), "generic")
    reply = await search(engine, f"r/pottery {QUERY}", intent=intent)
    (failure,) = (attempt for attempt in reply.attempts if attempt.name == name)
    assert (reply.status, len(reply.hits)) == ("partial", 5)
    assert failure.outcome == {"hang": "timeout", "429": "throttled"}.get(fault, "error")
    assert SECRET not in failure.detail

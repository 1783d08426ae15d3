import time

import pytest

from scout_shared.deadline import Deadline
from scout_shared.store.profiles import MAX_PATTERNS, RETEST_SECONDS, Profile, Profiles, api_pattern

URL = "https://www.app.example.org/1"
HTTP = frozenset({"http"})


async def learnt(store, failed, endpoints=()):
    """What another instance sees after one more read."""
    profiles, deadline = Profiles(store), Deadline.after(20)
    await profiles.learn(URL, await profiles.get(URL, deadline), failed, endpoints, deadline)
    return await Profiles(store).get("http://app.example.org/2", deadline)


async def test_an_ordinary_host_has_no_stored_profile(store):
    assert await learnt(store, frozenset()) == Profile()


async def test_following_a_lesson_does_not_renew_it_but_testing_it_does(store, monkeypatch):
    first = await learnt(store, HTTP)
    followed = await learnt(store, HTTP, ["https://app.example.org/api"])
    assert (followed.skips, followed.tested_at) == (HTTP, first.tested_at)
    monkeypatch.setattr(time, "time", lambda: first.tested_at + RETEST_SECONDS + 1)
    assert followed.skips == frozenset()
    assert (await learnt(store, HTTP)).skips == HTTP


async def test_patterns_are_capped(store):
    endpoints = [f"https://api{number}.example.org/" for number in range(2 * MAX_PATTERNS)]
    assert (await learnt(store, frozenset(), endpoints)).api_patterns == tuple(endpoints[:MAX_PATTERNS])


@pytest.mark.parametrize(
    ("endpoint", "pattern"),
    [
        ("https://a.example/v2/posts/7?lang=en&id=3", "https://a.example/v2/posts/{id}?id=&lang="),
        ("https://ada:pw@a.example/u/4a0f77c2/feed.json?bare#top", "https://a.example/u/{id}/feed.json"),
        ("https://a.example/q?4a0f77c2=", "https://a.example/q"),
        ("https://a.example:port/", None),
        ("/relative", None),
    ],
)
def test_a_pattern_holds_no_values(endpoint, pattern):
    assert api_pattern(endpoint) == pattern

import time
from dataclasses import replace

import pytest

from scout_shared.search import fanout
from scout_shared.search.providers.registry import PROVIDERS
from scout_shared.store import breakers


@pytest.fixture(autouse=True)
def _instances_see_each_other_at_once(monkeypatch):
    monkeypatch.setattr(breakers, "TRUST_SECONDS", 0)


@pytest.fixture(autouse=True)
def _aws_search_is_on_the_fake_web(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_AGENTCORE", "https://agentcore.example")


@pytest.fixture
def hurry(monkeypatch):
    """`hurry("bing")` ends the wait for that provider after 0.1 s, so that no test waits long for a hang."""

    def hurry(name, timeout=1):
        monkeypatch.setattr(fanout, "GRACE_SECONDS", 0.05)
        monkeypatch.setattr(fanout, "SOFT_TIMEOUT_SECONDS", 0.1)
        monkeypatch.setitem(PROVIDERS, name, replace(PROVIDERS[name], min_wait=0.1, timeout=timeout))

    return hurry


@pytest.fixture
def advance(monkeypatch):
    """`advance(60)` moves the wall clock on."""

    def advance(seconds):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + seconds)

    return advance

import pytest

from tests.support.reading import FakeBrowser


@pytest.fixture
def fake_browser(monkeypatch):
    """The browser of every engine in the test."""
    browser = FakeBrowser()
    monkeypatch.setattr("scout_shared.read.browser.choose.open_renderer", lambda settings, guard: browser)
    return browser


@pytest.fixture
def writes(monkeypatch):
    """The kind of each value that is written to the store, such as "page"."""
    from scout_shared.store.base import TimedStore

    kinds, put = [], TimedStore.put

    async def noting(self, group, *arguments, **options):
        kinds.append(group.partition("/")[0])
        return await put(self, group, *arguments, **options)

    monkeypatch.setattr(TimedStore, "put", noting)
    return kinds

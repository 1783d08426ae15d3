import pytest

from scout_shared.store.sqlite import SqliteStore
from tests.support.corpora import Notes


@pytest.fixture
def durable(tmp_path):
    store = SqliteStore(tmp_path / "corpora.sqlite3", disposable=False)
    yield store
    store.close()


@pytest.fixture
def notes(durable):
    return Notes(durable)

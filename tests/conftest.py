"""Keeps every test on loopback, away from the developer's own settings, and gives the fixtures that most need."""

import ipaddress
import os
import socket

import pytest
from hypothesis import settings as hypothesis_settings

from scout_shared.encoders.catalog import MODELS, default_folder
from scout_shared.encoders.local import LocalEncoders
from scout_shared.engine import Engine
from scout_shared.settings import Settings
from scout_shared.store.base import TimedStore
from scout_shared.store.sqlite import SqliteStore
from tests.support.web import Web

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
hypothesis_settings.load_profile("seeded")

_OWN_SETTINGS = {name.upper() for name in Settings.model_fields if name.endswith(("_key", "_token", "_url", "_cx"))}
for _name in list(os.environ):
    if _name.startswith(("SCOUT_", "AWS_")) or _name in _OWN_SETTINGS or _name.lower().endswith("_proxy"):
        del os.environ[_name]
_NO_AWS = socket.socket()  # a port of our own that never listens, for tests that do not ask for moto
_NO_AWS.bind(("127.0.0.1", 0))
os.environ |= {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{_NO_AWS.getsockname()[1]}",
}


def _require_loopback(host):
    name = host.decode() if isinstance(host, bytes) else host
    try:
        is_loopback = name in (None, "localhost") or ipaddress.ip_address(name).is_loopback
    except ValueError:
        is_loopback = False
    if not is_loopback:
        pytest.fail(f"A test reached for {name}; only loopback is allowed")


def _loopback_only(connect):
    def guarded(self, address):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            _require_loopback(address[0])
        return connect(self, address)

    return guarded


def _loopback_names_only(host, *arguments, _resolve=socket.getaddrinfo, **options):
    _require_loopback(host)
    return _resolve(host, *arguments, **options)


socket.socket.connect = _loopback_only(socket.socket.connect)
socket.socket.connect_ex = _loopback_only(socket.socket.connect_ex)
socket.getaddrinfo = _loopback_names_only


@pytest.fixture
def web():
    with Web() as web:
        yield web


@pytest.fixture
def store(tmp_path):
    sqlite = SqliteStore(tmp_path / "cache.sqlite3", disposable=True)
    yield TimedStore(sqlite)
    sqlite.close()


@pytest.fixture
async def make_engine(web, tmp_path):
    """`make_engine(providers="bing")` gives an Engine on the fake web. Engines of one test share a store."""
    engines = []

    def make(**settings):
        engines.append(Engine(Settings.load(web.env, **{"home": tmp_path, "browser": "off"} | settings)))
        return engines[-1]

    yield make
    for engine in engines:
        await engine.aclose()


@pytest.fixture(scope="session")
def encoders():
    """The real models, which `tests/run` installs."""
    folder = default_folder()
    if not all(model.is_in(folder) for model in MODELS):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Needs `scout encoders install`")
    return LocalEncoders(folder)


@pytest.fixture(scope="session")
def aws():
    """The address of a moto server."""
    from tests.support.aws import moto_server

    with moto_server() as endpoint:
        yield endpoint


@pytest.fixture
def table(aws, monkeypatch):
    """The name of a new, empty table, which AWS clients made from now on can reach."""
    from tests.support.aws import create_table

    monkeypatch.setenv("AWS_ENDPOINT_URL", aws)
    return create_table(aws)

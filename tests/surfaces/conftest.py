import json
from urllib.parse import unquote

import pytest

from scout_shared.deadline import Deadline
from scout_shared.engine import Engine
from scout_shared.settings import Settings
from scout_shared.surfaces.backends import LocalBackend
from scout_shared.surfaces.http.app import HttpApp
from scout_shared.surfaces.http.base import HttpRequest
from tests.support import town


@pytest.fixture
def variables(web, tmp_path):
    return town.settle(web, tmp_path)


class Client:
    """Calls an HttpApp with no server in between."""

    def __init__(self, engine, on_loopback):
        self.engine = engine
        self.app = HttpApp(lambda: LocalBackend(engine), on_loopback=on_loopback)

    async def send(self, method, target, body=b"", **headers):
        path, _, query = target.partition("?")
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return await self.app.handle(HttpRequest(method, unquote(path), query, named, data, path), Deadline.after(25))

    async def json(self, method, target, body=b"", **headers):
        response = await self.send(method, target, body, **headers)
        return response.status, json.loads(response.body)


@pytest.fixture
async def make_client(variables):
    engines = []

    def make(on_loopback=True, stores=None, **settings):
        engines.append(Engine(Settings.load(variables, **settings), stores=stores))
        return Client(engines[-1], on_loopback)

    yield make
    for engine in engines:
        await engine.aclose()


@pytest.fixture
def client(make_client):
    return make_client()

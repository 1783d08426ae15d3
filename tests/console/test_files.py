import re
from pathlib import Path

import pytest

from scout_shared.deadline import Deadline
from scout_shared.surfaces import console
from scout_shared.surfaces.backends import LocalBackend
from scout_shared.surfaces.http.app import HttpApp
from scout_shared.surfaces.http.base import HttpRequest

STATIC = Path(console.__file__).with_name("static")
POLICY = "Content-Security-Policy"


@pytest.fixture
def get(make_engine):
    async def get(path, headers=None, **settings):
        backend = LocalBackend(make_engine(api_keys="some-key", **settings))
        app = HttpApp(lambda: backend, on_loopback=False)
        return await app.handle(HttpRequest("GET", path, headers=headers or {}), Deadline.after(5))

    return get


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/", "text/html"),
        ("/console/console.css", "text/css"),
        ("/console/main.js", "text/javascript"),
        ("/console/icon.svg", "image/svg+xml"),
    ],
)
async def test_files_need_no_key_and_have_their_own_type(get, path, kind):
    response = await get(path)
    assert (response.status, response.content_type) == (200, f"{kind}; charset=utf-8")


@pytest.mark.parametrize("name", ["__init__.py", "..", "../__init__.py", "..\\__init__.py", "main.js\0", "MAIN.JS"])
async def test_no_other_file_is_served(get, name):
    assert (await get(f"/console/{name}")).status == 404


async def test_a_file_is_sent_again_only_when_it_or_its_policy_has_changed(get):
    first = await get("/console/worker.js")
    held = {"if-none-match": f"W/{first.headers['ETag']}"}
    again = await get("/console/worker.js", held)
    assert first.all_headers()["Cache-Control"] == "no-cache"
    assert (again.status, again.body) == (304, "")
    assert (await get("/console/worker.js", held, browser_model="example/tiny")).status == 200
    assert (await get("/console/main.js", held)).status == 200


async def test_the_page_may_never_load_from_elsewhere(get):
    policy = (await get("/", browser_model="example/tiny")).headers[POLICY]
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert not re.search(r"unsafe|https?:|data:|\*", policy)


async def test_the_worker_may_load_the_pinned_library_only_once_a_model_is_set(get):
    assert "https:" not in (await get("/console/worker.js")).headers[POLICY]
    worker = await get("/console/worker.js", browser_model="example/tiny")
    assert f"script-src {console.TRANSFORMERS_JS} " in worker.headers[POLICY]
    assert f'"{console.TRANSFORMERS_JS}"' in worker.body
    assert "'self'" not in worker.headers[POLICY]


def test_no_script_parses_markup():
    scripts = "".join(path.read_text("utf-8") for path in STATIC.glob("*.js"))
    assert "textContent" in scripts
    assert not re.search(r"(inner|outer|Adjacent)HTML|document\.write|DOMParser", scripts)


async def test_the_pages_script_is_one_file_that_loads_no_other(get):
    script = (await get("/console/main.js")).body
    assert not re.search(r"^(import|export)\b|\bimport\(", script, re.MULTILINE)
    assert set(re.findall(r'^modules\["(.+)"\] =', script, re.MULTILINE)) == {
        path.name for path in STATIC.glob("*.js") if path.name != "worker.js"
    }

"""The browser function's handler, and the renderer that invokes it through botocore."""

import json
import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.read.browser.choose import open_renderer
from scout_shared.read.browser.remote import RenderReply
from scout_shared.read.browser.renderer import Payload, Rendered
from scout_shared.settings import Settings
from tests.support.web import Page, json_page, redirect

FOLDER = Path(__file__).parents[3] / "functions/browser"
CONTEXT = SimpleNamespace(get_remaining_time_in_millis=lambda: 60_000)
PROSE = "Salt marsh grasses hold the mud together through the winter storms. " * 6
INVOKE = "/2015-03-31/functions/renders/invocations"


@pytest.fixture
def handler(chromium, web, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", web.env["SSL_CERT_FILE"])
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "renders")
    handler = runpy.run_path(str(FOLDER / "app.py"))["handler"]
    yield handler
    handler.close()


@pytest.fixture
def render(web, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", web.origin)

    def render(url, seconds=25, **overrides):
        settings = Settings.load(web.env, browser_function="renders", **overrides)
        return open_renderer(settings, Guard(settings)).render(url, Deadline.after(seconds))

    return render


async def test_the_function_renders_under_the_callers_settings(handler, render, web):
    web.direct(INVOKE, lambda visit: json_page(handler(json.loads(visit.body), CONTEXT)))
    web["app.example.org/api"] = json_page(PROSE)
    web["app.example.org/away"] = redirect("https://denied.example.org/")
    web["app.example.org/page"] = Page(
        "<p id=p></p><script>fetch('/api?q=1').then(r => r.json()).then(text => p.append(text))</script>"
    )
    page = await render("https://app.example.org/page", user_agent="Caller/2", brave_api_key="hush-hush")
    assert PROSE in page.html
    assert page.payloads == (Payload("https://app.example.org/api?q=", json.dumps(PROSE)),)
    assert web.visits_to("/page")[0].headers["user-agent"] == "Caller/2"
    assert b"hush-hush" not in web.visits_to(INVOKE)[0].body
    with pytest.raises(ScoutError, match=r"refused_url.*denied\.example\.org"):
        await render("https://app.example.org/away", deny_domains="denied.example.org")


def test_the_function_refuses_private_origins_and_strange_orders(handler, web, monkeypatch):
    monkeypatch.setenv("SCOUT_ALLOW_ORIGINS", web.origin)
    assert handler({"url": web.origin, "allow_origins": [web.origin]}, CONTEXT)["result"]["code"] == "refused_url"
    for event in (None, {}, {"version": 2, "url": "https://app.example.org/"}):
        assert "same release" in handler(event, CONTEXT)["result"]["message"]
    assert not web.visits


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (json_page({}, headers={"X-Amz-Function-Error": "Unhandled"}), "crashed or ran out of time"),
        (json_page({}, 403, {"X-Amzn-ErrorType": "AccessDeniedException"}), "AccessDeniedException.*role"),
        (json_page({}, 429, {"X-Amzn-ErrorType": "TooManyRequestsException"}), "Try later"),
        (json_page({"version": 2, "result": ""}), "same release"),
        (json_page({"result": "AAAA"}), "same release"),
    ],
)
async def test_a_failed_invocation_names_its_cause(render, web, answer, message):
    web.direct(INVOKE, answer)
    with pytest.raises(ScoutError, match=f"unavailable.*{message}"):
        await render("https://app.example.org/")


async def test_a_silent_function_ends_at_the_deadline(render, web):
    web.direct(INVOKE, web.hang)
    with pytest.raises(ScoutError, match="timeout"):
        await render("https://app.example.org/", seconds=0.2)


async def test_a_private_origin_is_not_sent_to_the_function(render, web):
    with pytest.raises(ScoutError, match="only the public web"):
        await render(web.origin, allow_origins=web.origin)
    assert not web.visits


def test_a_reply_too_large_for_lambda_sheds_payloads_and_then_fails(monkeypatch):
    monkeypatch.setattr("scout_shared.read.browser.remote.MAX_PACKED_CHARS", 1000)
    noise, url = random.Random(1).randbytes(1000).hex(), "https://app.example.org/"
    reply = RenderReply.of_page(Rendered(url, 200, "é" * 9000, (Payload(url, noise),), (url,)))
    assert reply.page() == Rendered(url, 200, "é" * 9000, (), (url,))
    with pytest.raises(ScoutError, match="too_large"):
        RenderReply.of_page(Rendered(url, 200, noise))


def test_the_role_can_only_write_its_own_log():
    resources = yaml.load((FOLDER / "template.yaml").read_text(), yaml.BaseLoader)["Resources"]  # drops the tags
    role = resources["Role"]["Properties"]
    [policy] = role["Policies"]
    [statement] = policy["PolicyDocument"]["Statement"]
    assert resources["Function"]["Properties"]["Role"] == "Role.Arn"
    assert "ManagedPolicyArns" not in role
    assert statement["Action"] == ["logs:CreateLogStream", "logs:PutLogEvents"]
    assert statement["Resource"] == "Log.Arn"

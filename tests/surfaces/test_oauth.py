import asyncio
import json
import random
import time

import httpx2
import jwt
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from scout_shared import ScoutError
from scout_shared.settings import Settings
from scout_shared.store.counters import Counters
from scout_shared.surfaces.cli.main import main
from scout_shared.surfaces.oauth import keys as issuer_keys
from tests.support.aws import client as aws_client
from tests.support.aws import create_table
from tests.support.gateway import Stack, gateway
from tests.support.issuer import Issuer, private_key
from tests.support.processes import free_port, run_scout, served
from tests.support.routes import ROUTES
from tests.support.town import ADMIN_KEY, CLOCK, KEY, QUESTION
from tests.support.web import Page, json_page

METADATA = "/.well-known/oauth-protected-resource"
SECRET = "a shared secret that is long enough"


@pytest.fixture
def issuer(web, variables):
    issuer = Issuer(web)
    variables.update(issuer.variables)
    return issuer


async def ready(client, token):
    return await client.send("GET", "/ready", authorization=f"Bearer {token}")


async def statuses(client, *tokens):
    return [(await ready(client, token)).status for token in tokens]


async def sign_in_and_call(url, tool, arguments):
    async def browse(address):
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            await browser.get(address)

    async def open_url(address):
        tabs.create_task(browse(address))

    async with (
        asyncio.TaskGroup() as tabs,
        httpx2.AsyncClient(auth=BrowserAuth("A chat client", open_url=open_url), timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        return await client.call_tool(tool, arguments)


@pytest.mark.usefixtures("issuer")
async def test_the_official_mcp_client_signs_in_to_a_local_server(variables, web):
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"
    with served(variables | {"SCOUT_OAUTH_AUDIENCE": url, "SCOUT_OAUTH_SCOPES": "web:read"}, port) as server:
        found = await sign_in_and_call(url, "scout_search", {"query": QUESTION})
        log = server.log_file.read_text()
    assert CLOCK in found.content[0].text
    assert web.visits_to("/login/authorize")[0].params["scope"] == "web:read"
    assert ("an access token is needed" in log, "eyJ" in log) == (True, False)


@pytest.mark.usefixtures("issuer")
async def test_the_official_mcp_client_signs_in_to_the_stack(variables, aws, monkeypatch):
    with gateway(Stack()) as base:
        url = f"{base}/mcp/connector"
        in_stack = {"AWS_ENDPOINT_URL": aws, "SCOUT_TABLE": create_table(aws), "SCOUT_OAUTH_AUDIENCE": url}
        for name, value in (variables | in_stack | {"SCOUT_API_KEYS": KEY}).items():
            monkeypatch.setenv(name, value)
        page = await sign_in_and_call(url, "fetch", {"id": CLOCK})
    assert "built in 1887" in page.structured_content["text"]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda issuer: issuer.token(exp=int(time.time()) - 60), "has expired"),
        (lambda issuer: issuer.token(exp=None), "no exp claim"),
        (lambda issuer: issuer.token(nbf=int(time.time()) + 600), "not valid yet"),
        (lambda issuer: issuer.token(aud="scout-2"), "its audience"),
        (lambda issuer: issuer.token(aud=None, client_id="scout"), "no aud claim"),
        (lambda issuer: issuer.token(aud=None, token_use="access", client_id="other"), "no aud claim"),
        (lambda issuer: issuer.token(aud="other", token_use="access", client_id="scout"), "its audience"),
        (lambda issuer: issuer.token(token_use="id"), "an ID token"),
        (lambda issuer: issuer.token(iss="https://login.example.org/"), "its issuer"),
        (lambda issuer: issuer.token(iss=issuer.url[:-1]), "its issuer"),
        (lambda issuer: issuer.token(sub=None), "no sub claim"),
        (lambda issuer: issuer.token(sub=""), "no sub claim"),
        (lambda issuer: issuer.token(sub=7), "well-formed"),
        (lambda issuer: issuer.token("second"), "one of the issuer's keys"),
        (lambda issuer: issuer.token("second", kid="first"), "signature is wrong"),
        (lambda issuer: issuer.token("curve", kid="first"), "algorithm of the issuer's key"),
        (lambda issuer: jwt.encode(issuer.claims(), None, "none", {"kid": "first"}), "public-key algorithm"),
        (lambda issuer: jwt.encode(issuer.claims(), SECRET, "HS256", {"kid": "first"}), "public-key algorithm"),
        (lambda issuer: issuer.token().rpartition(".")[0] + ".", "signature is wrong"),
        (lambda issuer: issuer.token(padding="x" * 16_000), "over 16,000 characters"),
        (lambda issuer: "é.\ud800.c", "well-formed"),
        (lambda issuer: "opaque", "neither a valid key nor a JWT"),
    ],
)
async def test_a_bad_token_is_refused_with_the_reason(issuer, make_client, make, reason):
    response = await ready(make_client(), make(issuer))
    assert (response.status, reason in response.body) == (401, True), response.body
    assert 'error="invalid_token"' in response.headers["WWW-Authenticate"]


async def test_no_damaged_token_gets_in_or_causes_a_fault(issuer, make_client):
    client, token, chance = make_client(), issuer.token(), random.Random(1)
    places = [chance.randrange(len(token) - 2) for _ in range(200)]
    damaged = {token[:at] + chance.choice(["", "A", ".", "é", '"']) + token[at + 1 :] for at in places} - {token}
    assert set(await statuses(client, *damaged)) == {401}


async def test_keys_and_each_issuers_form_of_token_are_accepted(issuer, make_client):
    issuer.published.append("curve")
    client = make_client(api_keys=f"{KEY},a.dotted.key", oauth_audience="scout, app-client")
    cognito = issuer.token(aud=None, token_use="access", client_id="app-client")
    tokens = [KEY, "a.dotted.key", issuer.token(aud=["other", "scout"]), issuer.token("curve"), cognito]
    assert await statuses(client, *tokens) == [200] * 5


async def test_an_issuer_with_only_oauth_metadata_and_one_unnamed_key(web, make_client):
    issuer = Issuer(web, "/.well-known/oauth-authorization-server/login")
    client = make_client(oauth_issuer=issuer.url, oauth_audience="scout")
    assert await statuses(client, jwt.encode(issuer.claims(), private_key("first"), "RS256")) == [200]


async def test_a_token_counts_only_as_a_bearer_token(issuer, make_client):
    client, token = make_client(key_in_url=True), issuer.token()
    assert (await client.send("GET", f"/ready?api_key={token}", x_api_key=token)).status == 401


@pytest.mark.usefixtures("issuer")
@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/mcp/connector"])
async def test_a_local_server_is_closed_and_says_where_to_sign_in(make_client, variables, path):
    client, headers = make_client(oauth_scopes="a,b"), {"host": "scout.example.org", "x_forwarded_proto": "https"}
    refusal = await client.send("POST", path, {}, **headers)
    link = f'Bearer resource_metadata="https://scout.example.org{METADATA}{path}", scope="a b"'
    assert (refusal.status, refusal.headers["WWW-Authenticate"]) == (401, link)
    _, metadata = await client.json("GET", METADATA + path, **headers)
    assert metadata["resource"] == f"https://scout.example.org{path}"
    assert metadata["authorization_servers"] == [variables["SCOUT_OAUTH_ISSUER"]]


@pytest.mark.usefixtures("issuer")
async def test_a_request_cannot_write_into_the_challenge(make_client):
    refusal = await make_client().send("GET", '/corpus/a"\r\nb', host='a", error="x')
    assert refusal.headers["WWW-Authenticate"] == f'Bearer resource_metadata="http://localhost{METADATA}"'


async def test_there_is_no_metadata_without_an_issuer(client):
    assert (await client.send("GET", f"{METADATA}/mcp")).status == 404


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ({"sub": "auth0|7"}, 200),
        ({"sub": "AUTH0|7"}, 403),
        ({"email": "bo@Example.org", "email_verified": True}, 200),
        ({"email": "cy@staff.example.net", "email_verified": True}, 200),
        ({"email": "bo@example.org"}, 403),
        ({"email": "bo@example.org", "email_verified": "false"}, 403),
        ({"email": "cy@example.org", "email_verified": True}, 403),
        ({"email": "cy@not-staff.example.net", "email_verified": True}, 403),
        ({"sub": "@staff.example.net"}, 403),
    ],
)
async def test_the_operator_lists_who_gets_in(issuer, make_client, claims, status):
    client = make_client(oauth_users="auth0|7, Bo@example.org, @staff.example.net")
    assert await statuses(client, issuer.token(**claims)) == [status]


async def test_a_token_needs_every_scope(issuer, make_client):
    client = make_client(oauth_scopes="web read")
    assert await statuses(client, issuer.token(scope="read x web"), issuer.token(scp=["web", "read"])) == [200, 200]
    refusal = await ready(client, issuer.token(scope="web reader"))
    assert (refusal.status, 'error="insufficient_scope"' in refusal.headers["WWW-Authenticate"]) == (403, True)


async def test_no_token_is_an_admin(issuer, make_client):
    client, bearer = make_client(admin_keys=ADMIN_KEY), f"Bearer {issuer.token(sub=ADMIN_KEY, scope='admin')}"
    calls = [(route.methods[0], route.path, {}) for route in ROUTES if route.need == "admin"]
    calls.append(("POST", "/crawl", {"url": CLOCK, "corpus": "town"}))
    assert {(await client.send(*call, authorization=bearer)).status for call in calls} == {403}


async def test_each_user_has_one_rate_limit_for_all_their_tokens(issuer, make_client, monkeypatch):
    monkeypatch.setattr(Counters, "window", 1)
    tokens = [issuer.token(jti=str(number)) for number in range(3)]
    assert await statuses(make_client(rate_limit=2), *tokens, issuer.token(sub="bo")) == [200, 200, 429, 200]


async def test_packets_and_crawls_open_only_to_their_user(issuer, make_client):
    client = make_client(api_keys=KEY)
    owner, *others = (f"Bearer {each}" for each in (issuer.token(), issuer.token(jti="2"), issuer.token(sub="bo"), KEY))
    _, packet = await client.json("POST", "/research", {"query": QUESTION, "urls": [CLOCK]}, authorization=owner)
    _, crawl = await client.json("POST", "/crawl", {"urls": [CLOCK]}, authorization=owner)
    claim = {"answer": "The clock was built in 1887.", "packet_id": packet["packet_id"]}
    for call in [("POST", "/verify", claim), ("GET", f"/crawl/{crawl['id']}")]:
        assert [(await client.send(*call, authorization=each)).status for each in others] == [200, 404, 404]


async def test_keys_are_fetched_once_for_many_calls_and_made_up_key_ids(issuer, make_client, web, monkeypatch):
    monkeypatch.setattr(issuer_keys, "RETRY_SECONDS", 600)
    client = make_client()
    responses = await asyncio.gather(*(ready(client, issuer.token(kid=kid)) for kid in ["first", "a", "b", "first"]))
    assert ([each.status for each in responses], len(web.visits_to("/login/keys"))) == ([200, 401, 401, 200], 1)


@pytest.mark.parametrize(("fresh_seconds", "old_key"), [(600, 200), (0, 401)])
async def test_a_new_key_works_at_once_and_a_withdrawn_one_stops(
    issuer, make_client, monkeypatch, fresh_seconds, old_key
):
    monkeypatch.setattr(issuer_keys, "RETRY_SECONDS", 0)
    monkeypatch.setattr(issuer_keys, "FRESH_SECONDS", fresh_seconds)
    client, old, new = make_client(), issuer.token(), issuer.token("second")
    assert await statuses(client, old, new) == [200, 401]
    issuer.published = ["second"]
    assert await statuses(client, old, new, old) == [old_key, 200, 401]


@pytest.mark.parametrize(("stale_seconds", "known_key"), [(600, 200), (0, 503)])
async def test_an_issuers_outage_signs_nobody_out(issuer, make_client, web, monkeypatch, stale_seconds, known_key):
    for name, seconds in {"RETRY_SECONDS": 0, "FRESH_SECONDS": 0, "STALE_SECONDS": stale_seconds}.items():
        monkeypatch.setattr(issuer_keys, name, seconds)
    client = make_client(api_keys=KEY)
    assert await statuses(client, issuer.token()) == [200]
    web.direct("/login/keys", Page("Down", status=502))
    assert await statuses(client, issuer.token(), issuer.token("second"), KEY) == [known_key, 503, 200]


@pytest.mark.parametrize(
    ("metadata", "keys", "reason"),
    [
        ({"issuer": "https://login.example.org/"}, None, "calls itself 'https://login.example.org/'"),
        ({"jwks_uri": "http://keys.example.org/"}, None, "no https jwks_uri"),
        ({}, Page("<html>"), "no public signing key"),
        ({}, json_page({"keys": [{"kty": "oct", "kid": "first", "k": "c2VjcmV0"}]}), "no public signing key"),
    ],
)
async def test_a_fault_of_the_issuer_is_named(issuer, make_client, web, metadata, keys, reason):
    issuer.metadata |= metadata
    if keys:
        web.direct("/login/keys", keys)
    response = await ready(make_client(), issuer.token())
    assert (response.status, reason in json.loads(response.body)["error"]["message"]) == (503, True)


@pytest.mark.parametrize(
    "text", ["http://login.example.org", "https://a.org/?b", "https://a.org:99999", "a.org/.well-known/jwks.json"]
)
def test_an_issuer_that_cannot_work_safely_is_refused(text):
    with pytest.raises(ScoutError, match="SCOUT_OAUTH_ISSUER is not valid"):
        Settings.load({"SCOUT_OAUTH_ISSUER": text})


@pytest.mark.parametrize(("unset", "other"), [("ISSUER", "AUDIENCE"), ("AUDIENCE", "ISSUER")])
def test_a_server_does_not_start_with_half_of_the_settings(tmp_path, unset, other):
    done = run_scout(["serve", "--port", "0"], {"SCOUT_HOME": str(tmp_path), f"SCOUT_OAUTH_{other}": "example.org"})
    assert (done.returncode, f"SCOUT_OAUTH_{unset}" in done.stderr) == (2, True)


def test_check_finds_the_issuer_as_a_client_would(issuer, variables, monkeypatch, capsys):
    def finding(**changes):
        issuer.metadata |= changes
        main(["check", server.url])
        return next(line for line in capsys.readouterr().out.splitlines() if "sign-in" in line)

    monkeypatch.setenv("SCOUT_KEY", issuer.token())
    with served(variables) as server:
        assert finding().startswith("ok")
        assert "does not list S256" in finding(code_challenge_methods_supported=None)
        assert "calls itself" in finding(issuer=issuer.url[:-1])


def test_the_settings_secret_may_not_say_who_gets_in(variables, aws, monkeypatch):
    name = f"settings-{create_table(aws)}"
    aws_client("secretsmanager", aws).create_secret(Name=name, SecretString='{"SCOUT_OAUTH_USERS": "ann"}')
    for variable, value in (variables | {"AWS_ENDPOINT_URL": aws, "SCOUT_SETTINGS_SECRET": name}).items():
        monkeypatch.setenv(variable, value)
    status, body = Stack().send("GET", "/ready")
    assert (status, "to the parameters" in body["error"]["message"]) == (503, True)

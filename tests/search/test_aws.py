"""The aws provider's request, against the service model that botocore ships."""

import json
import re
from datetime import UTC, datetime

import botocore.session
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.serialize import create_serializer
from hypothesis import given
from hypothesis import strategies as st

from scout_shared import aws_clients
from scout_shared.errors import ScoutError
from scout_shared.search.lookup import Lookup
from scout_shared.search.providers import aws
from scout_shared.settings import Settings
from tests.search.fakes import address, sample, search
from tests.support.web import json_page

OPERATION = botocore.session.get_session().get_service_model("bedrock-agentcore").operation_model("InvokeWebSearch")
DOMAINS = st.lists(st.sampled_from(["a.org", "gov", "a.org/docs", "my_host.org", "-a.org", "a." * 130 + "org"]))
MANY = st.just([f"site{number}.org" for number in range(150)])


def check_limits(shape, value):
    """botocore's own validation leaves maximums and patterns to the service."""
    if "max" in shape.metadata:
        assert (value if isinstance(value, int) else len(value)) <= shape.metadata["max"]
    if "pattern" in shape.metadata:
        assert re.fullmatch(shape.metadata["pattern"], value)
    if shape.type_name == "structure":
        for name, member in value.items():
            check_limits(shape.members[name], member)
    for member in value if shape.type_name == "list" else ():
        check_limits(shape.member, member)


@given(
    st.sampled_from(["kiln", "kiln firing " * 40, "窯" * 500]),
    st.sampled_from(["all", "day", "year"]),
    st.sampled_from([None, "de", "en-UK", "eo"]),
    DOMAINS | MANY,
    DOMAINS | MANY,
)
def test_the_request_is_valid_and_is_what_botocore_would_send(text, recency, language, include, exclude):
    lookup = Lookup(text, "generic", recency, language, (*include,), (*exclude,), now=datetime(2026, 1, 9, tzinfo=UTC))
    request = aws.build(lookup, Settings())
    parameters = {"webSearchId": "web-search.v1", **request.json}
    check_limits(OPERATION.input_shape, parameters)
    theirs = create_serializer("rest-json").serialize_to_request(parameters, OPERATION)
    assert (request.method, request.url, request.json) == (
        theirs["method"],
        theirs["url_path"],
        json.loads(theirs["body"]),
    )


async def test_the_signature_covers_what_arrives(web, make_engine):
    web[address("aws")] = sample("aws")
    await search(make_engine(providers="aws", aws_search=True), "窯 kiln", include_domains="clay.example/firing")
    [visit] = web.visits
    assert visit.params["filters"] == {"domainFilter": {"include": ["clay.example"]}}
    signed = {name: visit.headers[name] for name in ("content-type", "x-amz-date")}
    arrived = AWSRequest("POST", visit.url, signed, visit.body)
    arrived.context["timestamp"] = signed["x-amz-date"]
    auth = SigV4Auth(Credentials("test", "test"), OPERATION.service_model.signing_name, "us-east-1")
    signature = auth.signature(auth.string_to_sign(arrived, auth.canonical_request(arrived)), arrived)
    assert visit.headers["authorization"].endswith(f"Signature={signature}")


def test_the_url_is_the_one_that_botocore_resolves(monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.delenv("AWS_ENDPOINT_URL_BEDROCK_AGENTCORE")
    endpoint = botocore.session.get_session().create_client("bedrock-agentcore").meta.endpoint_url
    assert f"https://{address('aws')}" == f"{endpoint}/web-search/web-search.v1/invoke"


async def test_a_refusal_names_the_permission_and_not_the_session_token(web, make_engine):
    web[address("aws")] = json_page({"message": "Bad signature.\nx-amz-security-token:hush"}, 403)
    with pytest.raises(ScoutError) as caught:
        await search(make_engine(providers="aws", aws_search=True))
    assert caught.value.attempts[0].detail.endswith("InvokeWebSearch. Bad signature.")


async def test_missing_credentials_are_named(make_engine, monkeypatch):
    monkeypatch.setattr(aws_clients._session(), "get_credentials", lambda: None)
    with pytest.raises(ScoutError) as caught:
        await search(make_engine(providers="aws", aws_search=True))
    assert "NoCredentialsError" in caught.value.attempts[0].detail


async def test_it_is_off_until_it_is_asked_for(make_engine):
    with pytest.raises(ScoutError, match="aws needs SCOUT_AWS_SEARCH"):
        await search(make_engine(providers="aws"))

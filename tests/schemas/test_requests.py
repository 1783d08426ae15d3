import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.errors import ScoutError
from scout_shared.operations import OPERATIONS
from scout_shared.schemas.read import ReadRequest
from scout_shared.schemas.research import ResearchRequest
from scout_shared.schemas.search import SearchRequest
from scout_shared.schemas.verify import VerifyRequest


@pytest.mark.parametrize(
    ("given", "name", "meant"),
    [
        ({"maxResults": "3"}, "max_results", 3),
        ({"max-results": 3.0}, "max_results", 3),
        ({"max_results": None, "maxResults": " 7 "}, "max_results", 7),
        ({"recency": ""}, "recency", "auto"),
        ({"intent": " Technical "}, "intent", "technical"),
        ({"rerank": "False"}, "rerank", False),
        ({"includeDomains": "https://www.NHS.uk/a, *.gov.uk"}, "include_domains", ["nhs.uk/a", "gov.uk"]),
        ({"include_domains": '["a.org", "b.org"]'}, "include_domains", ["a.org", "b.org"]),
        ({"include_domains": "[]"}, "include_domains", []),
        ({"exclude_domains": ["bücher.de", ""]}, "exclude_domains", ["xn--bcher-kva.de"]),
        ({"alternatives": "one, two\r\nthree\n"}, "alternatives", ["one, two", "three"]),
        ({"language": "PT_br"}, "language", "pt-BR"),
        ({"query": " two\n\u200bwords "}, "query", "two words"),
        ({"query": 1984}, "query", "1984"),
    ],
)
def test_search_forgives(given, name, meant):
    assert getattr(SearchRequest.parse({"query": "clock"} | given), name) == meant


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("example.org/a?b=c:d", "https://example.org/a?b=c:d"),
        ("example.org:8080/a", "https://example.org:8080/a"),
        (" <HTTP://example.org/A> ", "http://example.org/A"),
        ("//example.org", "https://example.org"),
    ],
)
def test_urls_as_typed(typed, meant):
    assert ReadRequest.parse({"url": typed}).url == meant


def test_lists_of_urls_and_evidence_as_one_string():
    urls = ResearchRequest.parse({"query": "a", "urls": "a.org/x,y, b.org,https://c.org\nd.org"}).urls
    assert urls == ["https://a.org/x,y", "https://b.org", "https://c.org", "https://d.org"]
    assert VerifyRequest.parse({"claims": "A.\nB.", "evidence": "[1] One,\ntwo"}).evidence == ["[1] One,\ntwo"]


@pytest.mark.parametrize(
    ("model", "fields", "message"),
    [
        (SearchRequest, {}, "query is required, as text of 1 to 500 characters"),
        (SearchRequest, {"query": "a" * 501}, "query must be text of 1 to 500 characters"),
        (SearchRequest, {"query": "a", "max_results": 21}, "max_results must be a whole number from 1 to 20"),
        (SearchRequest, {"query": "a", "max_results": True}, "max_results must be a whole number"),
        (SearchRequest, {"query": "a", "scope": "moon"}, "scope must be one of auto, web, news"),
        (SearchRequest, {"query": "a", "alternatives": [*"abcde"]}, "alternatives must be a list of 0 to 4"),
        (SearchRequest, {"query": "a", "limit": 3}, "Unknown field 'limit'; the fields are .*max_results"),
        (SearchRequest, {"query": "a", "max_results": 2, "maxResults": 3}, "max_results is given twice"),
        (SearchRequest, {"query": "a", "include_domains": ["a b"]}, r"include_domains\[0\]: 'a b' is not a domain"),
        (SearchRequest, {"query": "a", "language": "en.evil.org/"}, "language: must be a language code"),
        (ReadRequest, {"url": "two words"}, "url: not a web address"),
        (ReadRequest, {"url": "a.org/\r\nHost: b"}, "url: .*control character"),
        (ReadRequest, {"url": "a.org", "view": "highlights"}, "query is required when view is highlights"),
        (ReadRequest, {"url": "a.org", "offset": -1}, "offset must be a whole number, 0 or more"),
        (VerifyRequest, {"answer": "caf\udce9"}, "answer is not valid Unicode"),
        (VerifyRequest, {"answer": "It is so."}, "Give packet_id"),
    ],
)
def test_a_mistake_is_named_with_what_is_accepted(model, fields, message):
    with pytest.raises(ScoutError, match=f"invalid_request: {message}"):
        model.parse(fields)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(codec=None), max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.name)
@given(data=st.data())
def test_any_value_is_either_accepted_whole_or_refused(operation, data):
    names = st.sampled_from([*operation.request.model_fields, "other"])
    fields = dict(operation.example) | data.draw(st.dictionaries(names, ANY_JSON, max_size=2))
    try:
        request = operation.request.parse(fields)
    except ScoutError as error:
        refusal = error
    else:
        assert operation.request.model_validate_json(request.model_dump_json(exclude_unset=True)) == request
        return
    assert refusal.code == "invalid_request"

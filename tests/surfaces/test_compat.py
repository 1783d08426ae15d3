"""The drop-in routes' options. Tavily's own client is tried in test_clients.py."""

from scout_shared.surfaces.compat import tavily
from tests.support.town import CLOCK, KEY, PARAGRAPHS, QUESTION
from tests.support.web import Page, json_page


async def test_tavily_takes_an_old_clients_key_and_unknown_fields(make_client):
    client = make_client(api_keys=KEY)
    body = {"query": QUESTION, "api_key": KEY, "max_results": 50, "include_images": True, "country": "wales"}
    status, reply = await client.json("POST", "/tavily//search", body)
    assert (status, [hit["score"] for hit in reply["results"]]) == (200, [0.95, 0.93, 0.91])
    status, reply = await client.json("POST", "/tavily/search", body | {"api_key": "wrong"})
    assert (status, reply["detail"]["error"][:12]) == (401, "unauthorized")


async def test_tavily_dates_leave_out_hits_known_to_be_outside_them(client):
    _, reply = await client.json("POST", "/tavily/search", {"query": QUESTION, "end_date": "2019-12-31"})
    assert len(reply["results"]) == 2
    assert CLOCK not in [hit["url"] for hit in reply["results"]]


async def test_tavily_reads_the_hits_when_asked_to(client):
    body = {"query": QUESTION, "search_depth": "advanced", "include_raw_content": "text"}
    read, *unread = (await client.json("POST", "/tavily/search", body))[1]["results"]
    assert read["raw_content"].split("\n\n") == ["The town hall clock", *PARAGRAPHS]
    assert PARAGRAPHS[1] in read["content"]
    assert [(hit["raw_content"], bool(hit["content"])) for hit in unread] == [(None, True)] * 2


async def test_tavily_extract_fails_url_by_url_and_says_when_it_cuts(client, monkeypatch):
    monkeypatch.setattr(tavily, "MAX_CONTENT_BYTES", 100)
    _, reply = await client.json("POST", "/tavily/extract", {"urls": [CLOCK, "no such url", "walled.example.org"]})
    assert "Scout cut the page here" in reply["results"][0]["raw_content"]
    assert [failure["error"].split(":")[0] for failure in reply["failed_results"]] == ["invalid_request", "blocked"]


async def test_an_outage_is_an_error_and_not_an_empty_list(client, web):
    web.direct("/searxng", Page(status=500))
    assert (await client.send("POST", "/tavily/search", {"query": QUESTION})).status == 503
    assert (await client.send("GET", "/searxng/search?q=clock&format=json")).status == 503


async def test_searxng_pages_and_names_engines_that_failed(make_client, web):
    results = [{"url": f"https://town{n}.org/", "title": f"Clock {n}", "content": f"clock {n}"} for n in range(12)]
    web.direct("/searxng", json_page({"results": results}))
    web["www.bing.com"] = Page(status=429)
    client = make_client(providers="searxng,bing")
    form = {"content_type": "application/x-www-form-urlencoded"}
    pages = [
        (
            await client.json(
                "POST", "/searxng/search", b"q=clock&format=json&time_range=&language=all&pageno=%d" % n, **form
            )
        )[1]
        for n in (1, 2, 3)
    ]
    assert [len(page["results"]) for page in pages] == [10, 2, 0]
    assert pages[0]["unresponsive_engines"] == [["bing", "throttled"]]


async def test_tavily_extract_splits_one_string_and_never_returns_a_blank_page(client):
    _, reply = await client.json("POST", "/tavily/extract", {"urls": f"{CLOCK}, {CLOCK}?a=1,2", "query": "zebra"})
    assert [page["url"] for page in reply["results"] if "1887" in page["raw_content"]] == [CLOCK, f"{CLOCK}?a=1,2"]

import asyncio
import gzip
import itertools
import time

import pytest

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.messages import MEBIBYTE, FetchRequest
from scout_shared.read.policy import Policy
from tests.support.reading import ARTICLE, SHELL, failure, html, read, steps
from tests.support.web import Page, Web, redirect

HOST = "orchard.example.org"
URL = f"https://{HOST}/pruning"
ROBOTS = """
User-agent: *
Disallow: /

User-agent: scout
Disallow: /shed
Allow: /shed/open
Disallow: /*.csv$
"""


def ways_to(target):
    refresh = Page(html("<p>Moved.</p>", f'<meta http-equiv="refresh" content="0; url={target}">'))
    return {"redirect": redirect(target), "refresh": refresh}


@pytest.mark.parametrize("way", ["redirect", "refresh"])
@pytest.mark.parametrize("path", ["/pruning", "/t/pruning/7"])
async def test_the_guards_refusal_ends_the_chain(web, make_engine, fake_browser, way, path):
    with Web() as private:
        web[HOST] = ways_to(private.direct("/wiki", ARTICLE))[way]
        assert (await failure(make_engine(), f"https://{HOST}{path}")).code == "refused_url"
        assert private.visits == fake_browser.visits == web.visits_to("r.jina.ai") == []


@pytest.mark.parametrize("settings", [{"deny_domains": "example.net"}, {"allow_domains": "example.org"}])
@pytest.mark.parametrize("way", ["direct", "redirect", "refresh", "browser"])
async def test_the_domain_lists_hold_on_every_hop(web, make_engine, fake_browser, settings, way):
    target = "https://shop.example.net/"
    web[HOST], fake_browser.ends_at = ways_to(target).get(way, SHELL), target
    assert (await failure(make_engine(**settings), target if way == "direct" else URL)).code == "refused_url"
    assert web.visits_to("example.net") == web.visits_to("r.jina.ai") == []


async def test_domains_match_on_whole_labels(web, make_engine):
    web[HOST] = ARTICLE
    assert (await read(make_engine(deny_domains="ample.org"), URL)).method == "html"


@pytest.mark.parametrize("settings", [{"deny_domains": f"https://{HOST}/forum/"}, {"allow_domains": f"{HOST}/forums"}])
async def test_an_entry_with_a_path_covers_only_that_path(web, make_engine, settings):
    web[HOST], web[f"{HOST}/forums/away"] = ARTICLE, redirect(f"https://{HOST}/forum/1")
    engine = make_engine(**settings)
    for path in ("forum", "Forum/1", "%66orum/1", "forums/../forum/1", "forums/%2e%2e/forum", "forums/away"):
        assert f"This part of {HOST}" in (await failure(engine, f"https://{HOST}/{path}")).message
    assert (await read(engine, f"https://{HOST}/forums/1")).method == "html"


async def test_the_policy_comes_before_the_cache_and_the_fast_paths(web, make_engine):
    web[HOST], web["link.example.net"] = ARTICLE, redirect(URL)
    addresses = [URL, "https://link.example.net/"]
    for url in addresses:
        await read(make_engine(), url)
    web.visits.clear()
    strict = make_engine(deny_domains="example.org,reddit.com")
    for url in (*addresses, "https://www.reddit.com/r/trees"):
        error = await failure(strict, url)
        assert (error.code, steps(error)) == ("refused_url", "policy:blocked")
    assert web.visits == []


async def test_a_denied_api_is_skipped_for_the_page(web, make_engine):
    web["www.reddit.com"] = ARTICLE
    reply = await read(make_engine(deny_domains="photon-reddit.com"), "https://www.reddit.com/r/trees")
    assert steps(reply) == "cache:empty reddit:skipped http:ok"


async def test_an_api_cannot_redirect_past_the_allowed_domains(web, make_engine):
    web[HOST] = redirect("https://shed.example.org/t/7.json")
    assert (await failure(make_engine(allow_domains=HOST), f"https://{HOST}/t/7")).code == "refused_url"
    assert not web.visits_to("shed")


async def test_robots_rules_go_by_the_longest_match_and_are_fetched_once(web, make_engine):
    web[HOST], web[f"{HOST}/robots.txt"] = ARTICLE, Page(ROBOTS, "text/plain")
    web[f"{HOST}/go"], engine = redirect("/shed"), make_engine(robots="true", fetches_per_host=1)
    await asyncio.gather(*(read(engine, f"https://{HOST}{path}") for path in ("/", "/shed/open", "/a.csv?x")))
    for path in ("/shed/tools", "/yield/2025.csv", "/go"):
        assert (await failure(engine, f"https://{HOST}{path}")).code == "refused_url"
    assert len(web.visits_to("robots.txt")) == 1


async def test_robots_rules_are_those_for_the_operators_agent(web, make_engine):
    web[HOST], web[f"{HOST}/robots.txt"] = ARTICLE, Page(ROBOTS, "text/plain")
    assert (await failure(make_engine(robots="true", user_agent="Picker/2"), URL)).code == "refused_url"
    assert [visit.headers["user-agent"] for visit in web.visits] == ["Picker/2"]


async def test_a_failing_robots_file_forbids_for_now_and_a_missing_one_allows(web, make_engine):
    web[HOST], web[f"{HOST}/robots.txt"], engine = ARTICLE, Page(status=503), make_engine(robots="true")
    error = await failure(engine, URL)
    assert (error.code, error.retryable) == ("refused_url", True)
    web[f"{HOST}/robots.txt"] = Page(ROBOTS.replace("scout", "other"), status=404)
    assert (await read(engine, URL)).method == "html"


async def test_parallel_fetches_of_a_host_are_capped_even_through_redirects(web, make_engine):
    running, counts = set(), []

    def slow(visit):
        running.add(visit.url)
        counts.append(len(running))
        time.sleep(0.05)
        running.remove(visit.url)
        return ARTICLE

    web[HOST], web["link"] = slow, lambda visit: redirect(f"{URL}/{visit.headers['host']}")
    engine = make_engine(fetches_per_host=2)
    await asyncio.gather(*(read(engine, f"https://link{number}.example.org/") for number in range(6)))
    assert len(counts) == 6
    assert max(counts) <= 2


async def test_a_pdf_may_be_larger_than_a_page(web, make_engine):
    engine = make_engine()

    def fetch(url):
        policy = Policy(engine.settings, engine.fetcher, engine.store)
        return policy.fetch_page(FetchRequest(url), Deadline.after(20), lambda url: None)

    web["a.example.org/pdf"] = Page(b"%PDF-1.7" + bytes(11 * MEBIBYTE), "application/octet-stream")
    web["a.example.org/page"] = Page(bytes(11 * MEBIBYTE), "application/pdf")
    web["a.example.org/bomb"] = Page(gzip.compress(bytes(11 * MEBIBYTE), 1), headers={"Content-Encoding": "gzip"})
    web["a.example.org/endless"] = lambda _: Page(itertools.chain([b"%PDF-"], itertools.repeat(bytes(MEBIBYTE), 99)))
    assert len((await fetch("http://a.example.org/pdf")).body) > 11 * MEBIBYTE
    for path in ("page", "bomb", "endless"):
        with pytest.raises(ScoutError, match=r"too_large.*10 MB for a page, 30 MB for PDF"):
            await fetch(f"http://a.example.org/{path}")

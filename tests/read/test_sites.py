"""Each site has a synthetic fixture pair in sites/: an address with the API's replies, and the Markdown they give."""

import base64
import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.read.sites.registry import SITES, find_fast_path
from scout_shared.read.sites.thread import MAX_POSTS, Post, Thread, depth_first
from scout_shared.text.markup import code_blocks
from tests.support.pdf_files import column, pdf
from tests.support.reading import ARTICLE, PROSE, TEXT, failure, read, steps
from tests.support.web import Page, json_page, redirect

FIXTURES = Path(__file__).with_name("sites")
ARCTIC = "arctic-shift.photon-reddit.com/api"
REPO = "api.github.com/repos/ada/pruner"
KEY = "made-up-key-0123456789"
README = json_page(
    {"path": "README.md", "content": base64.b64encode(f"{TEXT}\n\n[Guide](docs/a.md)".encode()).decode()}
)

each_site = pytest.mark.parametrize("name", [site.name for site in SITES])


def serve(web, name, instead=None):
    fixture = json.loads((FIXTURES / f"{name}.json").read_text())
    web[fixture["url"].removeprefix("https://")] = ARTICLE
    for prefix, reply in fixture["replies"].items():
        web[prefix] = instead or (Page(reply, "text/xml") if isinstance(reply, str) else json_page(reply))
    return fixture["url"]


def codes(reply):
    return [notice.code for notice in reply.warnings]


@each_site
async def test_a_site_reads_as_its_fixture_says(web, make_engine, name):
    reply = await read(make_engine(), serve(web, name))
    assert f"{reply.text}\n" == (FIXTURES / f"{name}.md").read_text("utf-8")
    assert (reply.method, reply.confidence, reply.published, reply.warnings) == (name, 0.99, "2024-03-01", [])


@each_site
async def test_a_failing_api_falls_back_to_the_page(web, make_engine, name):
    engine = make_engine()
    for answer in (Page(status=429), Page("<p>Down"), json_page(None), json_page([7]), json_page({"data": [7]})):
        assert (await read(engine, serve(web, name, answer), fresh=True)).method == "html"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://redd.it/abc123", "reddit"),
        ("https://i.redd.it/abc123", None),
        ("https://www.reddit.com/comments/abc123.json", "reddit"),
        ("https://www.reddit.com/r/orchards/top/?t=week", "reddit"),
        ("https://www.reddit.com/r/orchards/wiki/index", None),
        ("https://notreddit.com/r/orchards", None),
        ("https://reddit.com.example.org/r/orchards", None),
        ("https://superuser.com/a/12/34", "stackexchange"),
        ("https://stackoverflow.com/questions/tagged/python", None),
        ("https://news.ycombinator.com/user?id=77", None),
        ("https://github.com/ada/pruner.git", "github"),
        ("https://github.com/ada/pruner/tree/main/docs", "github"),
        ("https://github.com/ada/pruner/tree/main/%2e%2e/%2e%2e/secret", None),
        ("https://github.com/ada/pruner/releases", None),
        ("https://github.com/topics/trees", None),
        ("https://docs.github.com/en/rest", None),
        ("https://arxiv.org/abs/hep-th/9901001", "arxiv"),
        ("https://arxiv.org/pdf/2403.00077", None),
        ("https://forum.example.org/t/77/3", "discourse"),
        ("https://forum.example.org/t/plums", None),
    ],
)
def test_which_addresses_have_a_fast_path(url, name):
    match = find_fast_path(url)
    assert (match and match[0].name) == name


@pytest.mark.parametrize(("length", "method"), [(80, "html"), (81, "hackernews")])
async def test_eighty_characters_are_a_miss(web, make_engine, length, method):
    story = json_page({"title": "Ask", "text": f"<p>{'x' * (length - 3)}</p>", "children": []})
    assert (await read(make_engine(), serve(web, "hackernews", story))).method == method


async def test_a_hanging_api_leaves_time_for_the_page(web, make_engine):
    reply = await read(make_engine(), serve(web, "arxiv", web.hang), seconds=3)
    assert steps(reply) == "cache:empty arxiv:timeout http:ok"


async def test_a_short_link_to_a_blocked_site_takes_its_fast_path(web, make_engine):
    web["link.example.org"], web["old.reddit.com/r/orchards/comments/abc123/plums/"] = (
        redirect(serve(web, "reddit")),
        Page(status=403),
    )
    assert steps(await read(make_engine(), "link.example.org")) == "cache:empty http:blocked reddit:ok"


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("reddit", "/comments/tree"),
        ("stackexchange", "/answers"),
        ("discourse", "/posts.json"),
        ("github", "/comments"),
    ],
)
async def test_a_thread_without_its_replies_says_so(web, make_engine, name, part):
    url = serve(web, name)
    web[next(prefix for prefix in web.answers if part in prefix)] = Page(status=429)
    reply = await read(make_engine(), url)
    assert (reply.method, codes(reply)) == (name, ["truncated"])


async def test_reddit_retries_an_overloaded_archive_and_counts_collapsed_comments(web, make_engine):
    url = serve(web, "reddit")
    answers = [
        json_page({"data": [{"kind": "more", "data": {"children": ["a", "b"]}}]}),
        json_page({"data": None}, 422),
    ]
    web[f"{ARCTIC}/comments/tree?link_id=t3_abc123"] = lambda visit: answers.pop()
    assert (await read(make_engine(), url)).warnings[0].message.endswith("about 2.")


@pytest.mark.parametrize("is_archived", [True, False])
async def test_a_reddit_share_link_leads_to_its_thread(web, make_engine, is_archived):
    thread = serve(web, "reddit")
    known = [{"resolved_path": "/r/orchards/comments/abc123/plums?share_id=x"}]
    web[f"{ARCTIC}/short_links"] = json_page({"data": known if is_archived else []})
    web["www.reddit.com/r/orchards/s/Zx9"] = Page(status=403) if is_archived else redirect(thread)
    assert steps(await read(make_engine(), "reddit.com/r/orchards/s/Zx9")) == "cache:empty reddit:ok"


async def test_a_linked_answer_is_shown_however_low_it_ranks(web, make_engine):
    serve(web, "stackexchange")
    answer = {"answer_id": 5, "question_id": 77, "score": -2, "body": "<p>Never.</p>"}
    web["api.stackexchange.com/2.3/answers/5"] = json_page({"items": [answer]})
    assert (await read(make_engine(), "gardening.stackexchange.com/a/5")).text.endswith("answer\n\nNever.")


async def test_a_subreddit_lists_its_newest_posts(web, make_engine):
    post = {"id": "a1", "title": "Plums", "selftext": TEXT, "author": "ada", "score": 2, "num_comments": 5}
    web[f"{ARCTIC}/posts/search?subreddit=orchards"] = json_page({"data": [post]})
    reply = await read(make_engine(), "reddit.com/r/orchards/")
    assert "## ada · 2 points · 5 comments\n\n[Plums](https://www.reddit.com/comments/a1)\n\nApple trees" in reply.text
    assert codes(reply) == ["archive_copy"]


async def test_stack_exchange_follows_an_answers_link_and_heeds_a_backoff(web, make_engine):
    serve(web, "stackexchange")
    answer = json.dumps({"items": [{"question_id": 77}], "backoff": 60}).encode()
    web["api.stackexchange.com/2.3/answers/5"], engine = Page(gzip.compress(answer)), make_engine(stackexchange_key=KEY)
    assert (await read(engine, "gardening.stackexchange.com/a/5")).method == "stackexchange"
    assert {visit.params["key"] for visit in web.visits} == {KEY}
    assert "stackexchange:throttled" in steps(await failure(engine, "gardening.stackexchange.com/a/6"))


async def test_firebase_stands_in_for_algolia(web, make_engine):
    items = {
        1: {"title": "Ask HN: Pruning?", "text": PROSE, "by": "ada", "kids": [3, 2, 9], "descendants": 4},
        2: {"by": "bo", "text": "Second."},
        3: {"by": "cy", "text": "First.", "kids": [4, 5]},
        4: {"by": "di", "text": "A reply."},
        5: {"by": "spammer", "text": "Buy.", "dead": True},
    }
    for number, item in items.items():
        web[f"hacker-news.firebaseio.com/v0/item/{number}.json"] = json_page(item)
    reply = await read(make_engine(), "news.ycombinator.com/item?id=1")
    assert reply.text.endswith("## cy\n\nFirst.\n\n> **di**\n>\n> A reply.\n\n## bo\n\nSecond.")
    assert codes(reply) == ["truncated"]


async def test_a_public_repository_is_read_with_the_token(web, make_engine):
    web[REPO] = json_page({"private": False, "description": "Plans cuts", "stargazers_count": 1200})
    web[f"{REPO}/readme"] = README
    reply = await read(make_engine(github_token=KEY), "github.com/ada/pruner")
    assert reply.text.startswith(f"# ada/pruner\n\nPlans cuts · 1,200 stars\n\n{TEXT}")
    assert [visit.headers["authorization"] for visit in web.visits] == [f"Bearer {KEY}"] * 2
    links = (await read(make_engine(), "github.com/ada/pruner", view="links")).links
    assert [link.url for link in links] == ["https://github.com/ada/pruner/blob/HEAD/docs/a.md"]


@pytest.mark.parametrize("path", ["", "/issues/7", "/pull/7", "/tree/main/docs", "/blob/main/a.py"])
async def test_the_token_opens_no_private_repository(web, make_engine, writes, path):
    secret = {"private": True, "description": TEXT, "title": TEXT, "state": "open"} | json.loads(README.body)
    for host in ("api.github.com", "raw.githubusercontent.com"):
        web[host] = lambda visit: json_page(secret) if "authorization" in visit.headers else Page(status=404)
    error = await failure(make_engine(github_token=KEY), f"github.com/ada/pruner{path}")
    assert (error.code, steps(error), writes) == ("not_found", "cache:empty github:empty http:empty", [])


async def test_a_readme_is_read_as_a_file_when_the_quota_is_spent(web, make_engine):
    web["api.github.com"] = json_page({}, 403, {"X-RateLimit-Remaining": "0"})
    web["raw.githubusercontent.com/ada/pruner/HEAD/README.md"] = Page(TEXT, "text/plain")
    assert (await read(make_engine(), "github.com/ada/pruner")).text == f"# ada/pruner\n\n{TEXT}"


async def test_a_source_file_is_fenced_exactly(web, make_engine):
    source = f"<html>\n    <!-- ``` -->\n{PROSE}\n</html>"
    web["raw.githubusercontent.com/ada/pruner/fix/plums/a%20b.html"] = Page(source, "text/plain")
    reply = await read(make_engine(), "github.com/ada/pruner/blob/fix/plums/a%20b.html#L2")
    assert reply.text == f"````html\n{source}\n````"


async def test_a_pdf_in_a_repository_is_read_as_one(web, make_engine):
    web["raw.githubusercontent.com/ada/pruner/main/guide.pdf"] = Page(
        pdf(column(["Apples are cut in winter."]), column(["Plums wait for summer."])), "application/octet-stream"
    )
    reply = await read(make_engine(), "github.com/ada/pruner/blob/main/guide.pdf", find="plums")
    assert (reply.method, steps(reply), reply.matches[0].page) == ("pdf", "cache:empty github:ok", 2)


def test_a_very_deep_thread_is_walked_without_recursion_and_cut():
    nodes = depth_first([0], lambda node: [node + 1] if node < MAX_POSTS + 4 else [])
    document = Thread("Deep", None, [Post("ada", "Yes.", depth=depth) for _, depth in nodes]).document("", "forum")
    assert document.markdown.count("Yes.") == MAX_POSTS
    assert document.warnings[0].message.endswith("about 5.")


@given(st.lists(st.sampled_from(["```", "````py", "~~~", "> ```", "- ```", "text", ""]), max_size=6))
def test_no_post_can_swallow_the_next(lines):
    markdown = Thread("Fences", Post("ada", "\n".join(lines)), [Post("bo", "Last.")]).document("", "forum").markdown
    assert all(end <= markdown.index("## bo") for _, end in code_blocks(markdown))

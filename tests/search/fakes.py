"""Made-up providers for the fake web. Every reply under replies/ is synthetic, and answers QUERY."""

from pathlib import Path
from xml.sax.saxutils import escape

from scout_shared.deadline import Deadline
from scout_shared.schemas.search import SearchRequest
from scout_shared.search.lookup import Lookup
from scout_shared.search.providers.registry import PROVIDERS
from scout_shared.settings import Settings
from tests.support.web import Page, json_page

QUERY = "kiln firing"
REPLIES = Path(__file__).parent / "replies"
SECRET = "a-very-private-key"
KEYS = {name: SECRET for provider in PROVIDERS.values() for name in provider.needs} | {
    "searxng_url": "https://searx.example",
    "aws_search": True,
    "github_token": SECRET,
    "stackexchange_key": SECRET,
}
SEARXNG = {"searxng_url": KEYS["searxng_url"]}


def address(name):
    """The prefix under which the fake web answers for a provider."""
    provider = PROVIDERS[name]
    request = provider.build(Lookup(QUERY), Settings(**KEYS))
    return (provider.sign(request) if provider.sign else request).url.removeprefix("https://")


def sample(name):
    (reply,) = REPLIES.glob(f"{name}.reply.*")
    return Page(reply.read_bytes())


def entry(url, title=None, content=None, published=None):
    return {
        "url": url,
        "title": title or "Kiln firing",
        "content": content or "On kiln firing.",
        "publishedDate": published,
    }


def listing(*entries):
    """As SearXNG and Tavily answer."""
    return json_page({"results": [entry(each) if isinstance(each, str) else each for each in entries]})


def plenty(count=5):
    return listing(*(f"https://site{number}.example/" for number in range(count)))


def feed(*items):
    """As Bing answers, from (link, title), or Google News, from (link, title, publisher's host, date)."""

    def item(link, title, host=None, date=""):
        source = f'<source url="https://{host}">{host}</source><pubDate>{date}</pubDate>' if host else ""
        return f"<item><link>{escape(link)}</link><title>{escape(title)}</title>{source}</item>"

    return Page(f"<rss><channel>{''.join(item(*fields) for fields in items)}</channel></rss>", "text/xml")


def news_link(name):
    return f"https://news.google.com/rss/articles/{name}?oc=5"


async def search(engine, query=QUERY, seconds=20, **fields):
    return await engine.searcher.search(SearchRequest.parse({"query": query} | fields), Deadline.after(seconds))


def outcomes(result):
    return [(attempt.name, attempt.outcome) for attempt in result.attempts]


def links(reply):
    return [hit.url for hit in reply.hits]

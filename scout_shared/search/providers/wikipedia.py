"""Wikipedia's search API, in the query's language."""

from urllib.parse import quote

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import Fields, failed, fields, html_text, json_fields, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.settings import Settings
from scout_shared.version import __version__

# Any other code gets English, so that a made-up language cannot fail against a host that does not exist.
_WIKIS = {"nb": "no", "fil": "tl"} | {
    code: code
    for code in """af ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fr ga gl gu he hi hr hu hy id is it ja ka
    kk km kn ko la lt lv mk ml mn mr ms my ne nl nn no pa pl pt ro ru si sk sl sq sr sv sw ta te th tl tr uk ur uz vi
    zh""".split()  # noqa: SIM905
}


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    params = {
        "action": "query",
        "list": "search",
        "srsearch": lookup.keywords(6)[:300],
        "srlimit": "5",
        "format": "json",
    }
    # Wikimedia allows twenty times the rate to a client that says whom to contact.
    agent = f"Scout/{__version__} ({settings.contact})" if settings.contact else f"Scout/{__version__}"
    return FetchRequest(f"{_wiki(lookup)}/w/api.php", params=params, headers={"User-Agent": agent})


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    error = fields(body.get("error"))
    if response.status == 429 or error.get("code") in ("ratelimited", "maxlag"):
        raise failed("throttled", response, "over its rate limit, which is higher when SCOUT_CONTACT is set")
    require_success(response, error.get("info"))
    if error:
        raise failed("error", response, error.get("info"))
    return ParsedReply.of(_result(page, lookup) for page in records(fields(body.get("query")).get("search")))


def _result(page: Fields, lookup: Lookup) -> Result | None:
    if not isinstance(title := page.get("title"), str):
        return None
    path = quote(title.replace(" ", "_"), safe="/:(),'!*", errors="replace")
    # A page's timestamp is its last edit, not a publication date, so it is left out.
    return Result.of(f"{_wiki(lookup)}/wiki/{path}", title, html_text(page.get("snippet")))


def _wiki(lookup: Lookup) -> str:
    return f"https://{_WIKIS.get(lookup.locale.language, 'en')}.wikipedia.org"


PROVIDER = Provider("wikipedia", build, parse, intents=("factual", "research", "academic"), site="wikipedia.org")

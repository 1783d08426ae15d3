"""Made-up pages, a stand-in browser, and a short way to read."""

import pytest

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.read.browser.renderer import Rendered
from scout_shared.schemas.read import ReadRequest
from tests.support.web import Page, json_page

PARAGRAPHS = [
    "Apple trees are pruned in late winter, while they are dormant and the shape of the crown is easy to judge.",
    "Dead and crossing branches come out first, each with a clean cut just outside the collar at its base.",
    "No more than a quarter of the crown should go in one year, or the tree answers with a thicket of water shoots.",
    "Plums are the exception, because silver leaf enters their wounds in the cold, so they wait until midsummer.",
    "Young trees are trained to an open goblet of four or five limbs, which lets light and air reach all the fruit.",
    "Tools are wiped with spirit between one tree and the next, so that canker is not carried along the row.",
]
TEXT = "\n\n".join(PARAGRAPHS)
PROSE = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)


def html(body, head="", title="Pruning"):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


ARTICLE = Page(html(f"<article><h1>Pruning</h1>{PROSE}</article>"))
SHELL = Page(html('<div id="root"></div><script src="/app.js"></script>'))
THIN = Page(html(f'<div id="root"><p>{PARAGRAPHS[0]}</p></div><script src="/app.js"></script>'))
BOT_CHECK = html(
    "<p>Checking your browser before accessing the site.</p><p>Verify you are human.</p>", "", "Just a moment..."
)
JINA_COPY = json_page({"code": 200, "data": {"title": "Pruning", "content": TEXT}})


class FakeBrowser:
    """Shows `html`, or raises it if it is an error."""

    def __init__(self):
        self.html = ARTICLE.body
        self.status = 200
        self.ends_at = None
        self.extras = {}
        self.visits = []

    async def render(self, url, deadline):
        self.visits.append(url)
        if isinstance(self.html, ScoutError):
            raise self.html
        return Rendered(self.ends_at or url, self.status, self.html, **self.extras)

    async def aclose(self):
        pass


async def read(engine, url, seconds=20, **fields):
    return await engine.reader.read(ReadRequest(url=url, **fields), Deadline.after(seconds))


async def failure(engine, url, seconds=20, **fields):
    with pytest.raises(ScoutError) as caught:
        await read(engine, url, seconds, **fields)
    return caught.value


def steps(result):
    """The attempts of a reply or an error, as "cache:empty http:ok"."""
    return " ".join(f"{attempt.name}:{attempt.outcome}" for attempt in result.attempts)

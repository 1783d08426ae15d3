"""Turns the best of a page's payloads into a document."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from scout_shared.document import Document
from scout_shared.extraction.candidates import contains_most_of, content_size
from scout_shared.extraction.finish import from_markdown
from scout_shared.extraction.hydration.article import MIN_ARTICLE_CHARS, Article, all_prose, find_article
from scout_shared.extraction.hydration.json_ld import entities
from scout_shared.extraction.hydration.payloads import discourse_posts, payloads

MAX_PAYLOADS = 8

# The properties of schema.org types that hold content, in reading order.
_CONTENT_PROPERTIES = (
    "articleBody text reviewBody transcript recipeIngredient recipeInstructions step acceptedAnswer "
    "suggestedAnswer comment"
)
_TEASER_CHARS = 800
_DESCRIBED_TYPES = ("Product", "JobPosting", "Event", "Course", "Recipe", "HowTo")


def read_hydration(tree: LexborHTMLParser, url: str, shown: Document, *, shows_content: bool) -> Document | None:
    """Where the page shows content of its own, only a payload that is plainly about that page counts."""
    articles = [
        article
        for article in _articles(tree, url, shown)
        if len(article.markdown) >= MIN_ARTICLE_CHARS
        and (not shows_content or article.is_named or contains_most_of(article.markdown, shown.markdown))
    ]
    if not articles:
        return None
    # JSON-LD has often lost its headings and links, so a payload with as much text is the better copy.
    article = max(
        articles, key=lambda article: content_size(article.markdown) * (1.2 if "\n#" in article.markdown else 1)
    )
    document = from_markdown(
        article.markdown,
        url,
        "hydration",
        article.title or shown.title,
        author=shown.author,
        published=shown.published,
        language=shown.language,
    )
    links = {link.url: link for link in (*shown.links, *document.links)}
    return replace(document, links=tuple(links.values()), json_ld=shown.json_ld)


def _articles(tree: LexborHTMLParser, url: str, shown: Document) -> Iterator[Article]:
    for payload in islice(payloads(tree), MAX_PAYLOADS):
        if article := find_article(payload, url, shown.title):
            yield article
    yield Article(all_prose(discourse_posts(tree), url), is_named=True)
    things = list(entities(shown.json_ld))
    headline = next((name for thing in things if isinstance(name := thing.get("headline"), str)), "")
    yield Article(all_prose([_content(thing) for thing in things], url), headline, is_named=True)


def _content(thing: dict[str, Any]) -> dict[str, Any]:
    """An article's `description` is usually a teaser, but a product's or a job's is the page."""
    kind = str(thing.get("@type"))
    content = {"question": thing.get("name")} if kind == "Question" else {}
    long = "articleBody" not in thing and len(str(thing.get("description"))) > _TEASER_CHARS
    if long or any(name in kind for name in _DESCRIBED_TYPES):
        content["description"] = thing.get("description")
    content |= {key: thing.get(key) for key in _CONTENT_PROPERTIES.split()}
    if isinstance(ingredients := content["recipeIngredient"], list):
        items = [{"type": "li", "text": item} for item in ingredients]
        content["recipeIngredient"] = {"type": "ul", "children": items}
    return content

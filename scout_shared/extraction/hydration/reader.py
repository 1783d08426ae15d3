"""Turns the best of a page's payloads into a document."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from scout_shared.document import Document
from scout_shared.extraction.finish import from_markdown
from scout_shared.extraction.fusion import retells, substance
from scout_shared.extraction.hydration.article import MIN_ARTICLE_CHARS, Article, find_article
from scout_shared.extraction.hydration.json_ld import entities
from scout_shared.extraction.hydration.payloads import payloads

# The properties of schema.org types that hold content, in reading order.
_CONTENT_PROPERTIES = (
    "articleBody text reviewBody transcript recipeIngredient recipeInstructions step acceptedAnswer "
    "suggestedAnswer comment"
)
_DESCRIBED_TYPES = ("Product", "JobPosting", "Event", "Course", "Recipe", "HowTo")


def read_hydration(html: str, url: str, shown: Document, *, shows_content: bool) -> Document | None:
    """Where the page shows content of its own, only a payload that is plainly about that page counts."""
    articles = [
        article
        for article in _articles(html, url, shown)
        if len(article.markdown) >= MIN_ARTICLE_CHARS
        and (not shows_content or article.is_named or retells(article.markdown, shown.markdown))
    ]
    if not articles:
        return None
    # JSON-LD has often lost its headings and links, so a payload with as much text is the better copy.
    article = max(articles, key=lambda article: substance(article.markdown) * (1.2 if "\n#" in article.markdown else 1))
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


def _articles(html: str, url: str, shown: Document) -> Iterator[Article]:
    for _, payload in payloads(html):
        if article := find_article(payload, url, shown.title):
            yield article
    things = list(entities(shown.json_ld))
    if article := find_article([_content(thing) for thing in things], url, shown.title):
        headline = next((name for thing in things if isinstance(name := thing.get("headline"), str)), "")
        yield Article(article.markdown, headline, is_named=True)


def _content(thing: dict[str, Any]) -> dict[str, Any]:
    """An article's `description` is a teaser, but a product's or a job's is the page."""
    kind = str(thing.get("@type"))
    content = {"question": thing.get("name")} if kind == "Question" else {}
    if any(name in kind for name in _DESCRIBED_TYPES):
        content["description"] = thing.get("description")
    content |= {key: thing.get(key) for key in _CONTENT_PROPERTIES.split()}
    if isinstance(ingredients := content["recipeIngredient"], list):
        items = [{"type": "li", "text": item} for item in ingredients]
        content["recipeIngredient"] = {"type": "ul", "children": items}
    return content

"""Turns the best of a page's payloads into a document."""

from scout_shared.document import Document
from scout_shared.extraction.finish import from_markdown
from scout_shared.extraction.hydration.json_ld import entities


def read_hydration(html: str, url: str, shown: Document) -> Document | None:
    bodies = [body for entity in entities(shown.json_ld) if isinstance(body := entity.get("articleBody"), str)]
    return from_markdown(max(bodies, key=len), url, "hydration", shown.title) if bodies else None

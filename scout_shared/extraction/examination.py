"""What one look at a reply's bytes found."""

from dataclasses import dataclass
from typing import Any

from scout_shared.document import Document
from scout_shared.errors import ScoutError


@dataclass(frozen=True, slots=True)
class Examination:
    candidates: tuple[Document, ...] = ()  # the visible content, the hydration content, or both
    refusal: ScoutError | None = None  # set exactly when there is no candidate
    redirect: str | None = None  # the absolute target of a meta-refresh stub, not yet guarded
    json_ld: tuple[Any, ...] = ()
    api_endpoints: tuple[str, ...] = ()
    thin: bool = False  # there is little content and the page looks script-built, so a browser may find more

"""The request and reply models of the API, one file for each operation.

Defining a model takes a millisecond of a cold start, so `schemas.search` and the rest are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scout_shared.schemas import ask, corpus, crawl, health, map, read, research, search, verify
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")


__all__ = ["ask", "corpus", "crawl", "health", "map", "read", "research", "search", "verify"]

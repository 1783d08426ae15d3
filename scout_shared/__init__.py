"""Scout gives AI agents the web. The names in `__all__` are the whole public interface; modules are internal."""

from importlib import import_module
from typing import TYPE_CHECKING

from scout_shared.version import __version__

if TYPE_CHECKING:
    from scout_shared.errors import ScoutError
    from scout_shared.extraction.extract import extract
    from scout_shared.surfaces.python import BlockingScout, Scout

__all__ = ["BlockingScout", "Scout", "ScoutError", "__version__", "extract"]

# Loaded on first use, so that a Lambda handler imports only what it serves.
_HOMES = {
    "BlockingScout": "surfaces.python",
    "Scout": "surfaces.python",
    "ScoutError": "errors",
    "extract": "extraction.extract",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

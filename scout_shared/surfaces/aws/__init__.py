"""Scout on Lambda. Powertools logs to standard output, so it is imported here and nowhere else.

This runs before a handler's other imports, which makes it the place for what shortens a cold start.
"""

import gc
import os

_USUAL_THRESHOLD = gc.get_threshold()

# Starting makes many objects and little garbage, so the collector waits until `end_cold_start`.
gc.set_threshold(2_000_000)
# Pydantic would read every installed package's metadata to look for plugins.
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def end_cold_start() -> None:
    """Lets the collector run as usual, over everything but what has been loaded so far."""
    if gc.get_threshold() != _USUAL_THRESHOLD:
        gc.freeze()
        gc.set_threshold(*_USUAL_THRESHOLD)

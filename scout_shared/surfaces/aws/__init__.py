"""Scout on Lambda. Powertools logs to standard output, so it is imported here and nowhere else.

This module runs before a handler's other imports, so the cold-start tuning is here.
"""

import gc
import os

_USUAL_THRESHOLD = gc.get_threshold()

# Imports create many objects and little garbage, so garbage collection is put off until `end_cold_start`.
gc.set_threshold(2_000_000)
# Pydantic would read every installed package's metadata to look for plugins.
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def end_cold_start() -> None:
    """Resumes garbage collection, leaving out the objects that exist so far."""
    if gc.get_threshold() != _USUAL_THRESHOLD:
        gc.freeze()
        gc.set_threshold(*_USUAL_THRESHOLD)

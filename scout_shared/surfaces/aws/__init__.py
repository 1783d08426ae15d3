"""Scout on Lambda. Powertools logs to standard output, so it is imported here and nowhere else.

This runs before a handler's other imports, which makes it the place for what shortens a cold start.
"""

import gc
import os

# Importing makes many objects and no garbage, so at the default threshold the collector runs often for nothing.
gc.set_threshold(200_000)
# Pydantic would read every installed package's metadata to look for plugins.
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")

"""Drop-in APIs: routes that answer as other services do, so that their clients need only a new base URL.

Each module declares its schemas, routes and error format as an `Api`, and has one line in `http.routes.MOUNTS`.
"""

from pydantic import ConfigDict

from scout_shared.schemas.base import Request


class ForeignRequest(Request):
    # These clients send options that Scout does not have, and expect no error.
    model_config = ConfigDict(extra="ignore")


def score_at(rank: int) -> float:
    """A score from 0 to 1 for clients that sort or filter by one. It depends only on the rank, counted from 0."""
    return round(0.95 - 0.02 * rank, 2)

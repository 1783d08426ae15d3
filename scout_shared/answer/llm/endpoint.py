"""One JSON request to the model server that the operator named."""

from typing import Any

from scout_shared.answer.llm.model import RefusalError, dig
from scout_shared.deadline import Deadline
from scout_shared.net.fetch import Fetcher
from scout_shared.net.messages import Request, Response
from scout_shared.settings import Settings

_EXPLANATIONS: tuple[tuple[str | int, ...], ...] = (
    ("error", "message"),
    ("errors", 0, "message"),
    ("error",),
    ("message",),
    ("detail",),
)


class Endpoint:
    def __init__(self, url: str, settings: Settings, fetcher: Fetcher) -> None:
        self._url = url
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if (key := settings.model_key) else {}
        self._fetcher = fetcher

    async def post(self, body: dict[str, Any], deadline: Deadline) -> Response:
        request = Request(self._url, "POST", headers=self._headers, json=body, follow=False, trusted=True)
        response = await self._fetcher.fetch(request, deadline)
        # Gateways and Workers AI can send an error with status 200.
        if (said := _explanation(response)) or response.status != 200:
            raise RefusalError(response.status, said, retry_after=response.retry_after)
        return response


def _explanation(response: Response) -> str:
    try:
        body = response.json()
    except ValueError:
        return ""
    return next((said for path in _EXPLANATIONS if isinstance(said := dig(body, *path), str)), "")

"""Reads a page through its site's API, for the sites in `sites/registry.py`."""

from dataclasses import dataclass

from scout_shared.deadline import Deadline
from scout_shared.extraction.candidates import Extraction
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.net.messages import Response
from scout_shared.read.policy import Policy, is_denied
from scout_shared.read.service import MISS_CHARS, UNEXPECTED_SHAPE, ApiClient, malformed_reply
from scout_shared.read.sites.fast_path import FastPath
from scout_shared.read.sites.registry import Site
from scout_shared.read.state import FetchedPage, ReadState, Step, StepResult
from scout_shared.settings import Settings
from scout_shared.threads import COMPUTE
from scout_shared.urls import without_userinfo

SITE_SECONDS = 8.0

_SHARE_OF_TIME = 0.4  # the rest is for the later steps, in case the API fails


@dataclass(eq=False)
class SiteStep(Step):
    site: Site
    path: FastPath
    settings: Settings
    policy: Policy
    extractor: Extractor
    backoffs: dict[str, Deadline]

    def __post_init__(self) -> None:
        self.name = self.site.name

    def skip_reason(self, state: ReadState) -> str | None:
        if state.request.render == "always":
            return "render is always"
        if state.headers:
            return "the request's headers are for the page, not for its API"
        if is_denied(self.path.service, self.settings):
            return "the operator has denied the domain of its API"
        return "this host had no such API last time" if self.name in state.profile.skips else None

    def timeout(self, state: ReadState) -> float:
        return min(SITE_SECONDS, _SHARE_OF_TIME * state.deadline.remaining)

    async def run(self, state: ReadState, deadline: Deadline) -> StepResult:
        url = without_userinfo(state.last_url)
        try:
            content = await self.path.read(ApiClient(self.settings, self.policy, deadline, self.backoffs))
            if isinstance(content, Response):
                return StepResult(url, await self._extract_file(content, deadline))
            if await COMPUTE.run(lambda: content.own_chars) <= MISS_CHARS:
                return StepResult(url, Extraction(), state.problem, f"it held {MISS_CHARS} characters or fewer")
            document = await COMPUTE.run(content.document, url, self.name)
        except UNEXPECTED_SHAPE:
            raise malformed_reply("the site's API") from None
        return StepResult(url, Extraction((document,)))

    def skip_next_time(self, state: ReadState, page: FetchedPage) -> bool | None:
        """A site that is recognised only by its paths may prove not to have the API."""
        error = None if self.site.domains else state.errors.get(self)
        return error.code in ("not_found", "unsupported_content") if error else None

    async def _extract_file(self, file: Response, deadline: Deadline) -> Extraction:
        found = await self.extractor.extract(file.body, file.url, file.content_type, deadline)
        if found.refusal and not found.scan:
            raise found.refusal
        return found

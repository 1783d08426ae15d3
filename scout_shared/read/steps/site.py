"""A site's fast path as a step of the chain."""

from dataclasses import dataclass

from scout_shared.deadline import Deadline
from scout_shared.extraction.candidates import Extraction
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.net.messages import Response
from scout_shared.read.domains import is_denied
from scout_shared.read.policy import Policy
from scout_shared.read.service import MISS_CHARS, UNEXPECTED_SHAPE, Api, odd_reply
from scout_shared.read.sites.site import FastPath
from scout_shared.read.trail import Finding, Trail
from scout_shared.settings import Settings
from scout_shared.threads import COMPUTE
from scout_shared.urls import without_userinfo

SITE_SECONDS = 8.0

_SHARE_OF_TIME = 0.4  # the rest is for the page, should the fast path miss


@dataclass(frozen=True, slots=True)
class SiteStep:
    name: str
    path: FastPath
    settings: Settings
    policy: Policy
    extractor: Extractor
    rests: dict[str, Deadline]

    def excuse(self, trail: Trail) -> str | None:
        if trail.request.render == "always":
            return "render is always"
        if is_denied(self.path.service, self.settings):
            return "the operator has denied the domain of its API"
        return "this host had no such API last time" if self.name in trail.profile.skips else None

    def seconds(self, trail: Trail) -> float:
        return min(SITE_SECONDS, _SHARE_OF_TIME * trail.log.deadline.remaining)

    async def take(self, trail: Trail, deadline: Deadline) -> Finding:
        url = without_userinfo(trail.last_url)
        try:
            content = await self.path.read(Api(self.settings, self.policy, deadline, self.rests))
            if isinstance(content, Response):
                return Finding(url, await self._examined(content, deadline))
            if await COMPUTE.run(lambda: content.own_chars) <= MISS_CHARS:
                return Finding(url, Extraction(), trail.obstacle, f"it held {MISS_CHARS} characters or fewer")
            document = await COMPUTE.run(content.document, url, self.name)
        except UNEXPECTED_SHAPE:
            raise odd_reply("the site's API") from None
        return Finding(url, Extraction((document,)))

    async def _examined(self, file: Response, deadline: Deadline) -> Extraction:
        found = await self.extractor.extract(file.body, file.url, file.content_type, deadline)
        if found.refusal:
            raise found.refusal
        return found

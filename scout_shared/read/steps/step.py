"""What the chain asks of each step."""

from typing import Protocol

from scout_shared.deadline import Deadline
from scout_shared.read.trail import Finding, Trail


class Step(Protocol):
    @property
    def name(self) -> str:
        """As shown in `attempts`."""

    def excuse(self, trail: Trail) -> str | None:
        """Why the step must be skipped although the read wants it."""

    def seconds(self, trail: Trail) -> float:
        """The step's share of the time that is left."""

    async def take(self, trail: Trail, deadline: Deadline) -> Finding:
        """A finding is the page's own answer, even a refusal. A step that gets none raises ScoutError."""

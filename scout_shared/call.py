"""What a surface knows about a call, apart from the request's own fields."""

from collections.abc import Callable
from dataclasses import dataclass, field

from scout_shared.deadline import CALL_SECONDS, Deadline

Progress = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class Call:
    deadline: Deadline = field(default_factory=lambda: Deadline.after(CALL_SECONDS))
    caller: str = "local"  # a digest of the caller's key, never the key
    progress: Progress = lambda line: None

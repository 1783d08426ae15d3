"""Decides when a page has finished building itself."""

from dataclasses import dataclass

MAX_WAIT_SECONDS = 10.0

_QUIET_SECONDS = 0.5
# How long the text must hold still on a page that polls or streams for ever.
_BUSY_SECONDS = 3.0
# Less text than this may be a spinner, whose script is waiting on a timer.
_THIN_CHARS = 300
_THIN_QUIET_SECONDS = 2.5
# A clock or a counter that ticks is no new content.
_TICK_CHARS = 20


@dataclass(slots=True)
class Settling:
    """Follows one document, from the time at which it began to arrive."""

    began_at: float
    _chars: int = 0
    _changed_at: float = 0.0

    def is_over(self, now: float, chars: int, quiet_seconds: float, *, hurry: bool = False) -> bool:
        """`chars` is the length of the visible text, and `quiet_seconds` the time since a request was last open."""
        if abs(chars - self._chars) > _TICK_CHARS:
            self._chars, self._changed_at = chars, now
        still_seconds = now - max(self._changed_at, self.began_at)
        if now - self.began_at >= MAX_WAIT_SECONDS:
            return True
        if hurry:  # a spinner that still awaits its content is a timeout, and no empty page
            return chars >= _THIN_CHARS or quiet_seconds > 0
        if chars < _THIN_CHARS:
            return min(still_seconds, quiet_seconds) >= _THIN_QUIET_SECONDS
        return min(still_seconds, quiet_seconds) >= _QUIET_SECONDS or still_seconds >= _BUSY_SECONDS

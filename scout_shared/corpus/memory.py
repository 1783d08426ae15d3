"""What a process keeps of the corpora it has read."""

from collections import OrderedDict
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memory(Generic[Value]):
    """Forgets the least recently used values past `most_bytes`, but never the newest. For one event loop."""

    def __init__(self, most_bytes: int) -> None:
        self._free = most_bytes
        self._values: OrderedDict[str, tuple[Value, int]] = OrderedDict()

    def get(self, key: str) -> Value | None:
        if key not in self._values:
            return None
        self._values.move_to_end(key)
        return self._values[key][0]

    def put(self, key: str, value: Value, size: int) -> None:
        self.forget(key)
        self._values[key] = value, size
        self._free -= size
        while self._free < 0 and len(self._values) > 1:
            self.forget(next(iter(self._values)))

    def forget(self, key: str) -> None:
        if key in self._values:
            self._free += self._values.pop(key)[1]

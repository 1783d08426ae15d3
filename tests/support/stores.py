"""Stores that fail."""

import threading

from scout_shared.store.base import StoreError


class BrokenStore:
    """Every call fails, at once or after hanging."""

    kind = "dynamodb"

    def __init__(self, hang_seconds=0):
        self.calls = 0
        self._hang_seconds = hang_seconds

    def _fail(self, *_, **__):
        self.calls += 1
        threading.Event().wait(self._hang_seconds)
        raise StoreError("DynamoDB answered ProvisionedThroughputExceededException")

    get = put = delete = add = list = _fail

    def close(self):
        pass

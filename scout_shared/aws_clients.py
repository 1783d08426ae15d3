"""AWS clients with short timeouts. botocore's defaults would wait four minutes."""

import threading
from functools import cache
from typing import Any

import botocore.session
from botocore.config import Config

_session = cache(botocore.session.get_session)
_lock = threading.Lock()  # making clients from one session is not thread-safe


def aws_client(service: str, *, read_seconds: float = 3, tries: int = 2) -> Any:
    """boto3's own client, made without importing the rest of boto3, which would cost a cold start 40 ms."""
    config = Config(
        connect_timeout=1,
        read_timeout=read_seconds,
        retries={"mode": "standard", "total_max_attempts": tries},
        max_pool_connections=16,
    )
    with _lock:
        return _session().create_client(service, config=config)

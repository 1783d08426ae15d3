"""AWS clients with short timeouts, since botocore's defaults would wait four minutes, and signing without a client."""

import os
import threading
from functools import cache
from typing import Any

import botocore.session
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.configprovider import ConfiguredEndpointProvider
from botocore.exceptions import ClientError, NoCredentialsError, NoRegionError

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


def sign_json_post(service: str, path: str, body: bytes) -> tuple[str, dict[str, str]]:
    """The URL and headers for a call that the caller sends itself. A client would first parse the service's model.

    May block while credentials are fetched. Raises botocore's errors.
    """
    with _lock:
        session = _session()
        region = session.get_config_variable("region") or os.environ.get("AWS_REGION")
        if not region:
            raise NoRegionError
        endpoint = ConfiguredEndpointProvider(session.full_config, session.get_scoped_config(), service).provide()
        credentials = session.get_credentials()
    if credentials is None:
        raise NoCredentialsError
    url = (endpoint or f"https://{service}.{region}.amazonaws.com").rstrip("/") + path
    request = AWSRequest("POST", url, {"Content-Type": "application/json"}, body)
    SigV4Auth(credentials.get_frozen_credentials(), service, region).add_auth(request)
    return url, dict(request.headers.items())


def error_code(error: Exception) -> str:
    """Names the failure without its message, which may hold an account's number or a resource's name."""
    return error.response["Error"].get("Code", "") if isinstance(error, ClientError) else type(error).__name__

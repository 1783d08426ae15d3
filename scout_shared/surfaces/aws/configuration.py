"""A function's settings: its environment, overlaid with the stack's secrets."""

import json
import logging
import os
import tempfile
from functools import cached_property
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from scout_shared.aws_clients import aws_client
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.settings import Settings

logger = logging.getLogger(__name__)

REFRESH_SECONDS = 300
_RETRY_SECONDS = 30

# The variable that names a secret, and the setting that the secret holds. The third kind holds a JSON object of them.
_KEY_SECRETS = {"SCOUT_API_KEYS_SECRET": "SCOUT_API_KEYS", "SCOUT_ADMIN_KEYS_SECRET": "SCOUT_ADMIN_KEYS"}
_SETTINGS_SECRET = "SCOUT_SETTINGS_SECRET"


class Configuration:
    """Secrets are read again every few minutes, so a key can be rotated without a deployment."""

    def __init__(self) -> None:
        self._secrets: dict[str, str] = {}
        self._settings: Settings | None = None
        self._fresh_until = Deadline(0)

    def settings(self) -> Settings:
        """Raises `unavailable` if the settings are invalid, or a secret has never been readable."""
        if self._settings is None or self._fresh_until.expired:
            self._fresh_until = Deadline.after(REFRESH_SECONDS)
            self._settings = None
            self._settings = Settings.load({"SCOUT_HOME": tempfile.gettempdir(), **os.environ, **self._from_secrets()})
        return self._settings

    def _from_secrets(self) -> dict[str, str]:
        keys = {setting: self._read(source) for source, setting in _KEY_SECRETS.items() if os.environ.get(source)}
        return (_fields(self._read(_SETTINGS_SECRET)) if os.environ.get(_SETTINGS_SECRET) else {}) | keys

    def _read(self, source: str) -> str:
        try:
            self._secrets[source] = self._client.get_secret_value(SecretId=os.environ[source]).get("SecretString", "")
        except (BotoCoreError, ClientError) as error:
            cause = error.response["Error"]["Code"] if isinstance(error, ClientError) else type(error).__name__
            message = f"The secret named by {source} cannot be read ({cause})."
            if source not in self._secrets:
                raise ScoutError("unavailable", message) from None
            logger.warning("%s Keeping its last value.", message)
            self._fresh_until = Deadline.after(_RETRY_SECONDS)
        return self._secrets[source]

    @cached_property
    def _client(self) -> Any:
        return aws_client("secretsmanager", read_seconds=1.5)


def _fields(text: str) -> dict[str, str]:
    try:
        fields = json.loads(text.lstrip("\ufeff") or "{}")
        return {name.strip().upper(): _as_variable(value) for name, value in fields.items()}
    except (ValueError, AttributeError):
        message = 'The settings secret must be a JSON object, such as {"BRAVE_API_KEY": "..."}.'
        raise ScoutError("unavailable", message, retryable=False) from None


def _as_variable(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)

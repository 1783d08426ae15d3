"""A function's settings: its environment, overlaid with the stack's secrets."""

import json
import logging
import os
import re
import tempfile
from functools import cached_property
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from scout_shared.aws_clients import aws_client
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.settings import Settings, variable_names

logger = logging.getLogger(__name__)

REFRESH_SECONDS = 300
RETRY_SECONDS = 10

# The variable that names a secret, and the setting that the secret holds. The third kind holds a JSON object of them.
_KEY_SECRETS = {"SCOUT_API_KEYS_SECRET": "SCOUT_API_KEYS", "SCOUT_ADMIN_KEYS_SECRET": "SCOUT_ADMIN_KEYS"}
_SETTINGS_SECRET = "SCOUT_SETTINGS_SECRET"


class Configuration:
    """Secrets are read again every few minutes, so a key can be rotated without a deployment.

    A secret that turns unreadable or invalid keeps its last good value, and shows as `fault` until it is mended.
    """

    def __init__(self) -> None:
        self.fault: str | None = None
        self._settings: Settings | None = None
        self._good: dict[str, dict[str, str]] = {}
        self._fresh_until = Deadline(0)

    def settings(self) -> Settings:
        """Raises `unavailable` if there have never been good ones."""
        if self._fresh_until.expired:
            self._refresh()
        if self._settings is None:
            raise ScoutError("unavailable", self.fault or "The settings have not been loaded.")
        return self._settings

    def _refresh(self) -> None:
        self.fault = None
        environment = {"SCOUT_HOME": tempfile.gettempdir(), **os.environ}
        sources = [source for source in (_SETTINGS_SECRET, *_KEY_SECRETS) if environment.get(source)]
        for source in sources:
            try:
                self._good[source] = self._variables_in(source)
            except ScoutError as error:
                self.fault = error.message
        if len(self._good) == len(sources):
            secret = {name: value for source in sources for name, value in self._good[source].items()}
            try:
                self._settings = Settings.load(environment | secret)
            except ScoutError as error:
                self.fault = error.message
        if self.fault:
            logger.error("%s", self.fault)
        self._fresh_until = Deadline.after(RETRY_SECONDS if self.fault else REFRESH_SECONDS)

    def _variables_in(self, source: str) -> dict[str, str]:
        try:
            text = self._client.get_secret_value(SecretId=os.environ[source]).get("SecretString", "")
        except (BotoCoreError, ClientError) as error:
            cause = error.response["Error"]["Code"] if isinstance(error, ClientError) else type(error).__name__
            raise ScoutError("unavailable", f"The secret named by {source} cannot be read ({cause}).") from None
        variables = {_KEY_SECRETS[source]: text} if source in _KEY_SECRETS else _fields(text)
        Settings.load(variables)
        return variables

    @cached_property
    def _client(self) -> Any:
        return aws_client("secretsmanager", read_seconds=1.5)


def _fields(text: str) -> dict[str, str]:
    try:
        given = json.loads(text.lstrip("\ufeff") or "{}")
        fields = {name.strip().upper(): _as_variable(value) for name, value in given.items()}
    except (ValueError, AttributeError):
        message = 'The settings secret must be a JSON object, such as {"BRAVE_API_KEY": "..."}.'
        raise ScoutError("unavailable", message) from None
    known = {variable for name in Settings.model_fields for variable in variable_names(name)}
    for name in fields.keys() - known:
        shown = name if re.fullmatch(r"[A-Z_]{1,40}", name) else "a field"  # anything else may be a misplaced key
        raise ScoutError("unavailable", f"The settings secret has {shown}, which is no setting of Scout's.")
    # Under its prefixed name, which wins, so that the secret overrides the template's parameter.
    return {name if name.startswith("SCOUT_") else f"SCOUT_{name}": value for name, value in fields.items() if value}


def _as_variable(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)

"""What a Lambda instance keeps between invocations: its event loop, its engine, and the settings from its secrets."""

import asyncio
import json
import logging
import os
import re
import tempfile
from collections.abc import Coroutine
from functools import cached_property
from typing import Any, TypeVar

from botocore.exceptions import BotoCoreError, ClientError

from scout_shared.aws_clients import aws_client, error_code
from scout_shared.deadline import Deadline
from scout_shared.engine import Engine
from scout_shared.errors import ScoutError
from scout_shared.settings import Settings, variable_names
from scout_shared.surfaces.aws import end_cold_start
from scout_shared.surfaces.aws.telemetry import observe
from scout_shared.surfaces.backends import LocalBackend

logger = logging.getLogger(__name__)

T = TypeVar("T")

REFRESH_SECONDS = 300
RETRY_SECONDS = 10

# Each variable that names a secret, and the setting that the secret holds.
_KEY_SECRETS = {"SCOUT_API_KEYS_SECRET": "SCOUT_API_KEYS", "SCOUT_ADMIN_KEYS_SECRET": "SCOUT_ADMIN_KEYS"}
_SETTINGS_SECRET = "SCOUT_SETTINGS_SECRET"  # holds a JSON object of settings
_VARIABLE_NAME = re.compile(r"[A-Z_]{1,40}")


class Instance:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._configuration = Configuration()
        self._backend: LocalBackend | None = None
        self._replaced: list[LocalBackend] = []

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return self._loop.run_until_complete(work)
        finally:
            while self._replaced:
                self._loop.run_until_complete(self._replaced.pop().aclose())
            end_cold_start()

    def backend(self) -> LocalBackend:
        """Builds a new one when a secret has changed. Raises `unavailable` if the settings have never loaded."""
        settings, old = self._configuration.settings(), self._backend
        if old and (old.engine.settings is settings or old.engine.settings == settings):
            current = old
        else:
            current = self._backend = LocalBackend(Engine(settings), observe)
            if old:
                self._replaced.append(old)
        current.settings_fault = self._configuration.fault
        return current


class Configuration:
    """The environment, overlaid with the stack's secrets.

    Secrets are read again every few minutes, so a key can be rotated without a deployment. If one becomes unreadable
    or invalid, its last valid value is used, and `fault` says what is wrong.
    """

    def __init__(self) -> None:
        self.fault: str | None = None
        self._settings: Settings | None = None
        self._good: dict[str, dict[str, str]] = {}
        self._fresh_until = Deadline(0)

    def settings(self) -> Settings:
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
            cause = error_code(error)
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
        shown = name if _VARIABLE_NAME.fullmatch(name) else "a field"  # anything else may be a misplaced key
        raise ScoutError("unavailable", f"The settings secret has {shown}, which is no setting of Scout's.")
    if any(name.startswith("SCOUT_OAUTH_") for name in fields):
        # The corpus function cannot read this secret, so it would let in users whom the others refuse.
        raise ScoutError("unavailable", "Move the SCOUT_OAUTH settings from the settings secret to the parameters.")
    # A name with the SCOUT_ prefix takes precedence, so the secret overrides the template's parameter.
    return {name if name.startswith("SCOUT_") else f"SCOUT_{name}": value for name, value in fields.items() if value}


def _as_variable(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)

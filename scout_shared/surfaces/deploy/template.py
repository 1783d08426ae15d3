"""template.yaml as deploying reads it, and the checks on the parameters that a user types."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import yaml

from scout_shared.errors import ScoutError
from scout_shared.settings import Settings


class StackTemplate:
    def __init__(self, path: Path) -> None:
        try:
            # This loader keeps every value as text and drops the tags, so `!Ref Contact` reads as "Contact".
            parsed = yaml.load(path.read_bytes(), yaml.BaseLoader)
            self.parameters: dict[str, dict[str, str]] = parsed["Parameters"]
            self.outputs: set[str] = set(parsed["Outputs"])
            self._variables = parsed["Globals"]["Function"]["Environment"]["Variables"]
            self._resources = parsed["Resources"]
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise ScoutError("invalid_request", f"{path} is damaged, or is not Scout's template: {error}") from None

    @property
    def defaults(self) -> dict[str, str]:
        return {name: each.get("Default", "") for name, each in self.parameters.items()}

    @property
    def reserving_functions(self) -> int:
        """How many functions take the parameter ReservedConcurrency."""
        return sum(
            each["Type"] == "AWS::Serverless::Function" and "ReservedConcurrentExecutions" not in each["Properties"]
            for each in self._resources.values()
        )

    def shown(self, name: str, value: str) -> str:
        return "****" if self.parameters[name].get("NoEcho", "").lower() == "true" else value

    def parse(self, words: Sequence[str]) -> dict[str, str]:
        """Reads NAME=VALUE words. An error never repeats a value, which may be a misplaced key."""
        given = {}
        for place, word in enumerate(words, 1):
            typed, equals, value = word.partition("=")
            if not equals:
                advice = "Write each as NAME=VALUE, and quote a value that has spaces."
                raise ScoutError("invalid_request", f"Parameter {place} has no '='. {advice}")
            name = self._name(typed.strip())
            given[name] = self._value(name, value.strip())
        return given

    def _name(self, typed: str) -> str:
        """AwsSearch may also be typed as aws-search or SCOUT_AWS_SEARCH."""
        names = {name.lower(): name for name in self.parameters}
        plain = typed.lower().replace("_", "").replace("-", "").removeprefix("scout")
        if plain in names:
            return names[plain]
        if close := difflib.get_close_matches(plain, names, n=1, cutoff=0.8):
            advice = f"Did you mean {names[close[0]]}?"
        else:
            advice = f"Keys go in the settings secret. The parameters are {', '.join(self.parameters)}."
        raise ScoutError("invalid_request", f"The template has no parameter {typed[:40]}. {advice}")

    def _value(self, name: str, value: str) -> str:
        declared = self.parameters[name]
        if allowed := {choice.lower(): choice for choice in declared.get("AllowedValues", ())}:
            if value.lower() not in allowed:
                raise ScoutError("invalid_request", f"{name} must be one of {', '.join(allowed.values())}.")
            value = allowed[value.lower()]
        if declared["Type"] == "Number":
            least, most = declared.get("MinValue", "0"), declared.get("MaxValue", "inf")
            if not (value.isascii() and value.isdigit() and float(least) <= float(value) <= float(most)):
                span = f"{least} or more" if most == "inf" else f"from {least} to {most}"
                raise ScoutError("invalid_request", f"{name} must be a whole number, {span}.")
            value = value.lstrip("0") or "0"  # the template's conditions compare text
        try:
            # CloudFormation would accept a value that Scout cannot start with, and every call would then be a 503.
            Settings.load({variable: value for variable, source in self._variables.items() if source == name})
        except ScoutError as error:
            raise ScoutError("invalid_request", f"{name}: {error.message}") from None
        return value

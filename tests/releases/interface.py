"""Scout's public interface as a set of one-line facts, which a later version may add to but never drop."""

import argparse
import dataclasses
import hashlib
import inspect
import json
import typing

from pydantic import BaseModel

import scout_shared
from scout_shared.errors import HTTP_STATUS
from scout_shared.settings import Settings, variable_names
from scout_shared.surfaces.cli.main import build_parser
from scout_shared.surfaces.http.routes import openapi_document
from scout_shared.surfaces.tools import FORMATS, definitions
from tests.support.routes import ROUTES
from tests.support.template import template

# A later version may raise an upper limit, or lower a lower one.
UPPER_LIMITS = ("maximum", "maxLength", "maxItems")
LOWER_LIMITS = ("minimum", "minLength", "minItems")

# CloudFormation replaces a resource whose logical id changes, and these hold the stack's URL, data and keys.
_STATEFUL = ("AWS::Serverless::HttpApi", "AWS::DynamoDB::Table", "AWS::SecretsManager::Secret")


def facts():
    parts = (_routes(), _schemas(), _errors(), _tools(), _commands(build_parser()), _settings(), _stack(), _python())
    return {fact for part in parts for fact in part}


def _routes():
    for route in ROUTES:
        yield from (f"route {method} {route.path} needs {route.need}" for method in route.methods)
    for path, methods in openapi_document()["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            yield from (f"{route} takes {parameter['name']}" for parameter in operation.get("parameters", []))
            for verb, body in (("takes", operation.get("requestBody")), ("gives", operation["responses"].get("200"))):
                for media_type, content in (body or {}).get("content", {}).items():
                    yield f"{route} {verb} {media_type} {_referent(content.get('schema', {}))}".strip()


def _schemas():
    for name, schema in openapi_document()["components"]["schemas"].items():
        is_request = schema.get("additionalProperties") is False
        for field, described in schema.get("properties", {}).items():
            subject, required = f"field {name}.{field}", field in schema.get("required", [])
            yield from _values(subject, described)
            if required != is_request:
                yield f"{subject} {'always present' if required else 'optional'}"


def _values(subject, schema):
    if schema.get("default") is not None:
        yield f"{subject} default {json.dumps(schema['default'])}"
    for option in schema.get("anyOf", [schema]):
        yield f"{subject} is {_referent(option) or option.get('type', 'any')}"
        yield from (f"{subject} may be {choice}" for choice in option.get("enum", []))
        yield from (f"{subject} {limit} {option[limit]}" for limit in (*UPPER_LIMITS, *LOWER_LIMITS) if limit in option)
        if "items" in option:
            yield from _values(f"{subject}[]", option["items"])


def _referent(schema):
    return schema.get("$ref", "").rpartition("/")[2]


def _errors():
    return (f"error {code} has status {status}" for code, status in HTTP_STATUS.items())


def _tools():
    yield from (f"tool format {form}" for form in FORMATS)
    for tool in definitions("mcp", has_model=True):
        yield from (f"tool {tool['name']} takes {field}" for field in tool["inputSchema"]["properties"])


def _commands(parser):
    yield f"command {parser.prog}"
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield f"command {parser.prog} has {name}"
                yield from _commands(command)
            continue
        for option in action.option_strings or ["an argument"]:
            yield f"command {parser.prog} takes {option}"
            yield from (f"command {parser.prog} takes {option} {choice}" for choice in action.choices or ())


def _settings():
    for name, field in Settings.model_fields.items():
        yield from (f"setting {name} is read from {variable}" for variable in variable_names(name))
        yield f"setting {name} default {field.default!r}"
        for choices in (each for each in _types_in(field.annotation) if typing.get_origin(each) is typing.Literal):
            yield from (f"setting {name} may be {choice}" for choice in typing.get_args(choices))


def _stack():
    stack = template()
    for name, parameter in stack["Parameters"].items():
        yield f"parameter {name} is {parameter['Type']} default {parameter['Default']!r}"
        yield from (f"parameter {name} may be {choice}" for choice in parameter.get("AllowedValues", []))
    yield from (f"output {name}" for name in stack["Outputs"])
    for name, resource in stack["Resources"].items():
        if resource["Type"] in _STATEFUL:
            yield f"resource {name} is {resource['Type']}"
        if resource["Type"] == "AWS::SecretsManager::Secret":  # a change to its properties replaces its value
            properties = json.dumps(resource["Properties"], sort_keys=True).encode()
            yield f"resource {name} has properties {hashlib.sha256(properties).hexdigest()[:12]}"
    yield f"resource Table has keys {json.dumps(stack['Resources']['Table']['Properties']['KeySchema'])}"


def _python():
    yield from (f"python {name}" for name in scout_shared.__all__)
    functions = {"extract": scout_shared.extract}
    for name in ("Scout", "BlockingScout", "ScoutError"):
        for member, function in inspect.getmembers(getattr(scout_shared, name), inspect.isfunction):
            functions |= {f"{name}.{member}": function} if _is_public(member) else {}
    returned = set()
    for name, function in functions.items():
        yield f"python {name} is {'async' if inspect.iscoroutinefunction(function) else 'blocking'}"
        for place, parameter in enumerate(inspect.signature(function).parameters.values()):
            is_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            if parameter.name != "self":
                yield f"python {name} takes {parameter.name}" + (f" at {place}" if is_positional else "")
        _collect_classes(typing.get_type_hints(function).get("return"), returned)
    for cls in returned:
        yield from (f"python {cls.__name__}.{name}" for name in (*_fields(cls), *_own_members(cls)))
    error = scout_shared.ScoutError("timeout", "")
    yield from (f"python ScoutError.{name}" for name in (*vars(error), *_own_members(type(error))))


def _is_public(name):
    return not name.startswith("_") or name in ("__init__", "__enter__", "__exit__", "__aenter__", "__aexit__")


def _types_in(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _types_in(argument)


def _collect_classes(annotation, found):
    for each in _types_in(annotation):
        if isinstance(each, type) and each.__module__.startswith("scout_shared") and each not in found:
            found.add(each)
            for field in _fields(each).values():
                _collect_classes(field, found)


def _fields(cls):
    if issubclass(cls, BaseModel):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    return typing.get_type_hints(cls) if dataclasses.is_dataclass(cls) else {}


def _own_members(cls):
    bases = (base for base in cls.__mro__ if base.__module__.startswith("scout_shared"))
    return {name for base in bases for name in vars(base) if not name.startswith(("_", "model_"))}

"""template.yaml as plain data."""

import json
import re
from functools import cache
from pathlib import Path

from cfnlint.decode import cfn_yaml

ROOT = Path(__file__).resolve().parents[2]


@cache
def template():
    return json.loads(json.dumps(cfn_yaml.load(str(ROOT / "template.yaml"))))


def resources(kind):
    return {name: each.get("Properties", {}) for name, each in template()["Resources"].items() if each["Type"] == kind}


@cache
def gateway_routes():
    """Each path, and the folder of the function behind it."""
    return {
        event["Properties"]["Path"]: function["CodeUri"]
        for function in resources("AWS::Serverless::Function").values()
        for event in function.get("Events", {}).values()
        if event["Type"] == "HttpApi"
    }


def function_for(path, *, variables_may_be_empty=True):
    """As API Gateway chooses: a route that matches in full, then the longest greedy one.

    AWS does not document whether /mcp/{proxy+} matches /mcp/. Its users report that it does.
    """
    many = "*" if variables_may_be_empty else "+"
    for route in sorted(gateway_routes(), key=lambda route: ("+}" in route, "{" in route, -len(route))):
        pattern = re.sub(r"\{\w+\}", f"[^/]{many}", route.replace(".", r"\.").replace("{proxy+}", f".{many}"))
        if re.fullmatch(pattern, path):
            return gateway_routes()[route]
    raise AssertionError(f"The gateway has no route for {path}")

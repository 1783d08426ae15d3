"""template.yaml as plain data."""

import json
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
        for event in function["Events"].values()
        if event["Type"] == "HttpApi"
    }


def function_for(path):
    """As API Gateway chooses: an exact route, then one with a variable, then the longest greedy one."""
    routes = gateway_routes()
    choices = [path, path.rpartition("/")[0] + "/{name}", f"/{path.split('/')[1]}/{{proxy+}}", "/{proxy+}"]
    return next(routes[choice] for choice in choices if choice in routes)

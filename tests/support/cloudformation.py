"""A stand-in for CloudFormation and Lambda's quota, since moto cannot create this stack.

It follows CloudFormation's rules for parameters, tags, conditions and retention. Only the table, the bucket and
the secrets are really made, in moto.
"""

import contextlib
import json
import os
import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from cfnlint.decode import cfn_yaml
from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.support.aws import client

_CREATED = ("AWS::DynamoDB::Table", "AWS::S3::Bucket", "AWS::SecretsManager::Secret", "AWS::Serverless::HttpApi")
_NO_CHANGES = "The submitted information didn't contain changes. Submit different information to create a change set."


class RefusedError(Exception):
    pass


@dataclass
class FakeStack:
    status: str = "CREATE_COMPLETE"
    template: dict = field(default_factory=lambda: {"Parameters": {}})
    parameters: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    outputs: dict = field(default_factory=dict)
    resources: dict = field(default_factory=dict)  # physical ids by logical id

    def resolve(self, value):
        match value:
            case {"Ref": name}:
                return (self.resources | self.parameters | {"AWS::StackName": "scout"}).get(name, name)
            case {"Fn::If": [condition, yes, no]}:
                return self.resolve(yes if self.holds(condition) else no)
            case {"Fn::Equals": [left, right]}:
                return self.resolve(left) == self.resolve(right)
            case {"Fn::Not": [inner]}:
                return not self.resolve(inner)
        return value

    def holds(self, condition):
        return condition is None or self.resolve(self.template["Conditions"][condition])

    @property
    def variables(self):
        given = self.template["Globals"]["Function"]["Environment"]["Variables"]
        return {name: str(self.resolve(value)) for name, value in given.items()}


class CloudFormation:
    """`on_deploy(stack)` returns the stack's URL."""

    def __init__(self, moto, on_deploy):
        self._moto, self._on_deploy, self._change_set = moto, on_deploy, None
        self.quota = {"ConcurrentExecutions": 1000, "UnreservedConcurrentExecutions": 1000}  # None denies the call
        self.on_invoke = lambda event: {}  # the encoders' function
        bucket = f"sam-{os.urandom(4).hex()}"
        client("s3", moto).create_bucket(Bucket=bucket)
        sams_own = FakeStack(tags={"ManagedStackSource": "AwsSamCli"}, outputs={"SourceBucket": bucket})
        self.stacks = {"aws-sam-cli-managed-default": sams_own}

    def deploy(self, name, text, parameters, tags):
        """A parameter that is None keeps its value, and one that is left out returns to its default."""
        template, stack = _parsed(text), self.stacks.get(name, FakeStack())
        if unknown := parameters.keys() - template["Parameters"].keys():
            raise RefusedError(f"Parameters: {unknown} do not exist in the template")
        values = {key: str(each["Default"]) for key, each in template["Parameters"].items()}
        values |= {key: stack.parameters[key] if value is None else value for key, value in parameters.items()}
        stack.status = "UPDATE_COMPLETE" if name in self.stacks else "CREATE_COMPLETE"
        stack.template, stack.parameters, stack.tags = template, values, tags
        stack.resources = {
            key: stack.resources.get(key) or self._create(f"{name}-{key}-{os.urandom(6).hex()}", resource)
            for key, resource in template["Resources"].items()
            if resource["Type"] in _CREATED and stack.holds(resource.get("Condition"))
        }
        stack.outputs = {
            key: str(stack.resolve(each["Value"]))
            for key, each in template["Outputs"].items()
            if stack.holds(each.get("Condition"))
        }
        stack.outputs["Url"] = self._on_deploy(stack)
        self.stacks[name] = stack
        return stack

    def uploaded(self, url):
        bucket, _, key = urlsplit(url).path.lstrip("/").partition("/") if "http" in url[:4] else url[5:].partition("/")
        return client("s3", self._moto).get_object(Bucket=bucket, Key=key)["Body"].read()

    def _create(self, name, resource):
        properties = resource["Properties"]
        if resource["Type"] == "AWS::SecretsManager::Secret":
            text = properties.get("SecretString") or os.urandom(20).hex()
            return client("secretsmanager", self._moto).create_secret(Name=name, SecretString=text)["ARN"]
        if resource["Type"] == "AWS::S3::Bucket":
            name = name.lower()
            client("s3", self._moto).create_bucket(Bucket=name)
        if resource["Type"] == "AWS::DynamoDB::Table":
            schema = {key: properties[key] for key in ("KeySchema", "AttributeDefinitions", "BillingMode")}
            client("dynamodb", self._moto).create_table(TableName=name, **schema)
        return name

    def respond(self, request):
        if "account-settings" in request.path:
            if self.quota is None:
                return Response('{"message": "Not allowed"}', 403, {"x-amzn-ErrorType": "AccessDeniedException"})
            return Response(json.dumps({"AccountLimit": self.quota}))
        if request.path.endswith("/invocations"):
            return Response(json.dumps(self.on_invoke(json.loads(request.data))))
        action = request.form["Action"]
        try:
            return Response(_xml({f"{action}Response": {f"{action}Result": self._result(action, request.form)}}))
        except RefusedError as error:
            return Response(_xml({"ErrorResponse": {"Error": {"Code": "ValidationError", "Message": error}}}), 400)

    def _changes_nothing(self, name, text, parameters, tags):
        stack = self.stacks.get(name, FakeStack())
        is_same = all(value in (None, stack.parameters.get(key)) for key, value in parameters.items())
        return is_same and (_parsed(text), tags) == (stack.template, stack.tags)

    def _result(self, action, form):
        name = form["StackName"]
        match action:
            case "CreateChangeSet":
                parameters = {each["ParameterKey"]: each.get("ParameterValue") for each in _members(form, "Parameters")}
                tags = {each["Key"]: each["Value"] for each in _members(form, "Tags")}
                self._change_set = (name, self.uploaded(form["TemplateURL"]).decode(), parameters, tags)
                return {"Id": form["ChangeSetName"]}
            case "DescribeChangeSet":
                if self._changes_nothing(*self._change_set):
                    return {"Status": "FAILED", "StatusReason": _NO_CHANGES}
                return {"Status": "CREATE_COMPLETE", "Changes": []}
            case "ExecuteChangeSet":
                self.deploy(*self._change_set)
                return {}
            case "DescribeStackEvents":
                event = {"EventId": os.urandom(4).hex(), "Timestamp": datetime.now(UTC).isoformat()}
                event |= dict.fromkeys(("StackName", "StackId", "LogicalResourceId", "PhysicalResourceId"), name)
                event |= {"ResourceType": "AWS::CloudFormation::Stack", "ResourceStatus": "UPDATE_COMPLETE"}
                return {"StackEvents": [event]}
        if not (stack := self.stacks.get(name)):
            raise RefusedError(f"Stack with id {name} does not exist")
        hidden = {key: "****" for key, each in stack.template["Parameters"].items() if each.get("NoEcho")}
        described = {
            "StackName": name,
            "StackStatus": stack.status,
            "Parameters": _pairs("Parameter", stack.parameters | hidden),
            "Outputs": _pairs("Output", stack.outputs),
            "Tags": _pairs("", stack.tags),
        }
        return {"DescribeStacks": {"Stacks": [described]}, "GetTemplateSummary": described}[action]


@contextlib.contextmanager
def serving(cloudformation):
    """Yields the endpoint."""
    server = make_server("127.0.0.1", 0, Request.application(cloudformation.respond))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()


def _parsed(template):
    return json.loads(json.dumps(cfn_yaml.loads(template)))


def _pairs(prefix, values):
    return [{f"{prefix}Key": key, f"{prefix}Value": value} for key, value in values.items()]


def _members(form, name):
    members = {}
    for key, value in form.items():
        if found := re.fullmatch(rf"{name}\.member\.(\d+)\.(\w+)", key):
            members.setdefault(found[1], {})[found[2]] = value
    return members.values()


def _xml(value):
    if isinstance(value, dict):
        return "".join(f"<{name}>{_xml(inner)}</{name}>" for name, inner in value.items())
    if isinstance(value, list):
        return "".join(_xml({"member": each}) for each in value)
    return escape(str(value))

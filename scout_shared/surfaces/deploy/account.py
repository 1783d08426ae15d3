"""What deploying needs to know about an AWS account. Nothing here changes it."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from scout_shared.errors import ScoutError

_CONFIG = Config(connect_timeout=5, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 3})
_SIGN_IN = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile with --profile."
_BAD_CREDENTIALS = ("ExpiredToken", "InvalidClientTokenId", "SignatureDoesNotMatch")


@dataclass(frozen=True, slots=True)
class DeployedStack:
    status: str
    parameters: dict[str, str]  # a NoEcho parameter's value is asterisks, so these are never sent back
    outputs: dict[str, str]
    tags: dict[str, str]


@dataclass(frozen=True, slots=True)
class ConcurrencyQuota:
    total: int
    unreserved: int


class Account:
    """One region of the account that the credentials belong to. Every failure is a ScoutError."""

    def __init__(self, profile: str | None, region: str | None) -> None:
        self.profile = profile
        with _explained():
            self._session = botocore.session.Session(profile=profile)
            # botocore ignores AWS_REGION, which the AWS CLI prefers.
            named = region or os.environ.get("AWS_REGION") or self._session.get_config_variable("region") or ""
            self.region = self._supported(named.strip().lower())
            self.id: str = self.client("sts").get_caller_identity()["Account"]

    def stack(self, name: str) -> DeployedStack | None:
        with _explained():
            try:
                found = self.client("cloudformation").describe_stacks(StackName=name)["Stacks"][0]
            except ClientError as error:
                if "does not exist" in str(error):  # its code is only ValidationError
                    return None
                raise
        if found["StackStatus"] == "REVIEW_IN_PROGRESS":  # the empty stack of a change set that was never run
            return None
        return DeployedStack(
            found["StackStatus"],
            {each["ParameterKey"]: each.get("ParameterValue", "") for each in found.get("Parameters", [])},
            {each["OutputKey"]: each["OutputValue"] for each in found.get("Outputs", [])},
            {each["Key"]: each["Value"] for each in found.get("Tags", [])},
        )

    def concurrency(self) -> ConcurrencyQuota:
        with _explained():
            limits = self.client("lambda").get_account_settings()["AccountLimit"]
        return ConcurrencyQuota(limits["ConcurrentExecutions"], limits["UnreservedConcurrentExecutions"])

    def table_names(self) -> list[str]:
        with _explained():
            return list(self.client("dynamodb").get_paginator("list_tables").paginate().search("TableNames"))

    def table_keys(self, name: str) -> list[str]:
        """The partition key's name, then the sort key's."""
        with _explained():
            table = self.client("dynamodb").describe_table(TableName=name)["Table"]
        return [key["AttributeName"] for key in table["KeySchema"]]

    def secret(self, arn: str) -> str:
        with _explained():
            return str(self.client("secretsmanager").get_secret_value(SecretId=arn).get("SecretString", ""))

    def _supported(self, region: str) -> str:
        if not region:
            raise ScoutError("invalid_request", "No AWS region is set. Give one, such as --region us-east-1.")
        partitions = self._session.get_available_partitions()
        if not any(region in self._session.get_available_regions("lambda", each) for each in partitions):
            known = ", ".join(self._session.get_available_regions("lambda"))
            raise ScoutError("invalid_request", f"{region} is not a region with AWS Lambda. These are: {known}.")
        return region

    def client(self, service: str) -> Any:
        return self._session.create_client(service, self.region, config=_CONFIG)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NoCredentialsError:
        raise ScoutError("unauthorized", f"No AWS credentials were found. {_SIGN_IN}") from None
    except ClientError as error:
        code = error.response["Error"]["Code"]
        if code in _BAD_CREDENTIALS:
            cause = "They are wrong or have expired, or the region is not enabled in the account."
            raise ScoutError("unauthorized", f"AWS refused the credentials ({code}). {cause} {_SIGN_IN}") from None
        raise ScoutError("forbidden" if "AccessDenied" in code else "upstream_error", str(error)) from None
    except BotoCoreError as error:
        raise ScoutError("unavailable", f"AWS could not be called: {error}") from None

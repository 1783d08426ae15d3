import json

import pytest

from tests.support import town
from tests.support.aws import client


@pytest.fixture
def secrets(aws):
    return client("secretsmanager", aws)


@pytest.fixture
def stack_variables(web, tmp_path, aws, table, secrets):
    """A function's environment as the template sets it, with the keys and SearXNG's address in secrets."""
    variables = town.settle(web, tmp_path)
    values = {
        "SCOUT_API_KEYS_SECRET": town.KEY,
        "SCOUT_ADMIN_KEYS_SECRET": town.ADMIN_KEY,
        "SCOUT_SETTINGS_SECRET": json.dumps({"SEARXNG_URL": variables.pop("SEARXNG_URL")}),
    }
    arns = {name: secrets.create_secret(Name=f"{table}-{name}", SecretString=values[name])["ARN"] for name in values}
    return variables | arns | {"SCOUT_TABLE": table, "AWS_ENDPOINT_URL": aws}


@pytest.fixture
def deployed(stack_variables, monkeypatch):
    for name, value in stack_variables.items():
        monkeypatch.setenv(name, value)
    return stack_variables

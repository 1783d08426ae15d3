"""AWS on loopback."""

import contextlib
import logging
import os
import threading

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from tests.support.template import resources


@contextlib.contextmanager
def moto_server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # On several threads, moto loses atomic adds and lets two conditional writes win.
    server = make_server("127.0.0.1", 0, DomainDispatcherApplication(create_backend_app), threaded=False)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()


def client(service, endpoint):
    return boto3.client(
        service, "us-east-1", endpoint_url=endpoint, aws_access_key_id="test", aws_secret_access_key="test"
    )


def create_table(endpoint):
    """With the template's own keys."""
    name, table = f"scout-{os.urandom(4).hex()}", resources("AWS::DynamoDB::Table")["Table"]
    schema = {key: table[key] for key in ("KeySchema", "AttributeDefinitions", "BillingMode")}
    client("dynamodb", endpoint).create_table(TableName=name, **schema)
    return name

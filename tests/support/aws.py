"""AWS on loopback."""

import contextlib
import json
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


class CrawlQueues:
    """The template's two queues, and what Lambda's event source does with the first."""

    def __init__(self, endpoint, visibility_seconds=60):
        self.sqs, name = client("sqs", endpoint), f"crawl-{os.urandom(4).hex()}"
        self.dead_url = self.sqs.create_queue(QueueName=f"{name}-dead")["QueueUrl"]
        dead = self.sqs.get_queue_attributes(QueueUrl=self.dead_url, AttributeNames=["QueueArn"])["Attributes"]
        redrive = resources("AWS::SQS::Queue")["CrawlQueue"]["RedrivePolicy"] | {
            "deadLetterTargetArn": dead["QueueArn"]
        }
        attributes = {"VisibilityTimeout": str(visibility_seconds), "RedrivePolicy": json.dumps(redrive)}
        self.url = self.sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]

    def receive(self, url=None):
        """A record of a Lambda event, or None."""
        for each in self.sqs.receive_message(QueueUrl=url or self.url).get("Messages", []):
            return {"messageId": each["MessageId"], "receiptHandle": each["ReceiptHandle"], "body": each["Body"]}
        return None

    def acknowledge(self, record):
        self.sqs.delete_message(QueueUrl=self.url, ReceiptHandle=record["receiptHandle"])

import random

import pytest
from botocore.exceptions import BotoCoreError

from scout_shared.store.base import ABSENT, ConflictError, StoreError, pack
from scout_shared.store.dynamo import DynamoStore
from tests.support.aws import client

LARGE = random.Random(2).randbytes(900_000)


def items(aws, table):
    return client("dynamodb", aws).scan(TableName=table, ProjectionExpression="pk, sk, expires_at")["Items"]


def test_replaced_refused_and_deleted_values_leave_no_parts(aws, table):
    store = DynamoStore(table)
    store.put("corpus/a", "", LARGE, ttl=None)
    store.put("corpus/a", "", LARGE[::-1], ttl=None)
    with pytest.raises(ConflictError):
        store.put("corpus/a", "", LARGE, ttl=None, expect=ABSENT)
    assert [item["pk"]["S"][:8] for item in items(aws, table)] == ["corpus/a"] * 4
    store.delete("corpus/a", "")
    assert items(aws, table) == []


def test_a_value_that_scout_1_0_split_is_read_and_a_failed_delete_can_be_repeated(aws, table):
    db, packed = client("dynamodb", aws), pack(LARGE)
    named = {"pk": {"S": "corpus/a"}, "sk": {"S": "/"}, "version": {"S": "1f"}, "parts": {"N": "3"}}
    db.put_item(TableName=table, Item=named)
    for index in range(3):
        payload = {"B": packed[index * 390_000 :][:390_000]}
        db.put_item(TableName=table, Item={"pk": {"S": "corpus/a#1f"}, "sk": {"S": f"/{index:05}"}, "payload": payload})
    store = DynamoStore(table)
    assert store.get("corpus/a", "").value == LARGE

    def throttle(params, **_):
        if params["Key"]["sk"]["S"] == "/00001":
            raise BotoCoreError

    store._client.meta.events.register("provide-client-params.dynamodb.DeleteItem", throttle)
    with pytest.raises(StoreError):
        store.delete("corpus/a", "")
    DynamoStore(table).delete("corpus/a", "")
    assert items(aws, table) == []


def test_every_part_of_a_cached_value_expires(aws, table):
    DynamoStore(table).put("page", "", LARGE, ttl=600)
    assert ["expires_at" in item for item in items(aws, table)] == [True] * 4


def test_a_write_that_dies_between_parts_leaves_the_old_value(table):
    store, calls = DynamoStore(table), []
    store.put("page", "", b"old", ttl=600)

    def die_at_the_third_part(**_):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt

    store._client.meta.events.register("before-call.dynamodb.PutItem", die_at_the_third_part)
    with pytest.raises(KeyboardInterrupt):
        store.put("page", "", LARGE, ttl=600)
    assert store.get("page", "").value == b"old"


def test_a_lost_part_is_an_error_and_never_half_a_value(aws, table):
    store = DynamoStore(table)
    store.put("page", "", LARGE, ttl=600)
    part = next(item for item in items(aws, table) if "#" in item["pk"]["S"])
    client("dynamodb", aws).delete_item(TableName=table, Key={"pk": part["pk"], "sk": part["sk"]})
    with pytest.raises(StoreError, match="lost"):
        store.get("page", "")


def test_a_missing_table_is_named(table):
    with pytest.raises(StoreError, match="ResourceNotFound"):
        DynamoStore("absent").get("page", "")

"""Messages that the package would not send, as another client might."""

import pytest
from google.protobuf.any_pb2 import Any
from pyspark.errors import PySparkException
from pyspark.sql.connect import proto
from results import column

import benostream_spark as bs
from benostream_spark._call import Call, Embedded
from benostream_spark._values import numbers

KINDS = ("relation", "expression", "command")
CALL_TYPE = "type.googleapis.com/benostream.v1.Call"


@pytest.fixture(autouse=True)
def server_keeps_running(docs, vectors):
    yield
    assert column(bs.vector_search(docs, "embedding", vectors[9], 1), "id") == [9]


def packed(name, *positional, **named):
    return Call(name, *positional, **named).pack(lambda message: message)


def send(spark, kind, message):
    if kind == "command":
        return spark.client.execute_command(proto.Command(extension=message))
    plan = proto.Plan()
    if kind == "relation":
        plan.root.extension.CopyFrom(message)
    else:
        plan.root.project.expressions.add(extension=message)
    return spark.client.schema(plan)


def refused(spark, kind, message, complaint):
    with pytest.raises(PySparkException, match=complaint):
        send(spark, kind, message)


def walk(edges):
    return packed("graph_neighbors", Embedded("relation", edges), 1)


def limited(relation, levels):
    """Wraps it as bytes, since Python's protobuf refuses to copy deep messages."""

    def field(number, body):
        # Any.value is field 2, of the same wire type.
        return bytes([number << 3 | 2]) + Any(value=body).SerializeToString()[1:]

    limit = proto.Relation.DESCRIPTOR.fields_by_name["limit"].number
    for _ in range(levels):
        relation = field(limit, field(1, relation))
    return relation


@pytest.fixture(scope="module")
def one_edge():
    return proto.Relation(sql=proto.SQL(query="SELECT 1 src, 2 dst")).SerializeToString()


@pytest.mark.parametrize("kind", KINDS)
def test_message_of_another_type_is_left_to_other_plugins(spark, kind):
    other = Any(type_url="type.googleapis.com/another.Call", value=b"\xff")
    refused(spark, kind, other, "No handler found for extension")


@pytest.mark.parametrize("kind", KINDS)
def test_malformed_message(spark, kind):
    refused(spark, kind, Any(type_url=CALL_TYPE, value=b"\x0a\xff"), "message is malformed")


@pytest.mark.parametrize(
    ("kind", "known"),
    [("relation", "knn_join"), ("expression", "l2_distance"), ("command", "ping")],
)
def test_unknown_call_lists_the_known_ones(spark, kind, known):
    refused(spark, kind, packed("reflect"), f"reflect.*{known}")


def test_bad_arguments(spark):
    refused(spark, "relation", packed("text_search"), r"Use text_search\(table, column")
    refused(spark, "relation", packed("text_search", colour="red"), "colour.*column")
    refused(spark, "relation", packed("text_search", *range(17)), "at most 16")
    refused(spark, "expression", packed("l2_distance", a=1), "by position")
    refused(spark, "expression", packed("l2_distance", Embedded("relation", b"")), "no relation")


def test_malformed_embedded_plan(spark):
    refused(spark, "relation", walk(b"\xff\xff"), "plan in the BenoStream message is malformed")


def test_deep_embedded_plan(spark, one_edge):
    assert send(spark, "relation", walk(limited(one_edge, 100))).names == ["node", "hop", "seed"]
    refused(spark, "relation", walk(limited(one_edge, 5000)), "more than 1024 messages deep")


def test_deeply_nested_calls(spark):
    message = packed("dot_product", numbers("a", [1]), numbers("b", [1]))
    for _ in range(1000):
        inner = proto.Expression(extension=message).SerializeToString()
        message = packed("hybrid_score", Embedded("expression", inner), 1.0, 0.5)
    refused(spark, "expression", message, "nested more than 64 deep")


def test_plans_that_are_too_deep_together(spark, one_edge):
    message = walk(one_edge)
    for _ in range(60):
        message = walk(limited(proto.Relation(extension=message).SerializeToString(), 500))
    refused(spark, "relation", message, "nested too deeply")


def test_large_nested_calls(spark):
    message = packed("graph_neighbors", "x" * 5_000_000, 1)
    for _ in range(30):
        message = walk(proto.Relation(extension=message).SerializeToString())
    refused(spark, "relation", message, "more than 128 MiB")

"""Sends a call the way that its session is reached."""

from importlib import import_module
from typing import Protocol, cast

from pyspark.sql import Column, DataFrame, SparkSession

from ._call import Call, Embedded


class Transport(Protocol):
    def relation(self, spark: SparkSession, call: Call) -> DataFrame: ...

    def expression(self, call: Call) -> Column: ...

    def command(self, spark: SparkSession, call: Call) -> None: ...


def is_connect(value: object) -> bool:
    """By its module, since Connect's classes cannot be imported without gRPC."""
    return any(cls.__module__.startswith("pyspark.sql.connect.") for cls in type(value).__mro__)


def transport_of(value: SparkSession | Column) -> Transport:
    return cast(
        Transport, import_module("._connect" if is_connect(value) else "._classic", __package__)
    )


def is_a(value: object, kind: type[Column] | type[DataFrame]) -> bool:
    """On PySpark 3.5, Connect's classes are unrelated to the classic ones of their names."""
    return isinstance(value, kind) or (is_connect(value) and type(value).__name__ == kind.__name__)


def rows(name: str, value: DataFrame) -> Embedded:
    if not is_a(value, DataFrame):
        raise TypeError(
            f"{name} is a {type(value).__name__}. Give a DataFrame, such as spark.table(name)"
        )
    return Embedded("relation", value)


def relation(call: Call, spark: SparkSession | None = None) -> DataFrame:
    """Runs in the given session, or else in that of the call's first DataFrame."""
    spark = spark or call.inputs[0].sparkSession
    return transport_of(spark).relation(spark, call)


def command(call: Call, spark: SparkSession) -> None:
    transport_of(spark).command(spark, call)

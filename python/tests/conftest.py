"""The tests in this folder run both ways; those in classic/ and connect/ in only that one."""

from uuid import uuid4

import numpy as np
import pytest
from launch import LOCAL_SETTINGS, connect_server, printed_arguments
from pyspark.sql import SparkSession

import benostream_spark as bs

MODES = ("classic", "connect")
WORDS = ("red fox", "blue whale", "red wine and blue cheese", "green tea")


def pytest_addoption(parser):
    parser.addoption("--mode", choices=MODES, default="classic", help="how Spark is reached")


def pytest_ignore_collect(collection_path, config):
    if collection_path.name in MODES and collection_path.name != config.getoption("mode"):
        return True
    return None


@pytest.fixture(scope="session")
def remote(request, tmp_path_factory):
    """The address of a Connect server with the plugins, or None for classic PySpark."""
    if request.config.getoption("mode") == "classic":
        yield None
    else:
        with connect_server(tmp_path_factory.mktemp("server"), printed_arguments()) as address:
            yield address


@pytest.fixture(scope="session")
def spark(remote, tmp_path_factory):
    builder = SparkSession.Builder()
    if remote:
        builder.remote(remote)
    else:
        builder.config(map=LOCAL_SETTINGS)
        builder.config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("spark")))
    session = bs.configure(builder, warehouse=tmp_path_factory.mktemp("tables")).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def name():
    """A table name that is free."""
    return f"benostream.default.t{uuid4().hex}"


@pytest.fixture(scope="session")
def vectors():
    return np.random.default_rng(7).normal(size=(200, 8)).astype(np.float32)


@pytest.fixture(scope="session")
def docs(spark, vectors):
    """A table with a row for each of the vectors, a vector index and a text index."""
    table = "benostream.default.docs"
    rows = [(id, WORDS[id % 4], vector.tolist()) for id, vector in enumerate(vectors)]
    frame = spark.createDataFrame(rows, "id INT, body STRING, embedding ARRAY<FLOAT>")
    frame.writeTo(table).create()
    bs.Indexes(spark, table).add("embedding")
    bs.Indexes(spark, table).add("body", "bm25")
    return spark.table(table)

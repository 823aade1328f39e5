import pytest
from launch import connect_server
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from results import column, plan_of

import benostream_spark as bs


@pytest.fixture
def other(spark, remote):
    warehouse = spark.conf.get("spark.sql.catalog.benostream.warehouse")
    return bs.configure(SparkSession.Builder().remote(remote), warehouse=warehouse).create()


def test_views_belong_to_their_session(spark, other):
    def nearest(session):
        return column(bs.vector_search(session.table("points"), "v", [1], 1), "id")

    spark.sql("CREATE TEMP VIEW points AS SELECT 1 id, array(1f) v")
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        nearest(other)
    other.sql("CREATE TEMP VIEW points AS SELECT 2 id, array(1f) v")
    assert (nearest(spark), nearest(other)) == ([1], [2])


def test_settings_belong_to_their_session(spark, other, docs, vectors):
    def plan(session):
        rows = session.table("benostream.default.docs")
        return plan_of(bs.vector_search(rows, "embedding", vectors[0], 1))

    other.conf.set("spark.benostream.search.exact", "true")
    assert "index=none" in plan(other)
    assert "index=embedding_hnsw" in plan(spark)
    bs.Hyperspace.enable(other)
    assert (bs.Hyperspace.isEnabled(other), bs.Hyperspace.isEnabled(spark)) == (True, False)


def test_data_frames_of_two_sessions_are_refused(other, docs):
    with pytest.raises(ValueError, match="another session"):
        bs.knn_join(docs, other.table("benostream.default.docs"), "embedding", "embedding", 1)


def test_server_without_the_plugins_names_each_setting(tmp_path):
    with connect_server(tmp_path, []) as address:
        bare = SparkSession.Builder().remote(address).create()
        rows = bare.range(1)
        for kind, use in {
            "relation": lambda: bs.vector_search(rows, "id", [1], 1),
            "expression": lambda: rows.select(bs.functions.l2_distance("id", [1])).collect(),
            "command": lambda: bs.Hyperspace.enable(bare),
        }.items():
            setting = (
                f"--conf spark.connect.extensions.{kind}.classes="
                f"com.benostreamdb.spark.connect.BenoStream{kind.title()}Plugin"
            )
            with pytest.raises(bs.SetupError, match=setting):
                use()
        bare.stop()

import pytest
from pyspark.errors import IllegalArgumentException
from results import column, plan_of, tuples

from benostream_spark import Hyperspace, IndexConfig, Indexes


@pytest.fixture
def hyperspace(spark, tmp_path):
    spark.conf.set("spark.hyperspace.system.path", str(tmp_path / "indexes"))
    yield Hyperspace(spark)
    spark.conf.unset("spark.hyperspace.system.path")
    spark.conf.unset("spark.benostream.index.covering")


def test_quick_start(spark, hyperspace, tmp_path, capsys):
    folder = str(tmp_path / "table")

    def append(*rows):
        frame = spark.createDataFrame(list(rows), "id INT, name STRING")
        frame.coalesce(1).write.mode("append").parquet(folder)

    def query():
        return spark.read.parquet(folder).filter("id = 1").select("name")

    def is_used():
        return "index=by_id" in plan_of(query())

    append((1, "name1"), (2, "name2"))
    hyperspace.createIndex(spark.read.parquet(folder), IndexConfig("by_id", ["id"], ["name"]))
    listed = hyperspace.indexes().select("name", "indexedColumns", "includedColumns", "state")
    assert tuples(listed) == [("by_id", ["id"], ["name"], "ACTIVE")]

    hyperspace.explain(query(), verbose=True)
    explanation = capsys.readouterr().out
    assert "by_id:" in explanation.split("Indexes used:")[1]
    assert "Physical operator stats:" in explanation
    reasons = []
    hyperspace.whyNot(spark.range(1), "by_id", redirectFunc=reasons.append)
    assert "SOURCE_NOT_READ" in reasons[0]

    assert not Hyperspace.isEnabled(spark) and not is_used()
    assert Hyperspace.isEnabled(Hyperspace.enable(spark)) and is_used()
    assert column(query(), "name") == ["name1"]

    append((1, "later"))
    assert column(hyperspace.index("by_id"), "numSourceFiles") == [1]
    hyperspace.refreshIndex("by_id", "incremental")
    assert column(hyperspace.index("by_id"), "numSourceFiles") == [2]
    hyperspace.optimizeIndex("by_id")
    hyperspace.refreshIndex("by_id")
    hyperspace.cancel("by_id")
    assert sorted(column(query(), "name")) == ["later", "name1"]

    hyperspace.deleteIndex("by_id")
    assert column(hyperspace.indexes(), "state") == ["DELETED"] and not is_used()
    hyperspace.restoreIndex("by_id")
    assert is_used()
    assert not Hyperspace.isEnabled(Hyperspace.disable(spark)) and not is_used()
    hyperspace.deleteIndex("by_id")
    hyperspace.vacuumIndex("by_id")
    assert hyperspace.indexes().count() == 0


def test_refusals_name_their_cause(hyperspace):
    with pytest.raises(IllegalArgumentException, match="no index named absent"):
        hyperspace.deleteIndex("absent")
    with pytest.raises(IllegalArgumentException, match="slow.*incremental"):
        hyperspace.refreshIndex("absent", "slow")


def test_table_takes_a_covering_index(spark, name):
    spark.range(100).selectExpr("id", "id % 7 AS day", "id * 2 AS `a,b`").writeTo(name).create()
    indexes = Indexes(spark, name)
    indexes.add("day", "covering", include=["a,b"], buckets=3)
    assert '"buckets":"3"' in column(indexes.show(), "json")[0]
    found = spark.table(name).where("day = 6").select("`a,b`")
    assert sorted(column(found, "a,b")) == list(range(12, 200, 14))
    assert "index=day_covering" in plan_of(found)

import pytest
from pyspark.errors import IllegalArgumentException
from results import column, plan_of, tuples

from benostream_spark import Indexes, knn_join


def states(indexes):
    return tuples(indexes.show().select("name", "state", "covered_files", "total_files"))


def test_life_of_an_index(spark, name):
    spark.sql(f"CREATE TABLE {name} AS SELECT id, array(id, 1f) v FROM range(0, 50, 1, 1)")
    indexes = Indexes(spark, name)
    assert column(indexes.add("v", metric="l2", m=8, name="near"), "rows_indexed") == [50]
    spark.sql(f"INSERT INTO {name} VALUES (50, array(50, 1))")
    assert states(indexes) == [("near", "ACTIVE", 1, 2)]
    assert column(indexes.build(), "rows_indexed") == [1]
    assert column(indexes.rebuild(), "rows_indexed") == [51]
    indexes.compact()
    assert column(indexes.measure_recall("near", k=3, queries=5), "recall") == [1.0]
    assert states(indexes) == [("near", "ACTIVE", 1, 1)]

    indexes.drop("v")
    assert column(indexes.show(), "state") == ["DELETED"]
    indexes.restore("near")
    assert column(indexes.show(), "state") == ["ACTIVE"]
    indexes.drop(["v"], "hnsw")
    indexes.vacuum("near")
    assert states(indexes) == []


def test_clustered_index_takes_its_options(spark, name):
    rows = spark.range(50).selectExpr("id", "id % 2 AS odd", "array(float(id), 0F) AS v")
    rows.writeTo(name).create()
    Indexes(spark, name).add("v", "ivf_rq", include=["odd"], metric="l2", store_vectors=True)
    queries = rows.where("id = 8")
    pairs = knn_join(queries, spark.table(name), "v", "v", 2, "l2", filter="odd = 1", recall=0.9)
    assert sorted(column(pairs.select("neighbor.id"), "id")) == [7, 9]
    assert "index=v_ivf_rq" in plan_of(pairs)
    assert "recall=0.9]" in plan_of(pairs)


def test_names_stay_names(spark, name):
    spark.range(9).selectExpr("id AS `it's, a ``b`", "id AS `?`").writeTo(name).create()
    indexes = Indexes(spark, name)
    indexes.add(["it's, a `b", "?"], "composite_bitmap", name="o'clock :x")
    assert column(indexes.show(), "name") == ["o'clock :x"]
    with pytest.raises(IllegalArgumentException, match=r"é\\n \$\{spark.master} \{0}"):
        indexes.restore("é\\n ${spark.master} {0}")
    with pytest.raises(TypeError, match="whole number"):
        indexes.measure_recall("i", k=2.5)


def test_parquet_folder_takes_an_index(spark, tmp_path):
    folder = tmp_path / "it's here"
    spark.range(0, 5000, 1, 2).write.parquet(str(folder))
    Indexes(spark, folder).add("id", "bitmap")
    found = spark.read.parquet(str(folder)).where("id = 77")
    assert column(found, "id") == [77]
    assert "id_bitmap" in plan_of(found)


def test_unknown_algorithm_lists_the_known_ones(spark, docs):
    with pytest.raises(IllegalArgumentException, match="btree.*bitmap"):
        Indexes(spark, "docs").add("id", "btree")

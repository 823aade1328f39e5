import numpy as np
import pytest
from pyspark.sql.functions import col
from results import column, plan_of, tuples

from benostream_spark import functions as F


def test_each_function_takes_names_columns_and_constants(spark):
    row = spark.sql(
        "SELECT array(3f, 4f) v, array(7L, 2L) terms, array(1, 3) ranks, 0.5d dense, 2d sparse"
    )
    (values,) = tuples(
        row.select(
            F.cosine_distance("v", [1, 0]),
            F.l2_distance(col("v"), np.zeros(2)),
            F.dot_product(row.v, "v"),
            F.dot_product([1, 2], [3, 4]),
            F.vector_distance("v", (1, 1), "dot"),
            F.sparse_dot_product("terms", "v", np.array([2, 9]), [0.5, 1]),
            F.hybrid_score("dense", col("sparse"), 0.25),
            F.hybrid_score(F.dot_product("v", "v") + 1, "sparse", 1),
            F.reciprocal_rank_fusion("ranks"),
            F.reciprocal_rank_fusion([1, 3], 1),
        )
    )
    assert values == pytest.approx((0.4, 5, 25, 11, -7, 2, 1.625, 26, 1 / 61 + 1 / 63, 0.75))


def test_ordering_by_a_function_uses_the_index(docs, vectors):
    found = docs.orderBy(F.cosine_distance("embedding", vectors[17])).limit(1)
    assert column(found, "id") == [17]
    assert "index=embedding_hnsw" in plan_of(found)


def test_column_takes_an_alias_and_filters(docs, vectors):
    distance = F.l2_distance("embedding", vectors[5])
    found = docs.where(distance < 1e-6).select("id", distance.alias("far"))
    assert [row.asDict() for row in found.collect()] == [{"id": 5, "far": 0.0}]


def test_unequal_lengths_name_the_dimensions(docs):
    with pytest.raises(Exception, match=r"(?s)dimension.*\b8\b.*\b2\b|\b8\b.*\b2\b.*dimension"):
        docs.select(F.l2_distance("embedding", [1, 2])).collect()

import numpy as np
import pytest
from pyspark.errors import IllegalArgumentException
from results import column, plan_of, tuples

import benostream_spark as bs


def cosine_distances(vectors, query):
    vectors, query = vectors.astype(float), np.array(query, dtype=float)
    return 1 - vectors @ query / np.linalg.norm(vectors, axis=1) / np.linalg.norm(query)


def nearest(vectors, query, k):
    return np.argsort(cosine_distances(vectors, query))[:k].tolist()


@pytest.mark.parametrize(
    "form",
    [list, tuple, np.array, lambda query: np.array(query, dtype=np.float32)],
    ids=["list", "tuple", "integer array", "float32 array"],
)
def test_vector_search_uses_the_index_with_any_form_of_query(docs, vectors, form):
    query = [3, -1, 4, 1, -5, 9, 2, -6]
    found = bs.vector_search(docs, "embedding", form(query), np.int64(5))
    rows = found.collect()
    assert [row.id for row in rows] == nearest(vectors, query, 5)
    expected = np.sort(cosine_distances(vectors, query))[:5]
    assert [row["_distance"] for row in rows] == pytest.approx(expected, abs=1e-5)
    assert "index=embedding_hnsw" in plan_of(found)


def test_vector_search_uses_the_index_of_a_parquet_folder(spark, docs, vectors, tmp_path):
    folder = str(tmp_path / "docs")
    docs.write.parquet(folder)
    bs.Indexes(spark, folder).add("embedding")
    found = bs.vector_search(spark.read.parquet(folder), "embedding", vectors[9], 5)
    assert column(found, "id") == nearest(vectors, vectors[9], 5)
    assert "index=embedding_hnsw" in plan_of(found)


def test_filter_comes_before_the_search(docs, vectors):
    found = bs.vector_search(docs.where("id < 50"), "embedding", vectors[99], 3, "l2", "far")
    distances = np.linalg.norm(vectors[:50] - vectors[99], axis=1)
    assert column(found, "id") == np.argsort(distances)[:3].tolist()
    assert found.columns == ["id", "body", "embedding", "far"]


def test_result_is_an_ordinary_data_frame(spark, docs, vectors):
    found = bs.vector_search(docs, "embedding", vectors[3], 2)
    ids = spark.range(200)
    joined = found.join(ids, found.id == ids.id).select(ids.id, found.body)
    assert sorted(column(joined, "id")) == sorted(nearest(vectors, vectors[3], 2))
    assert column(found.select(docs.id), "id") == nearest(vectors, vectors[3], 2)


def test_calls_nest_over_local_rows(spark):
    points = spark.createDataFrame([(1, [0.0, 1.0]), (2, [3.0, 4.0])], "id INT, v ARRAY<DOUBLE>")
    measured = bs.with_vector_distance(points, "norm", "v", [0, 0], "l2")
    found = bs.vector_search(measured, "v", [3, 4], 2, "l2")
    assert tuples(found.select("id", "norm")) == [(2, 5.0), (1, 1.0)]


def test_data_frame_of_many_steps_is_embedded(docs, vectors):
    for step in range(60):
        docs = docs.where(f"id != {step}")
    assert column(bs.vector_search(docs, "embedding", vectors[60], 1), "id") == [60]


def test_knn_join_takes_both_sides_and_options(docs, vectors):
    queries = docs.where("id < 3")
    pairs = bs.knn_join(queries, docs, "embedding", "embedding", 2, exclude_self=True)
    expected = [(id, other) for id in range(3) for other in nearest(vectors, vectors[id], 3)[1:]]
    assert sorted(tuples(pairs.select("query.id", "neighbor.id"))) == sorted(expected)
    assert "index=embedding_hnsw" in plan_of(pairs)


def test_text_search_ranks_by_the_index(docs):
    found = bs.text_search(docs, "body", "red blue", 10, filter="id < 4")
    assert column(found, "id") == [2, 0, 1]
    assert "index=body_bm25" in plan_of(found)


def test_text_columns_may_be_a_list(docs):
    both = docs.selectExpr("id", "body", "IF(id = 3, 'zebra', '') AS `a, b`")
    assert column(bs.text_search(both, ["body", "a, b"], "zebra", 5), "id") == [3]


def test_search_text_stays_text(docs):
    found = bs.text_search(docs, "body", "tea'); DROP TABLE docs; -- ? :x ${y} \\", 1)
    assert column(found, "body") == ["green tea"]


def test_hybrid_search_gives_the_rows_of_sql(spark, docs, vectors):
    found = bs.hybrid_search(docs, "embedding", vectors[4], "body", "fox", 5, alpha=0.7)
    vector = ", ".join(f"{number}d" for number in vectors[4].tolist())
    expected = spark.sql(
        f"SELECT * FROM hybrid_search('benostream.default.docs', 'embedding', array({vector}),"
        " 'body', 'fox', 5, map('alpha', '0.7'))"
    )
    assert tuples(found) == tuples(expected)
    assert found.first().id == 4


def test_text_joins_search_for_each_query(docs):
    queries = docs.where("id = 2")
    pairs = bs.text_join(queries, docs, "body", "body^2", 3, filter="id < 4")
    expected = bs.text_search(docs, "body^2", queries.first().body, 3, filter="id < 4")
    assert tuples(pairs.select("neighbor.id", "_score")) == tuples(expected.select("id", "_score"))
    assert "index=body_bm25" in plan_of(pairs)
    both = bs.hybrid_join(
        queries, docs, "embedding", "body", "embedding", "body", 1, with_ranks=True
    )
    assert tuples(both.select("neighbor.id", "_vector_rank")) == [(2, 1)]


def test_text_functions_take_a_query_and_options(docs):
    found = docs.where(bs.functions.text_match("body", "gren", fuzziness=1))
    marked = bs.functions.highlight("body", "tea", pre_tag="[", post_tag="]")
    assert found.select(marked, bs.functions.tokenize("body")).first() == (
        "green [tea]",
        ["green", "tea"],
    )
    assert "index=body_bm25" in plan_of(found)


def test_bad_values_are_refused_before_they_are_sent(docs):
    for query in ("1,2", [[1.0, 2.0]], np.ones((2, 2)), [1.0, None], 3.0):
        with pytest.raises(TypeError, match="query is not a vector"):
            bs.vector_search(docs, "embedding", query, 1)
    with pytest.raises(TypeError, match="df is a str. Give a DataFrame"):
        bs.vector_search("docs", "embedding", [1.0], 1)
    with pytest.raises(TypeError, match="The option filter is a list"):
        bs.text_search(docs, "body", "fox", 1, filter=["id < 4"])


@pytest.mark.parametrize(
    ("query", "k", "metric", "complaint"),
    [
        ([1.0] * 8, 1, "taxicab", "taxicab.*cosine"),
        ([1.0] * 8, 1.5, "l2", "a whole number for k"),
        ([float("nan")] * 8, 1, "l2", "finite numbers for query"),
    ],
    ids=["metric", "k", "query"],
)
def test_bad_arguments_name_their_cause(docs, query, k, metric, complaint):
    with pytest.raises(IllegalArgumentException, match=complaint):
        bs.vector_search(docs, "embedding", query, k, metric).collect()

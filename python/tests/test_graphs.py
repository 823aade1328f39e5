import numpy as np
import pytest
from results import plan_of, tuples

from benostream_spark import Graph

# A cycle 1, 2, 3; two ways from 3 to 6; and a separate edge.
EDGES = [(1, 2), (2, 3), (3, 1), (3, 4), (3, 5), (4, 6), (5, 6), (8, 9)]


@pytest.fixture(scope="module")
def edges(spark):
    table = "benostream.default.edges"
    writer = spark.createDataFrame(EDGES, "src INT, dst INT").writeTo(table)
    writer.tableProperty("benostream.table_type", "edge").create()
    return spark.table(table)


def rows(frame):
    return sorted(tuples(frame))


@pytest.mark.parametrize("seeds", [[1, 8], "1, 8", np.array([1, 8])], ids=["list", "text", "array"])
def test_neighbors_come_from_the_index(edges, seeds):
    found = Graph(edges).neighbors(seeds)
    assert rows(found) == [(1, 0, 1), (2, 1, 1), (8, 0, 8), (9, 1, 8)]
    assert "index=src_dst_csr_graph" in plan_of(found)


def test_paths(edges):
    graph = Graph(edges)
    assert rows(graph.shortest_path(2, 6)) == [(2, 0), (3, 1), (4, 2), (6, 3)]
    assert rows(graph.all_shortest_paths(3, 6, "in_memory")) == [([3, 4, 6],), ([3, 5, 6],)]
    assert rows(graph.connecting_paths([2, 4])) == [(2, 3), (3, 4)]
    assert rows(graph.subgraph(1, hops=2)) == [(1, 2), (2, 3), (3, 1)]


def test_algorithms(edges):
    graph = Graph(edges)
    assert rows(graph.connected_components().select("component").distinct()) == [(1,), (8,)]
    cycle = graph.strongly_connected_components().where("component = 1").select("node")
    assert rows(cycle) == [(1,), (2,), (3,)]
    assert rows(graph.triangle_count().where("triangles > 0")) == [(1, 1), (2, 1), (3, 1)]
    assert dict(rows(graph.label_propagation(iterations=1)))[9] == 8
    scores = dict(rows(graph.pagerank(damping=0.5, iterations=1)))
    # Of 8 nodes, 6 and 9 spread their score over all, and 8 gives its own to 9.
    assert scores[9] == pytest.approx(0.5 / 8 + 0.5 * (1 / 8 + 2 / 64))


def test_any_data_frame_is_a_graph(spark):
    links = spark.createDataFrame(
        [("a", "b's", 1), ("b's", "c,d", 1), ("e", "c,d", 0)], "x STRING, y STRING, weight INT"
    )
    found = Graph(links, "x", "y", direction="in", filter="weight > 0").neighbors(["c,d"], 5)
    assert rows(found) == [("a", 2, "c,d"), ("b's", 1, "c,d"), ("c,d", 0, "c,d")]

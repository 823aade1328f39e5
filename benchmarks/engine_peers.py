"""The libraries that engine.py compares ours with.

Each builds with M 16 and ef_construction 200 on two threads, and searches on one. The two table formats
take one query a call. The others get all in one, so Python adds nothing to their time.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import benostreamdb
import faiss
import hnswlib
import numpy as np
import pyarrow as pa
import usearch.index
from numpy.typing import NDArray
from vector_sets import Vectors

K = 10
M = 16
EF_CONSTRUCTION = 200
BUILD_THREADS = 2

# Gives each query's neighbours at a search width, with -1 for a missing one.
Search = Callable[[Vectors, int], NDArray[np.int64]]
# Takes the vectors, whether they compare by L2, and a scratch folder. The cosine set holds unit
# vectors, so their inner product ranks them.
Build = Callable[[Vectors, bool, Path], Search]


def build_faiss(storage: str, base: Vectors, is_l2: bool, _: Path) -> Search:
    metric = faiss.METRIC_L2 if is_l2 else faiss.METRIC_INNER_PRODUCT
    index = faiss.index_factory(base.shape[1], f"HNSW{M},{storage}", metric)
    index.hnsw.efConstruction = EF_CONSTRUCTION
    faiss.omp_set_num_threads(BUILD_THREADS)
    index.train(base)
    index.add(base)
    faiss.omp_set_num_threads(1)

    def search(queries: Vectors, ef: int) -> NDArray[np.int64]:
        index.hnsw.efSearch = ef
        return np.asarray(index.search(queries, K)[1])

    return search


def build_hnswlib(base: Vectors, is_l2: bool, _: Path) -> Search:
    index = hnswlib.Index("l2" if is_l2 else "ip", base.shape[1])
    index.init_index(len(base), M, EF_CONSTRUCTION)
    index.add_items(base, num_threads=BUILD_THREADS)

    def search(queries: Vectors, ef: int) -> NDArray[np.int64]:
        index.set_ef(ef)
        return np.asarray(index.knn_query(queries, K, num_threads=1)[0], np.int64)

    return search


def build_usearch(base: Vectors, is_l2: bool, _: Path) -> Search:
    index = usearch.index.Index(
        ndim=base.shape[1],
        metric="l2sq" if is_l2 else "ip",
        connectivity=M,
        expansion_add=EF_CONSTRUCTION,
    )
    index.add(np.arange(len(base)), base, threads=BUILD_THREADS)

    def search(queries: Vectors, ef: int) -> NDArray[np.int64]:
        index.expansion_search = ef
        return np.asarray(index.search(queries, K, threads=1).keys, np.int64)

    return search


def build_lance(base: Vectors, is_l2: bool, folder: Path) -> Search:
    # Lance reads this when it is imported.
    os.environ["LANCE_CPU_THREADS"] = str(BUILD_THREADS)
    import lance

    vectors = pa.FixedSizeListArray.from_arrays(base.ravel(), base.shape[1])
    table = lance.write_dataset(pa.table({"v": vectors}), folder / "lance")
    table.create_index(
        "v",
        "IVF_HNSW_SQ",
        metric="l2" if is_l2 else "dot",
        num_partitions=1,
        m=M,
        ef_construction=EF_CONSTRUCTION,
    )

    def search(queries: Vectors, ef: int) -> NDArray[np.int64]:
        found = np.full((len(queries), K), -1)
        for own, query in zip(found, queries, strict=True):
            nearest = {"column": "v", "q": query, "k": K, "ef": ef}
            # In a table of one fragment, a row's id is its position.
            rows = table.to_table(["_distance"], nearest=nearest, with_row_id=True)["_rowid"]
            own[: len(rows)] = rows
        return found

    return search


def build_benostreamdb(base: Vectors, _: bool, folder: Path) -> Search:
    """At its own build settings. Its plain index has more recall than its quantized ones."""
    vectors = pa.FixedSizeListArray.from_arrays(base.ravel(), base.shape[1])
    rows = pa.table({"id": np.arange(len(base)), "v": vectors})
    table = benostreamdb.Table.create(str(folder / "table"), rows.schema)
    table.add_index("v", "hnsw")
    table.write_arrow(rows)
    table.commit()
    table.wait_for_background_tasks()

    def search(queries: Vectors, ef: int) -> NDArray[np.int64]:
        found = np.full((len(queries), K), -1)
        for own, query in zip(found, queries, strict=True):
            # Its default metric, L2, ranks unit vectors as the cosine does.
            nearest = {"column": "v", "query": query.tolist(), "k": K, "ef_search": ef}
            ids = table.to_arrow(vector_filter=nearest, columns=["id"])["id"]
            own[: len(ids)] = ids
        return found

    return search


PEERS: dict[str, Build] = {
    "faiss, flat": partial(build_faiss, "Flat"),
    "faiss, SQ8": partial(build_faiss, "SQ8"),
    "hnswlib": build_hnswlib,
    "usearch": build_usearch,
    "Lance, SQ": build_lance,
    "benostreamdb": build_benostreamdb,
}
# Their time goes to the call and not to the walk, so a coarse sweep loses them little.
ONE_QUERY_A_CALL = (build_lance, build_benostreamdb)

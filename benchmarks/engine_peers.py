"""The libraries that engine.py compares ours with.

Each builds with M 16 on two threads, and searches on one. The two table formats take one query a
call. The others get all in one, so Python adds nothing to their time.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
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
BUILD_THREADS = 2


@dataclass(frozen=True)
class Job:
    base: Vectors
    # The cosine set holds unit vectors, so their inner product ranks them.
    is_l2: bool
    ef_construction: int
    scratch: Path

    @property
    def dimension(self) -> int:
        return int(self.base.shape[1])

    def as_arrow(self) -> pa.Array:
        return pa.FixedSizeListArray.from_arrays(self.base.ravel(), self.dimension)


# Gives each query's neighbours at a search width, with -1 for a missing one.
Search = Callable[[Vectors, int], NDArray[np.int64]]
Build = Callable[[Job], Search]


def build_faiss(storage: str, job: Job) -> Search:
    metric = faiss.METRIC_L2 if job.is_l2 else faiss.METRIC_INNER_PRODUCT
    index = faiss.index_factory(job.dimension, f"HNSW{M},{storage}", metric)
    index.hnsw.efConstruction = job.ef_construction
    faiss.omp_set_num_threads(BUILD_THREADS)
    index.train(job.base)
    index.add(job.base)
    faiss.omp_set_num_threads(1)

    def search(queries: Vectors, ef: int) -> NDArray[np.int64]:
        index.hnsw.efSearch = ef
        return np.asarray(index.search(queries, K)[1])

    return search


def build_hnswlib(job: Job) -> Search:
    index = hnswlib.Index("l2" if job.is_l2 else "ip", job.dimension)
    index.init_index(len(job.base), M, job.ef_construction)
    index.add_items(job.base, num_threads=BUILD_THREADS)

    def search(queries: Vectors, ef: int) -> NDArray[np.int64]:
        index.set_ef(ef)
        return np.asarray(index.knn_query(queries, K, num_threads=1)[0], np.int64)

    return search


def build_usearch(job: Job) -> Search:
    index = usearch.index.Index(
        ndim=job.dimension,
        metric="l2sq" if job.is_l2 else "ip",
        connectivity=M,
        expansion_add=job.ef_construction,
    )
    index.add(np.arange(len(job.base)), job.base, threads=BUILD_THREADS)

    def search(queries: Vectors, ef: int) -> NDArray[np.int64]:
        index.expansion_search = ef
        return np.asarray(index.search(queries, K, threads=1).keys, np.int64)

    return search


def build_lance(job: Job) -> Search:
    # Lance reads this when it is imported.
    os.environ["LANCE_CPU_THREADS"] = str(BUILD_THREADS)
    import lance

    table = lance.write_dataset(pa.table({"v": job.as_arrow()}), job.scratch / "lance")
    table.create_index(
        "v",
        "IVF_HNSW_SQ",
        metric="l2" if job.is_l2 else "dot",
        num_partitions=1,
        m=M,
        ef_construction=job.ef_construction,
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


def build_benostreamdb(job: Job) -> Search:
    """At its own build settings. Its plain index has more recall than its quantized ones."""
    rows = pa.table({"id": np.arange(len(job.base)), "v": job.as_arrow()})
    table = benostreamdb.Table.create(str(job.scratch / "table"), rows.schema)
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

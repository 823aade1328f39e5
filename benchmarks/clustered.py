"""Compares the engine's `ivf_rq` with faiss: clustered.py DATA_FOLDER IVF_BENCHMARK [SET...].

Searches take one thread, and their queries are held out of the data. The seconds of faiss's best
for the join of ClusteredBenchmark.java, on all cores, go into DATA_FOLDER/faiss-join-seconds.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from subprocess import PIPE

import faiss
import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Distances = NDArray[np.float64]

K = 10
QUERIES = 1000
JOINED = 100_000
RECALL = 0.95
ASKED = (0.9, 0.95, 0.97, 0.99)
GOAL = 1.5
ROUNDS = 5
# As RunPlan.java has them.
ROWS_PER_LIST = 512
BITS = {128: 4, 256: 3}
# faiss takes all queries in one call, and re-ranks so many times k with floats in memory.
REFINEMENTS = (4, 16)
TRAINED_PER_LIST = 48
CORES = faiss.omp_get_max_threads()
TOLERANCE = 1e-6


@dataclass(frozen=True)
class VectorSet:
    base: Vectors
    held_out: Vectors
    metric: str

    @property
    def queries(self) -> Vectors:
        return self.held_out[:QUERIES]

    def distances(self, found: NDArray[np.int64]) -> Distances:
        queries, rows = self.queries.astype(np.float64)[:, None], self.base[found]
        if self.metric == "L2":
            return np.asarray(np.linalg.norm(queries - rows, axis=-1))
        # The cosine set holds unit vectors.
        return np.asarray((self.metric == "COSINE") - (queries * rows).sum(axis=-1))

    @property
    def faiss_metric(self) -> int:
        return int(faiss.METRIC_L2 if self.metric == "L2" else faiss.METRIC_INNER_PRODUCT)

    def bounds(self) -> Distances:
        """The distance of each query's tenth neighbour, by brute force. A tie is no miss."""
        nearest = faiss.knn(self.queries, self.base, K, self.faiss_metric)[1]
        return np.asarray(self.distances(nearest).max(axis=1, keepdims=True) + TOLERANCE)


def vectors_in(file: Path) -> Vectors:
    column = pq.read_table(file, columns=["embedding"])[0]
    return np.asarray(column.combine_chunks().flatten()).reshape(len(column), -1)


def passages(folder: Path, rows: int, metric: str) -> VectorSet:
    vectors = vectors_in(folder / "passages/passages.parquet")
    base = vectors[:rows]
    if metric == "DOT":
        base = base * np.random.default_rng(0).lognormal(0, 0.4, (len(base), 1)).astype("f4")
    return VectorSet(base, vectors[-JOINED:], metric)


def descriptors(folder: Path, rows: int) -> VectorSet:
    base = vectors_in(folder / "descriptors/passages.parquet")[:rows]
    return VectorSet(base, vectors_in(folder / "descriptors/held-out.parquet"), "L2")


SETS: dict[str, Callable[[Path], VectorSet]] = {
    "passages": lambda folder: passages(folder, 900_000, "COSINE"),
    "passages-tenth": lambda folder: passages(folder, 90_000, "COSINE"),
    "passages-uneven": lambda folder: passages(folder, 900_000, "DOT"),
    "descriptors": lambda folder: descriptors(folder, 5_000_000),
    "descriptors-tenth": lambda folder: descriptors(folder, 500_000),
}


@dataclass(frozen=True)
class Contender:
    name: str
    # Gives the recall and the seconds of all queries, for an effort.
    measure: Callable[[float], tuple[float, float]]
    efforts: list[float]

    def rate(self) -> float:
        """Queries per second at the least effort that has the recall, or 0."""
        low, high = 0, len(self.efforts)
        while low < high:
            middle = (low + high) // 2
            enough = self.measure(self.efforts[middle])[0] >= RECALL
            low, high = (low, middle) if enough else (middle + 1, high)
        if low == len(self.efforts):
            return 0
        return QUERIES / median(self.measure(self.efforts[low])[1] for _ in range(ROUNDS))


@contextmanager
def ours(binary: str, data: VectorSet, bounds: Distances, vectors: str) -> Iterator[Contender]:
    rows, dimension = data.base.shape
    with tempfile.TemporaryDirectory() as folder:
        data.base.tofile(f"{folder}/base.f32")
        data.queries.tofile(f"{folder}/queries.f32")
        sizes = [dimension, data.metric, BITS[dimension], rows // ROWS_PER_LIST]
        command = [binary, folder, *map(str, sizes), vectors]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
            recalls, answers = process.stdin, process.stdout
            assert recalls and answers

            def measure(recall: float) -> tuple[float, float]:
                print(recall, file=recalls, flush=True)
                answer = json.loads(answers.readline())
                found = np.reshape(answer["distances"], (QUERIES, K))
                return float((found <= bounds).mean()), answer["seconds"]

            print(f"Our build, {vectors}: {answers.readline()}", file=sys.stderr)
            efforts = [float(recall) for recall in np.arange(0.86, 0.99, 0.004)]
            yield Contender(f"BenoStream, {vectors}", measure, efforts)


@contextmanager
def on_all_cores() -> Iterator[None]:
    faiss.omp_set_num_threads(CORES)
    yield
    faiss.omp_set_num_threads(1)


def peers(data: VectorSet, bounds: Distances) -> Iterator[tuple[Contender, faiss.Index]]:
    rows, dimension = data.base.shape
    lists = int(2 * rows**0.5)
    centroids = None
    for codes in (f"PQ{dimension // 2}x4fs", "RaBitQfs"):
        index = faiss.index_factory(dimension, f"IVF{lists},{codes},RFlat", data.faiss_metric)
        quantizer = faiss.extract_index_ivf(index).quantizer
        if centroids is not None:
            quantizer.add(centroids)
        with on_all_cores():
            index.train(data.base[: lists * TRAINED_PER_LIST])
            index.add(data.base)
        centroids = quantizer.reconstruct_n(0, lists)
        efforts = [float(count) for count in np.unique(np.geomspace(2, lists / 2, 128).round())]
        for factor in REFINEMENTS:

            def measure(probes: float, index: faiss.Index = index) -> tuple[float, float]:
                faiss.extract_index_ivf(index).nprobe = int(probes)
                start = time.perf_counter()
                found = index.search(data.queries, K)[1]
                seconds = time.perf_counter() - start
                return float(((data.distances(found) <= bounds) & (found >= 0)).mean()), seconds

            index.k_factor = factor
            yield Contender(f"faiss {codes}, {factor} k", measure, efforts), index


def compare(name: str, folder: Path, binary: str) -> None:
    def report(contender: Contender, recalls: str = "") -> float:
        rate = contender.rate()
        print(f"| {name} | {contender.name} | {rate:,.0f} | {recalls} |", flush=True)
        return rate

    data, rates = SETS[name](folder), []
    with on_all_cores():
        bounds = data.bounds()
    for vectors in ("table", "stored"):
        with ours(binary, data, bounds, vectors) as own:
            recalls = ", ".join(f"{own.measure(asked)[0]:.3f}" for asked in ASKED)
            rates.append(report(own, recalls))
    if data.metric == "DOT":
        # That set is for the recall alone.
        return
    best, fastest = 0.0, faiss.IndexFlat()
    for peer, index in peers(data, bounds):
        if (rate := report(peer)) > best:
            best, fastest = rate, index
            settings = faiss.extract_index_ivf(index).nprobe, index.k_factor
    with Path(os.environ["GOALS"]).open("a") as goals:
        for vectors, rate in zip(("in the table", "stored"), rates, strict=True):
            work = f"`ivf_rq` on {name}, vectors {vectors}: our queries / faiss's best"
            print(work, "least", GOAL, rate / best, sep="\t", file=goals)
    if name == "passages":
        faiss.extract_index_ivf(fastest).nprobe, fastest.k_factor = settings
        start = time.perf_counter()
        with on_all_cores():
            fastest.search(data.held_out, K)
        (folder / "faiss-join-seconds").write_text(str(time.perf_counter() - start))


def main(folder: Path, binary: str, names: list[str]) -> None:
    asked = ", ".join(map(str, ASKED))
    print(f"| Set | Index | Queries/s at recall {RECALL} | Recall for {asked} |")
    print("|---|---|---|---|")
    for name in names or SETS:
        compare(name, folder, binary)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])

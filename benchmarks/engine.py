"""Compares our HNSW with its peers': engine.py DATA_FOLDER PATH_TO_HNSW_BENCHMARK PLOT.svg.

The tables go to standard output, and every point of the sweeps to standard error.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from subprocess import PIPE

import faiss
import matplotlib.pyplot as plt
import numpy as np
from engine_peers import ONE_QUERY_A_CALL, PEERS, Build, Job, K
from numpy.typing import NDArray
from vector_sets import SETS, Vectors, VectorSet, unit

Distances = NDArray[np.float64]

OURS = "BenoStream"
GOAL = 2
# A sweep keeps the fastest of these passes at each width, and a race the median of its rounds.
PASSES = 3
ROUNDS = 31
QUERIES = 1000
FEW_QUERIES = 200
TARGETS = (0.95, 0.99)
WIDTHS = [*range(10, 40, 2), *range(40, 64, 4), *range(64, 128, 8), 128, 144, 160, 200, 300, 500]
COARSE_WIDTHS = [20, 40, 80, 160, 300]
ENOUGH_RECALL = 0.993
# Equal vectors tie, so a result counts if it is as close as the tenth nearest, within rounding.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Point:
    ef: int
    recall: float
    queries_per_second: float


@dataclass(frozen=True)
class Contender:
    build_seconds: float
    # Runs all queries once, at a width.
    measure: Callable[[int], Point]
    # Too slow to race, or to sweep finely.
    is_slow: bool = False


@dataclass(frozen=True)
class Run:
    build_seconds: float
    points: list[Point]
    # Queries per second at each target recall that it reaches.
    rates: dict[float, float]


def distances(metric: str, queries: Vectors, results: Vectors) -> Distances:
    """The distance from each query to each of its results."""
    wide, others = queries.astype(np.float64)[:, None], results.astype(np.float64)
    if metric == "l2":
        return np.asarray(np.linalg.norm(wide - others, axis=-1))
    return np.asarray(1 - (unit(wide) * unit(others)).sum(axis=-1))


def true_bounds(metric: str, base: Vectors, queries: Vectors) -> Distances:
    """The distance within which each query's ten nearest lie, by brute force in doubles."""
    wide = unit(base.astype(np.float64)) if metric == "cosine" else base.astype(np.float64)
    half_norms = (wide * wide).sum(axis=1) / 2
    nearest = [
        np.argpartition(half_norms - block @ wide.T, K, axis=1)[:, :K].copy()
        for block in np.array_split(queries, 10)
    ]
    farthest = distances(metric, queries, base[np.concatenate(nearest)]).max(axis=1)
    return np.asarray(farthest + TOLERANCE)


def ef_construction(base: Vectors) -> int:
    """Our default, halved for a million vectors, where each peer builds for minutes."""
    return 200 if len(base) < 1_000_000 else 100


@contextmanager
def ours(
    binary: Path, folder: Path, vector_set: VectorSet, width: int, bounds: Distances
) -> Iterator[Contender]:
    with tempfile.NamedTemporaryFile() as truth:
        bounds.astype("<f8").tofile(truth.name)
        data = [str(folder / vector_set.name), str(vector_set.dimension), vector_set.metric]
        command = [str(binary), *data, "hnsw", str(width), truth.name]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
            widths, answers = process.stdin, process.stdout
            assert widths and answers

            def measure(ef: int) -> Point:
                print(ef, file=widths, flush=True)
                return Point(**json.loads(answers.readline()))

            build = json.loads(answers.readline())
            print(f"Our kernels: {build['simd']}", file=sys.stderr)
            yield Contender(build["build_seconds"], measure)


@contextmanager
def peer(
    build: Build, metric: str, base: Vectors, queries: Vectors, bounds: Distances
) -> Iterator[Contender]:
    is_slow = build in ONE_QUERY_A_CALL
    if is_slow:
        queries, bounds = queries[:FEW_QUERIES], bounds[:FEW_QUERIES]

    def measure(ef: int) -> Point:
        start = time.perf_counter()
        found = search(queries, ef)
        seconds = time.perf_counter() - start
        hits = (distances(metric, queries, base[found]) <= bounds[:, None]) & (found >= 0)
        return Point(ef, float(hits.mean()), len(queries) / seconds)

    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        search = build(Job(base, metric == "l2", ef_construction(base), Path(scratch)))
        yield Contender(time.perf_counter() - start, measure, is_slow)


def sweep(contender: Contender) -> list[Point]:
    points = []
    for ef in COARSE_WIDTHS if contender.is_slow else WIDTHS:
        passes = [contender.measure(ef) for _ in range(1 if contender.is_slow else PASSES)]
        points.append(max(passes, key=lambda point: point.queries_per_second))
        if points[-1].recall >= ENOUGH_RECALL:
            break
    return points


def race(contenders: dict[str, Contender], runs: dict[str, Run], recall: float) -> None:
    """Each at its narrowest width for the recall. They take turns, since a machine's speed drifts."""
    turns = {
        name: [first]
        for name, run in runs.items()
        if (first := next((point for point in run.points if point.recall >= recall), None))
    }
    for _ in range(ROUNDS - 1):
        for name, points in turns.items():
            if not contenders[name].is_slow:
                points.append(contenders[name].measure(points[0].ef))
    for name, points in turns.items():
        runs[name].rates[recall] = median(point.queries_per_second for point in points)


def compare(binary: Path, folder: Path, vector_set: VectorSet) -> dict[str, Run]:
    base, queries = vector_set.read(folder, "base"), vector_set.read(folder, "queries")[:QUERIES]
    bounds = true_bounds(vector_set.metric, base, queries)
    entrants = {OURS: ours(binary, folder, vector_set, ef_construction(base), bounds)} | {
        name: peer(build, vector_set.metric, base, queries, bounds) for name, build in PEERS.items()
    }
    contenders, runs = {}, {}
    with ExitStack() as built:
        for name, entrant in entrants.items():
            contenders[name] = contender = built.enter_context(entrant)
            runs[name] = Run(contender.build_seconds, sweep(contender), {})
            print(f"{vector_set.name}, {name}: {runs[name]}", file=sys.stderr)
        for recall in TARGETS:
            race(contenders, runs, recall)
    return runs


def print_table(data_set: str, runs: dict[str, Run]) -> None:
    header = [data_set, "Build", "Its / ours"]
    for recall in TARGETS:
        header += [f"Queries/s at {recall}", "Ours / its"]
    rows, own = [header, ["---"] * len(header)], runs[OURS]
    for name, run in runs.items():
        rows.append(
            [name, f"{run.build_seconds:.1f} s", f"{run.build_seconds / own.build_seconds:.2f}x"]
        )
        for recall in TARGETS:
            our, its = own.rates.get(recall), run.rates.get(recall)
            ratio = f"{our / its:.2f}x" if our and its else ""
            rows[-1] += [f"{its:,.0f}" if its else "not reached", ratio]
    print("".join(f"| {' | '.join(cells)} |\n" for cells in rows), flush=True)


def report_goals(data_set: str, runs: dict[str, Run]) -> None:
    """Adds to the table that benchmarks/run prints last. A recall that no peer reaches has no row."""
    own, peers = runs[OURS], [run for name, run in runs.items() if name != OURS]
    faiss_build = min(run.build_seconds for name, run in runs.items() if "faiss" in name)
    ratios = {f"HNSW build of {data_set}: faiss / ours": faiss_build / own.build_seconds}
    for recall in TARGETS:
        if best := max(run.rates.get(recall, 0) for run in peers):
            work = f"Queries/s on {data_set} at {recall}: ours / best peer"
            ratios[work] = own.rates.get(recall, 0) / best
    with Path(os.environ["GOALS"]).open("a") as table:
        for work, ratio in ratios.items():
            print(work, "least", GOAL, ratio, sep="\t", file=table)


def plot(sets: dict[str, dict[str, Run]], target: Path) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(1, len(sets), figsize=(5 * len(sets), 4), layout="constrained")
    for panel, (name, runs) in zip(panels, sets.items(), strict=True):
        for label, run in runs.items():
            rates = [point.queries_per_second for point in run.points]
            panel.plot([point.recall for point in run.points], rates, ".-", label=label)
        panel.set(title=name, xlabel=f"Recall@{K}", ylabel="Queries/s", xlim=(0.9, 1), yscale="log")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(target, metadata={"Date": None})


def main(folder: Path, binary: Path, target: Path) -> None:
    sets = {}
    for vector_set in SETS:
        sets[vector_set.name] = compare(binary.resolve(), folder, vector_set)
        print_table(vector_set.name, sets[vector_set.name])
        report_goals(vector_set.name, sets[vector_set.name])
    plot(sets, target)
    print(f"faiss {faiss.__version__}: {faiss.SIMDConfig.get_level_name()}. The plot is {target}.")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))

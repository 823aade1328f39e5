"""Compares our HNSW with its peers': engine.py DATA_FOLDER PATH_TO_HNSW_BENCHMARK PLOT.svg.

The tables go to standard output, and every point of the sweeps to standard error.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import faiss
import matplotlib.pyplot as plt
import numpy as np
from engine_peers import ONE_QUERY_A_CALL, PEERS, Build, Job, K
from numpy.typing import NDArray
from vector_sets import SETS, Vectors, VectorSet, unit

Distances = NDArray[np.float64]

OURS = "BenoStream"
GOAL = 2
PASSES = 5
# A slow peer's passes end after so many seconds.
PATIENCE = 1
QUERIES = 1000
TARGETS = (0.95, 0.99)
WIDTHS = [*range(10, 40, 2), *range(40, 64, 4), *range(64, 128, 8), 128, 144, 160, 200, 300]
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
class Run:
    build_seconds: float
    points: list[Point]

    def at(self, recall: float) -> Point | None:
        """The fastest search that reaches the recall."""
        reaching = [point for point in self.points if point.recall >= recall]
        return max(reaching, key=lambda point: point.queries_per_second, default=None)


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


def run_ours(
    binary: Path, folder: Path, vector_set: VectorSet, width: int, bounds: Distances
) -> Run:
    with tempfile.NamedTemporaryFile() as truth:
        bounds.astype("<f8").tofile(truth.name)
        data = [str(folder / vector_set.name), str(vector_set.dimension), vector_set.metric]
        command = [str(binary), *data, "hnsw", str(width), ",".join(map(str, WIDTHS)), truth.name]
        build, *points = map(json.loads, subprocess.check_output(command).splitlines())
    print(f"Our kernels: {build['simd']}", file=sys.stderr)
    return Run(build["build_seconds"], [Point(**point) for point in points])


def run_peer(build: Build, metric: str, base: Vectors, queries: Vectors, bounds: Distances) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        search = build(Job(base, metric == "l2", ef_construction(base), Path(scratch)))
        run = Run(time.perf_counter() - start, [])
        for ef in COARSE_WIDTHS if build in ONE_QUERY_A_CALL else WIDTHS:
            seconds: list[float] = []
            while len(seconds) < PASSES and sum(seconds) < PATIENCE:
                start = time.perf_counter()
                found = search(queries, ef)
                seconds.append(time.perf_counter() - start)
            hits = (distances(metric, queries, base[found]) <= bounds[:, None]) & (found >= 0)
            run.points.append(Point(ef, float(hits.mean()), len(queries) / min(seconds)))
            if hits.mean() >= ENOUGH_RECALL:
                break
    return run


def compare(binary: Path, folder: Path, vector_set: VectorSet) -> dict[str, Run]:
    base, queries = vector_set.read(folder, "base"), vector_set.read(folder, "queries")[:QUERIES]
    bounds = true_bounds(vector_set.metric, base, queries)
    runs = {OURS: run_ours(binary, folder, vector_set, ef_construction(base), bounds)}
    print(f"{vector_set.name}, {OURS}: {runs[OURS]}", file=sys.stderr)
    for name, build in PEERS.items():
        runs[name] = run_peer(build, vector_set.metric, base, queries, bounds)
        print(f"{vector_set.name}, {name}: {runs[name]}", file=sys.stderr)
    return runs


def print_table(name: str, runs: dict[str, Run]) -> None:
    header = [name, "Build", "Its / ours"]
    for recall in TARGETS:
        header += [f"Queries/s at {recall}", "Ours / its"]
    rows, ours = [header, ["---"] * len(header)], runs[OURS]
    for peer, run in runs.items():
        rows.append(
            [peer, f"{run.build_seconds:.1f} s", f"{run.build_seconds / ours.build_seconds:.2f}x"]
        )
        for recall in TARGETS:
            our, its = ours.at(recall), run.at(recall)
            ratio = f"{our.queries_per_second / its.queries_per_second:.2f}x" if our and its else ""
            rows[-1] += [f"{its.queries_per_second:,.0f}" if its else "not reached", ratio]
    print("".join(f"| {' | '.join(cells)} |\n" for cells in rows), flush=True)


def report_goals(name: str, runs: dict[str, Run]) -> None:
    """Adds to the table that benchmarks/run prints last."""
    ours, peers = runs[OURS], [run for peer, run in runs.items() if peer != OURS]
    faiss_build = min(run.build_seconds for peer, run in runs.items() if "faiss" in peer)
    ratios = {f"HNSW build of {name}: faiss / ours": faiss_build / ours.build_seconds}
    for recall in TARGETS:
        # A peer that falls short of the recall would be slower yet if it reached it.
        best = max((run.at(recall) or run.points[-1]).queries_per_second for run in peers)
        our = ours.at(recall)
        work = f"Queries/s on {name} at {recall}: ours / best peer"
        ratios[work] = our.queries_per_second / best if our else 0
    with Path(os.environ["GOALS"]).open("a") as table:
        for work, ratio in ratios.items():
            print(work, "least", GOAL, ratio, sep="\t", file=table)


def plot(sets: dict[str, dict[str, Run]], target: Path) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(1, len(sets), figsize=(5 * len(sets), 4), layout="constrained")
    for panel, (name, runs) in zip(panels, sets.items(), strict=True):
        for peer, run in runs.items():
            rates = [point.queries_per_second for point in run.points]
            panel.plot([point.recall for point in run.points], rates, label=peer)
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

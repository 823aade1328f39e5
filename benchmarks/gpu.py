"""Compares our exact join on a GPU with the same on the CPU, and with PyTorch on that GPU.

All start from vectors in main memory, and end with each query's ten nearest there.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

K = 10
TURNS = 3
TORCH_CHUNK = 32_768

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Run:
    name: str
    seconds: float
    tenths: list[float]


def run_ours(binary: Path, folder: str, dimension: int, threads: int, device: str) -> Run:
    answer = json.loads(
        subprocess.check_output([binary, folder, str(dimension), str(threads), device])
    )
    for use in answer["uses"]:
        if device != "cpu" and (use["failure"] or use["cpuPairs"] > use["gpuPairs"] / 100):
            sys.exit(f"The device left work to the CPU: {use}")
    return Run(f"BenoStream, {answer['name']}", answer["seconds"], answer["tenths"])


def run_torch(base: Vectors, queries: Vectors, device: str) -> Run:
    torch.set_float32_matmul_precision("highest")
    start = time.perf_counter()
    asked = torch.from_numpy(queries).to(device)
    scores, ids = [], []
    for first in range(0, len(base), TORCH_CHUNK):
        chunk = torch.from_numpy(base[first : first + TORCH_CHUNK]).to(device)
        products = torch.addmm((chunk * chunk).sum(1), asked, chunk.T, alpha=-2)
        best = products.topk(min(K, len(chunk)), largest=False)
        scores.append(best.values)
        ids.append(best.indices + first)
    order = torch.cat(scores, 1).topk(K, largest=False).indices
    nearest = torch.cat(ids, 1).gather(1, order).cpu().numpy()
    seconds = time.perf_counter() - start
    tenths = np.linalg.norm(base[nearest[:, -1]].astype(np.float64) - queries, axis=1)
    return Run(f"PyTorch {torch.__version__}, {device}", seconds, tenths.tolist())


def torch_device(device: str) -> str:
    if device == "software":
        return "cpu"
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return str(accelerator or sys.exit("PyTorch finds no GPU"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the engine's example join_benchmark")
    parser.add_argument("--device", choices=["gpu", "software"], default="gpu")
    parser.add_argument("--vectors", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=10_000)
    parser.add_argument("--dimension", type=int, default=768)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    peer_device, random = torch_device(options.device), np.random.default_rng(0)
    base = random.standard_normal((options.vectors, options.dimension), np.float32)
    queries = random.standard_normal((options.queries, options.dimension), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        base.tofile(Path(folder, "base.f32"))
        queries.tofile(Path(folder, "queries.f32"))
        ours = (options.binary, folder, options.dimension, options.threads)
        turns = [
            (
                run_ours(*ours, options.device),
                run_ours(*ours, "cpu"),
                run_torch(base, queries, peer_device),
            )
            for _ in range(TURNS)
        ]
    runs = [
        sorted(own, key=lambda run: run.seconds)[TURNS // 2] for own in zip(*turns, strict=True)
    ]
    if runs[0].tenths != runs[1].tenths or not np.allclose(runs[0].tenths, runs[2].tenths):
        sys.exit("The contenders disagree")
    print(
        f"| {len(queries):,} queries, {len(base):,} x {options.dimension}, {options.threads} threads | Time | Its time / the first |"
    )
    print("|---|---|---|")
    for run in runs:
        print(f"| {run.name} | {run.seconds:.2f} s | {run.seconds / runs[0].seconds:.2f}x |")


if __name__ == "__main__":
    main()

"""Writes the benchmark data sets into a folder: vector_sets.py FOLDER.

Each set gets base.f32 and queries.f32 (little-endian rows), and both again as Parquet.
"""

import gzip
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime
import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import hf_hub_download
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]
Float = TypeVar("Float", np.float32, np.float64)

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
WORDNET = Path("/usr/share/wordnet")
# The ONNX export of sentence-transformers/all-MiniLM-L6-v2.
MODEL = "Xenova/all-MiniLM-L6-v2"
QUERIES = 10_000
IDX_HEADER_BYTES = 16
DESCRIPTORS = 1_000_000
SIFT_CLIP = 0.2


@dataclass(frozen=True)
class VectorSet:
    name: str
    dimension: int
    metric: str
    make: Callable[[], tuple[Vectors, Vectors]]

    def read(self, folder: Path, part: str) -> Vectors:
        return np.fromfile(folder / self.name / f"{part}.f32", "<f4").reshape(-1, self.dimension)


def fashion_mnist() -> tuple[Vectors, Vectors]:
    def images(name: str) -> Vectors:
        raw = gzip.decompress((FASHION_MNIST / f"{name}-images-idx3-ubyte.gz").read_bytes())
        pixels = np.frombuffer(raw, np.uint8, offset=IDX_HEADER_BYTES)
        return pixels.reshape(-1, 784).astype(np.float32)

    return images("train"), images("t10k")[:QUERIES]


def descriptors(images: Vectors, count: int) -> Vectors:
    """Dense SIFT at random places: 4 x 4 cells of 4 x 4 pixels, each with 8 gradient directions."""
    down, right = (np.gradient(images.reshape(-1, 28, 28), axis=axis) for axis in (1, 2))
    directions = np.round(np.arctan2(down, right) / (np.pi / 4)) % 8
    votes = np.hypot(down, right)[..., None] * (directions[..., None] == np.arange(8))
    rows = sum(votes[:, shift : shift + 25] for shift in range(4))
    cells = sum(np.asarray(rows)[:, :, shift : shift + 25] for shift in range(4))
    windows = sliding_window_view(cells, (13, 13), axis=(1, 2))[..., ::4, ::4]
    places = windows.shape[:3]
    chosen = np.random.default_rng(0).choice(np.prod(places), 2 * count, replace=False)
    histograms = windows[np.unravel_index(chosen, places)].reshape(2 * count, -1)
    return unit(np.minimum(unit(histograms[histograms.any(axis=1)][:count]), SIFT_CLIP))


def unit(vectors: NDArray[Float]) -> NDArray[Float]:
    scaled: NDArray[Float] = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def fashion_sift() -> tuple[Vectors, Vectors]:
    base, queries = fashion_mnist()
    return descriptors(base, DESCRIPTORS), descriptors(queries, QUERIES)


def wordnet_glosses() -> list[str]:
    """A gloss is a definition, and then any examples in quotes."""
    return [
        line.partition(" | ")[2]
        for part in ("noun", "verb", "adj", "adv")
        for line in (WORDNET / f"data.{part}").read_text().splitlines()
        if not line.startswith(" ")
    ]


def wordnet_definitions() -> list[str]:
    return [gloss.partition('; "')[0].strip() for gloss in wordnet_glosses()]


def wordnet() -> tuple[Vectors, Vectors]:
    vectors = np.random.default_rng(0).permutation(embed(wordnet_definitions()))
    return vectors[QUERIES:], vectors[:QUERIES]


def embed(texts: list[str]) -> Vectors:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokens = [
        encoded.ids[: sum(encoded.attention_mask)] for encoded in map(tokenizer.encode, texts)
    ]
    lengths = np.array([len(ids) for ids in tokens])
    # Texts of one length need no padding.
    groups = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
    batches = [group[start : start + 64] for group in groups for start in range(0, len(group), 64)]
    vectors = np.empty((len(texts), 384), np.float32)
    for batch in batches:
        ids = np.array([tokens[i] for i in batch])
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vectors[batch] = unit(model.run(None, inputs)[0].mean(axis=1))
    return vectors


SETS = [
    VectorSet("fashion-mnist", 784, "l2", fashion_mnist),
    VectorSet("wordnet-minilm", 384, "cosine", wordnet),
    VectorSet("fashion-sift", 128, "l2", fashion_sift),
]


def write(vectors: Vectors, stem: Path) -> None:
    offsets = np.arange(len(vectors) + 1, dtype=np.int32) * vectors.shape[1]
    embedding = pa.ListArray.from_arrays(offsets, vectors.ravel())
    table = pa.table({"id": np.arange(len(vectors)), "embedding": embedding})
    pq.write_table(table, stem.with_suffix(".parquet"), row_group_size=10_000)
    vectors.astype("<f4").tofile(stem.with_suffix(".f32"))


def main(folder: Path) -> None:
    for vector_set in SETS:
        target = folder / vector_set.name
        if not (target / "queries.f32").exists():
            print(f"Preparing {vector_set.name}", file=sys.stderr)
            target.mkdir(parents=True, exist_ok=True)
            base, queries = vector_set.make()
            write(base, target / "base")
            write(queries, target / "queries")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Writes five million image descriptors as passages.py writes its rows: descriptors.py FOLDER.

Those that are held out come from other images.
"""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from vector_sets import Vectors, descriptors, fashion_mnist

ROWS = 5_000_000
HELD_OUT = 1000
GROUP_ROWS = 10_000


def table(vectors: Vectors) -> pa.Table:
    ids = range(len(vectors))
    return pa.table(
        {
            "id": ids,
            "text": [f"Descriptor {row} of the Fashion-MNIST images" for row in ids],
            "embedding": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
    )


def main(folder: Path) -> None:
    if (folder / "held-out.parquet").exists():
        return
    print("Preparing the descriptors", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    base, queries = fashion_mnist()
    rows = table(descriptors(base, ROWS))
    pq.write_table(rows, folder / "passages.parquet", GROUP_ROWS, use_dictionary=False)
    pq.write_table(table(descriptors(queries, HELD_OUT)), folder / "held-out.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

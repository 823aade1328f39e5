"""Writes real passages with their embeddings into a folder: passages.py FOLDER SIZE...

passages.parquet has the columns id, key, text and embedding, in random order, so its first rows are
a sample of the whole. queries-SIZE.json has held-out passages with their nearest among SIZE rows.

The texts are Debian's copies of the GNU Collaborative International Dictionary of English,
Princeton's WordNet, Frank Richter's German-English dictionary and the Linux kernel's documentation.
The model is Lee Miller's WordLlama.
"""

import gzip
import hashlib
import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import wordllama
from numpy.typing import NDArray

ROWS = 1_000_000
QUERIES = 100
DIMENSION = 256
GROUP_ROWS = 10_000
# Enough for a top 10 with ties, after some rows are deleted.
NEIGHBOURS = 40
QUERY_WORDS = 3
MIN_CHARACTERS = 15
MAX_CHARACTERS = 1000
SHARE = Path("/usr/share")


def texts() -> Iterator[str]:
    gcide = gzip.decompress((SHARE / "dictd/gcide.dict.dz").read_bytes())
    yield from gcide.decode(errors="replace").split("\n\n")
    for part in ("noun", "verb", "adj", "adv"):
        for line in (SHARE / f"wordnet/data.{part}").read_text().splitlines():
            yield line.partition(" | ")[2]
    for line in (SHARE / "trans/de-en").read_text().splitlines():
        yield from re.split(r" :: | \| ", line)
    for page in sorted((SHARE / "doc/linux-doc-6.1/Documentation").rglob("*.rst.gz")):
        yield from gzip.decompress(page.read_bytes()).decode().split("\n\n")


def words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text.lower())


def shuffled_passages() -> list[str]:
    distinct = dict.fromkeys(" ".join(text.split())[:MAX_CHARACTERS] for text in texts())
    passages = [text for text in distinct if len(text) >= MIN_CHARACTERS and words(text)]
    if len(passages) < ROWS + QUERIES:
        sys.exit(f"The texts give only {len(passages):,} passages")
    random.Random(0).shuffle(passages)
    return passages


def write_passages(folder: Path) -> None:
    passages = shuffled_passages()
    model = wordllama.WordLlama.load(
        cache_dir=Path(wordllama.__file__).parent, disable_download=True
    )

    def table(first: int, chosen: list[str]) -> pa.Table:
        # A batch is padded to its longest text.
        order = np.argsort([len(text) for text in chosen])
        vectors = np.empty((len(chosen), DIMENSION), np.float32)
        vectors[order] = model.embed([chosen[at] for at in order], norm=True)
        ids = range(first, first + len(chosen))
        return pa.table(
            {
                "id": ids,
                "key": [hashlib.md5(str(row).encode()).hexdigest() for row in ids],
                "text": chosen,
                "embedding": pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSION),
            }
        )

    held_out = table(ROWS, passages[ROWS : ROWS + QUERIES])
    pq.write_table(held_out, folder / "held-out.parquet")
    partial = folder / "passages.partial"
    with pq.ParquetWriter(partial, held_out.schema, use_dictionary=False) as writer:
        for first in range(0, ROWS, GROUP_ROWS):
            writer.write_table(table(first, passages[first : first + GROUP_ROWS]))
    partial.rename(folder / "passages.parquet")


def vectors_of(rows: pa.Table) -> NDArray[np.float64]:
    flat = rows["embedding"].combine_chunks().flatten()
    return np.asarray(flat, np.float64).reshape(len(rows), -1)


def queries(folder: Path, size: int) -> list[dict[str, object]]:
    held_out = pq.read_table(folder / "held-out.parquet")[:QUERIES]
    vectors = vectors_of(held_out)
    passages = pq.ParquetFile(folder / "passages.parquet")
    groups = (
        vectors_of(passages.read_row_group(group, ["embedding"]))
        for group in range(-(-size // GROUP_ROWS))
    )
    cosines = np.hstack([vectors @ group.T for group in groups])[:, :size]
    draw = random.Random(0)
    found: list[dict[str, object]] = []
    for text, vector, row in zip(held_out["text"].to_pylist(), vectors, cosines, strict=True):
        own = sorted(set(words(text)))
        nearest = sorted(np.argpartition(-row, NEIGHBOURS)[:NEIGHBOURS], key=lambda at: -row[at])
        found.append(
            {
                "words": " ".join(draw.sample(own, min(QUERY_WORDS, len(own)))),
                "vector": vector.tolist(),
                "nearest": [{"id": int(at), "cosine": row[at]} for at in nearest],
            }
        )
    return found


def main(folder: Path, sizes: list[int]) -> None:
    if not (folder / "passages.parquet").exists():
        print("Preparing the passages", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        write_passages(folder)
    rows = pq.read_metadata(folder / "passages.parquet").num_rows
    for size in sizes:
        if not NEIGHBOURS < size <= rows:
            sys.exit(f"A size has to be over {NEIGHBOURS} and at most {rows:,} rows, not {size:,}")
        target = folder / f"queries-{size}.json"
        if not target.exists():
            target.write_text(json.dumps(queries(folder, size)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(size) for size in sys.argv[2:]])

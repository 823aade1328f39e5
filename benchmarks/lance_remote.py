"""Lance's side of RemoteBenchmark: lance_remote.py PASSAGES.parquet ENDPOINT KEY SECRET.

Each line of input is a JSON array of an operation, a table's address and further arguments. Each
line of output is that operation's rows. A table is opened by its first use, and then held open.
"""

import json
import sys
from datetime import timedelta
from functools import cache
from typing import Any

import lance
import pyarrow.parquet as pq

Rows = list[list[Any]]

K = 10
REFINE_FACTOR = 3
RETURNED = ["id", "text"]


class Operations:
    def __init__(self, passages: str, endpoint: str, key: str, secret: str) -> None:
        self.passages = passages
        self.probes = 60
        self.storage = {
            "endpoint": endpoint,
            "allow_http": "true",
            "region": "us-east-1",
            "access_key_id": key,
            "secret_access_key": secret,
        }
        self.table = cache(lambda uri: lance.dataset(uri, storage_options=self.storage))

    def write(self, uri: str, rows: int) -> None:
        chosen = pq.read_table(self.passages, filters=[("id", "<", rows)])
        lance.write_dataset(chosen, uri, storage_options=self.storage)

    def index(self, uri: str, column: str) -> Rows:
        """Gives the index's size."""
        table = self.table(uri)
        if column == "embedding":
            table.create_index(column, "IVF_RQ", column, metric="cosine")
        elif column == "text":
            # The same terms as our default tokenizer, so that the answers can be compared.
            table.create_scalar_index(
                column, "INVERTED", column, stem=False, remove_stop_words=False, ascii_folding=False
            )
        else:
            table.create_scalar_index(column, "BTREE", column)
        return [[each.total_size_bytes] for each in table.describe_indices() if each.name == column]

    def probe(self, partitions: int) -> None:
        self.probes = partitions

    def embedding(self, uri: str, vector: list[float]) -> Rows:
        nearest = {
            "column": "embedding",
            "q": vector,
            "k": K,
            "nprobes": self.probes,
            "refine_factor": REFINE_FACTOR,
        }
        return self._find(uri, nearest=nearest)

    def text(self, uri: str, words: str) -> Rows:
        return self._find(uri, full_text_query=words, limit=K)

    def key(self, uri: str, key: str) -> Rows:
        return self._find(uri, filter=f"key = '{key}'")

    def delete(self, uri: str, condition: str) -> None:
        self.table(uri).delete(condition)

    def compact(self, uri: str) -> Rows:
        """Gives the number of files that were replaced."""
        # By default it leaves a file alone until a tenth of its rows are deleted.
        done = self.table(uri).optimize.compact_files(materialize_deletions_threshold=0)
        return [[done.fragments_removed]]

    def clean_up(self, uri: str) -> None:
        self.table(uri).cleanup_old_versions(timedelta(0))

    def _find(self, uri: str, **query: object) -> Rows:
        found = self.table(uri).to_table(RETURNED, disable_scoring_autoprojection=True, **query)
        return [[row[column] for column in RETURNED] for row in found.to_pylist()]


if __name__ == "__main__":
    operations = Operations(*sys.argv[1:])
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(getattr(operations, name)(*arguments) or []), flush=True)

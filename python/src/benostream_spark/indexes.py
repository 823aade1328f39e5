"""Index management, through the catalog's procedures."""

import os
from collections.abc import Iterable
from itertools import chain

from pyspark.sql import DataFrame, SparkSession

from ._settings import DEFAULT_CATALOG
from ._values import Option, column_list, option_texts, plain, quote


class Indexes:
    """The indexes of a table, which is a name or a path and may be a foreign table.

    Each method runs at once, and returns the rows that say what it did.
    """

    def __init__(
        self, spark: SparkSession, table: str | os.PathLike[str], catalog: str = DEFAULT_CATALOG
    ) -> None:
        self._spark = spark
        self._table = table if isinstance(table, str) else os.path.abspath(table)
        self._catalog = catalog

    def add(
        self,
        columns: str | Iterable[str],
        algorithm: str = "hnsw",
        *,
        include: str | Iterable[str] | None = None,
        **options: Option,
    ) -> DataFrame:
        """Creates and builds an index, unless the same one exists. `name` is an option too.

        `include` gives the other columns that a `covering` or an `ivf_rq` index holds.
        """
        options["include"] = None if include is None else column_list(include)
        return self._call("add_index", column_list(columns), algorithm, option_texts(options))

    def build(self) -> DataFrame:
        """Indexes the rows that are not yet covered."""
        return self._call("build_index")

    def rebuild(self, columns: str | Iterable[str] | None = None) -> DataFrame:
        """Builds the indexes on the columns afresh, or else all."""
        return self._call("rebuild_index", None if columns is None else column_list(columns))

    def drop(self, columns: str | Iterable[str], algorithm: str | None = None) -> DataFrame:
        """Drops the indexes on the columns, but keeps their files for `restore`."""
        return self._call("drop_index", column_list(columns), algorithm)

    def restore(self, name: str) -> DataFrame:
        """Brings back a dropped index."""
        return self._call("restore_index", name)

    def vacuum(self, name: str) -> DataFrame:
        """Deletes the files of a dropped index."""
        return self._call("vacuum_index", name)

    def compact(self) -> DataFrame:
        """Merges small files, applies deletes and consolidates index segments."""
        return self._call("compact")

    def show(self) -> DataFrame:
        """A row for each index, with its state and how much of the table it covers."""
        return self._call("show_indexes")

    def measure_recall(self, name: str, k: int = 10, queries: int = 100) -> DataFrame:
        """The recall of a vector index, on queries that are drawn from the table."""
        return self._call("measure_recall", name, k, queries)

    def _call(self, procedure: str, *arguments: object) -> DataFrame:
        literals = ", ".join(map(_literal, [self._table, *arguments]))
        return self._spark.sql(f"CALL {quote(self._catalog)}.system.{procedure}({literals})")


def _literal(given: object) -> str:
    """Not a parameter marker, since Delta's extension keeps Spark 4.1 and later from binding one."""
    match plain(given):
        case None:
            return "NULL"
        case int(number):
            return str(number)
        case str(text):
            # In hexadecimal, no setting for quotes, escapes or variables changes the text.
            return f"CAST(X'{text.encode().hex()}' AS STRING)"
        case dict(entries):
            return f"map({', '.join(map(_literal, chain.from_iterable(entries.items())))})"
    raise TypeError(f"{given!r} is a {type(given).__name__}. Give a string or a whole number")

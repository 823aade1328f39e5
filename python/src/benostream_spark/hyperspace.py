"""Covering indexes, under the names of Microsoft Hyperspace's Python API."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from ._call import Call
from ._transport import command, relation, rows
from ._values import names


@dataclass
class IndexConfig:
    """An index that is sorted and bucketed by some columns, and also holds the included ones."""

    indexName: str
    indexedColumns: Sequence[str]
    includedColumns: Sequence[str] = ()


CoveringIndexConfig = IndexConfig


def _write(text: str) -> None:
    sys.stdout.write(text)


class Hyperspace:
    """Manages the covering indexes under `spark.hyperspace.system.path`."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def createIndex(self, dataFrame: DataFrame, indexConfig: IndexConfig) -> None:
        self._run(
            "create_index",
            table=rows("dataFrame", dataFrame),
            name=indexConfig.indexName,
            indexed=names(indexConfig.indexedColumns),
            included=names(indexConfig.includedColumns),
        )

    def indexes(self) -> DataFrame:
        return relation(Call("hyperspace_indexes"), self.spark)

    def index(self, indexName: str) -> DataFrame:
        return relation(Call("hyperspace_index", name=indexName), self.spark)

    def refreshIndex(self, indexName: str, mode: str = "full") -> None:
        """The mode is `full`, `incremental` or `quick`."""
        self._run("refresh_index", name=indexName, mode=mode)

    def optimizeIndex(self, indexName: str, mode: str = "quick") -> None:
        """The mode is `quick` or `full`."""
        self._run("optimize_index", name=indexName, mode=mode)

    def deleteIndex(self, indexName: str) -> None:
        """Keeps the files, for `restoreIndex`."""
        self._run("delete_index", name=indexName)

    def restoreIndex(self, indexName: str) -> None:
        self._run("restore_index", name=indexName)

    def vacuumIndex(self, indexName: str) -> None:
        """Frees the files of a deleted index."""
        self._run("vacuum_index", name=indexName)

    def cancel(self, indexName: str) -> None:
        self._run("cancel", name=indexName)

    def explain(
        self, df: DataFrame, verbose: bool = False, redirectFunc: Callable[[str], object] = _write
    ) -> None:
        """Prints the plans with and without indexes, and the indexes that are used."""
        redirectFunc(self._text("explain", query=rows("df", df), verbose=verbose))

    def whyNot(
        self,
        df: DataFrame,
        indexName: str = "",
        extended: bool = False,
        redirectFunc: Callable[[str], object] = _write,
    ) -> None:
        """Prints why the query does not use the index, or each index if none is named."""
        redirectFunc(self._text("why_not", query=rows("df", df), name=indexName, extended=extended))

    @staticmethod
    def enable(spark: SparkSession) -> SparkSession:
        command(Call("hyperspace_enable"), spark)
        return spark

    @staticmethod
    def disable(spark: SparkSession) -> SparkSession:
        command(Call("hyperspace_disable"), spark)
        return spark

    @staticmethod
    def isEnabled(spark: SparkSession) -> bool:
        return bool(relation(Call("hyperspace_is_enabled"), spark).collect()[0][0])

    def _run(self, action: str, /, **arguments: object) -> None:
        command(Call(f"hyperspace_{action}", **arguments), self.spark)

    def _text(self, question: str, /, **arguments: object) -> str:
        return str(
            relation(Call(f"hyperspace_{question}", **arguments), self.spark).collect()[0][0]
        )

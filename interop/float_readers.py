"""Reads a table of id, d and v with Polars, and filters its data files with DataFusion too."""

import sys
from pathlib import Path

import datafusion
import polars as pl
from pyiceberg.table import StaticTable


def main(folder: str) -> None:
    table = StaticTable.from_metadata(folder)
    rows = pl.scan_iceberg(table, reader_override="native").sort("id").select("id", "v").collect()
    print("table:", rows.rows())

    paths = [Path(task.file.file_path.removeprefix("file:")) for task in table.scan().plan_files()]
    zeros, large = [], []
    for path in paths:
        file = pl.scan_parquet(path)
        zeros += file.filter(pl.col("d") == 0).collect()["id"].to_list()
        large += file.filter(pl.col("d") > 100).collect()["id"].to_list()
    print("polars:", sorted(zeros), large)

    context = datafusion.SessionContext()
    frames = [context.read_parquet(path).filter(datafusion.col("d") > 100.0) for path in paths]
    print("datafusion:", [id for frame in frames for id in frame.to_pydict()["id"]])


if __name__ == "__main__":
    main(*sys.argv[1:])

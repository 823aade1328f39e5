"""Writes the Parquet files of this folder. Needs pyarrow, duckdb and polars."""

import datetime as dt
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
ROWS = 50
IDS = pa.array(range(ROWS), pa.int64())


def write(name: str, table: pa.Table, **options: object) -> Path:
    path = HERE / f"{name}.parquet"
    pq.write_table(table, path, store_schema=table.schema.metadata is not None, **options)
    return path


def patch(path: Path, old: bytes, new: bytes) -> None:
    content = path.read_bytes()
    assert old in content and len(old) == len(new)
    path.write_bytes(content.replace(old, new))


def footers() -> None:
    table = pa.table({"id": IDS, "body": [f"word{row % 7}" for row in range(ROWS)]})
    noted = table.replace_schema_metadata({"scaler": b"\x80\x04\xff", b"\xfe": "key"})
    write("binary-footer", noted, write_page_index=True)
    # In Thrift, the file's row count as a zigzag number, and then its list of two row groups.
    for name, count in [("row-count-zero", 0), ("row-count-low", 9), ("row-count-high", 60)]:
        path = write(name, table, row_group_size=30)
        patch(path, bytes([0x16, 2 * ROWS, 0x19, 0x2C]), bytes([0x16, 2 * count, 0x19, 0x2C]))
    patch(write("latin-1-name", table.append_column("cafe", IDS)), b"cafe", b"caf\xe9")


def checksums() -> None:
    """Pages that were changed after their checksums were taken, which Spark does not verify."""
    table = pa.table(
        {
            "id": IDS,
            "body": [f"word{row % 7}" for row in range(ROWS)],
            "v": pa.array([[row, 0.1] for row in range(ROWS)], pa.list_(pa.float32())),
            "s": [
                {"a": row, "b": [f"word{row}", None]} if row % 4 else None for row in range(ROWS)
            ],
        }
    )
    path = write(
        "stale-checksums",
        table,
        compression="none",
        use_dictionary=False,
        write_statistics=False,
        write_page_checksum=True,
        write_page_index=True,
        write_batch_size=10,
        data_page_size=1,
        row_group_size=30,
    )
    patch(path, b"word3", b"ward3")
    patch(path, (44).to_bytes(8, "little"), (444).to_bytes(8, "little"))
    patch(path, b"\x00\x00\xc8\x41\xcd\xcc\xcc\x3d", b"\x00\x00\xc8\x41\x00\x00\x00\x00")


def invalid_text() -> None:
    texts = [b"caf\xe9 noir", b"caf\xe8 noir", b"\xff\xfe", "café".encode(), b"cut \xe2\x82", None]
    body = pa.array([texts[row % 6] for row in range(ROWS)]).view(pa.string())
    documents = pa.array([b'{"k": "%s"}' % (texts[row % 6] or b"x") for row in range(ROWS)])
    table = pa.table(
        {
            "id": IDS,
            "body": body,
            "plain": body,
            "doc": documents.view(pa.string()),
            "tags": pa.ListArray.from_arrays(list(range(ROWS + 1)), body),
        }
    )
    write("invalid-text", table, use_dictionary=["body"], write_page_index=True)


def integers() -> None:
    columns = {"id": IDS}
    for name in ["int8", "int16", "uint8", "uint16", "uint32", "uint64"]:
        kind = pa.type_for_alias(name)
        low = -(2 ** (kind.bit_width - 1)) if name.startswith("int") else 0
        values = [low + (2**kind.bit_width - 1) * row // (ROWS - 1) for row in range(ROWS)]
        columns[name] = pa.array([None, *values[1:]], kind)
        vectors = pa.array([[value, row] for row, value in enumerate(values)], pa.list_(kind, 2))
        columns[f"v_{name}"] = vectors
    pairs = pa.struct([("a", pa.int8()), ("m", pa.map_(pa.uint8(), pa.int16()))])
    columns["s"] = pa.array([{"a": -row, "m": [(200, -row)]} for row in range(ROWS)], pairs)
    columns["nothing"] = pa.nulls(ROWS)
    columns["digest"] = pa.array([bytes([row, 255, 0]) for row in range(ROWS)], pa.binary(3))
    write("integers", pa.table(columns))


def dates() -> None:
    """In row 7 of the ancient files each column holds the last value that needs rebasing."""
    for age, step in [("ancient", 1), ("modern", 0)]:
        day = dt.date(1582, 10, 15) - dt.timedelta(days=step)
        time = dt.datetime(1900, 1, 1, tzinfo=dt.UTC) - dt.timedelta(milliseconds=step)
        days = [day if row == 7 else dt.date(2000, 1, 1) for row in range(ROWS)]
        times = [time if row == 7 else time.replace(year=2000) for row in range(ROWS)]
        micros = pa.array(times, pa.timestamp("us", "UTC"))
        table = pa.table(
            {
                "id": IDS,
                "day": days,
                "unmeasured": days,
                "nested": [{"days": [None, day]} for day in days],
                "micros": micros,
                "millis": pa.array(times, pa.timestamp("ms", "UTC")),
                "local": pa.array([dt.datetime(1000, 1, 1)] * ROWS, pa.timestamp("us")),
            }
        )
        measured = ["day", "nested.days.list.element", "micros", "millis"]
        write(f"{age}-dates", table, write_statistics=measured)
        table = pa.table({"id": IDS, "time": micros, "times": [[None, time] for time in times]})
        write(f"{age}-int96", table, use_deprecated_int96_timestamps=True)


def other_engines() -> None:
    code = "(range * 2654435761 % 4294967296 - 2147483648)::INT"
    duckdb.sql(
        f"""COPY (SELECT range AS id, {code} AS code, if(range % 3 > 0, {code}, NULL) AS sparse,
        [{code}, ~{code}] AS v, ({code} + 2147483648)::UINTEGER AS hash, 'word' || range AS body
        FROM range(300)) TO '{HERE}/duckdb-delta.parquet' (PARQUET_VERSION v2)"""
    )
    frame = pl.DataFrame({"id": range(ROWS)}).with_columns(
        pl.col("id").cast(pl.UInt32).alias("count"),
        pl.format("word{}", pl.col("id") % 7).cast(pl.Categorical).alias("body"),
        pl.concat_list("id", pl.lit(1)).cast(pl.Array(pl.Float32, 2)).alias("v"),
    )
    frame.write_parquet(HERE / "polars.parquet")


for make in [footers, checksums, invalid_text, integers, dates, other_engines]:
    make()

"""Prints the id, name and l of a table's matching rows as JSON lines, as PyIceberg reads them."""

import json
import sys

from pyiceberg.table import StaticTable


def main(folder: str, row_filter: str) -> None:
    scan = StaticTable.from_metadata(folder).scan(row_filter, selected_fields=("id", "name", "l"))
    for row in scan.to_arrow().to_pylist():
        line = json.dumps(row, ensure_ascii=False, separators=(",", ":"))
        sys.stdout.buffer.write(f"{line}\n".encode())


if __name__ == "__main__":
    main(*sys.argv[1:])

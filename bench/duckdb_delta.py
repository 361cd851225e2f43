"""DuckDB's part of delta_planning, which runs in the Python that has its delta extension."""

import sys
import time
from pathlib import Path

import duckdb
import duckdb_extension_delta


def main() -> None:
    root, condition, wanted, threads = sys.argv[1:]
    [extension] = Path(duckdb_extension_delta.__file__).parent.rglob("delta.duckdb_extension")
    with duckdb.connect(config={"threads": threads}) as connection:
        connection.load_extension(str(extension))
        for _ in range(3):
            start = time.perf_counter()
            query = f"SELECT id FROM delta_scan(?) WHERE {condition}"
            if connection.execute(query, [root]).fetchall() != [(int(wanted),)]:
                sys.exit("DuckDB gave a wrong answer")
            print(time.perf_counter() - start)


if __name__ == "__main__":
    main()

"""Opening one ledger from each kind of source, beside Polars' bare reading of its CSV."""

import gzip
import sqlite3
import sys
from pathlib import Path
from statistics import median

import polars
from harness import PROGRAM, Bench, measure

REPEATS = 5
APPENDED_ROWS = 10_000
READ_CSV = """
import sys, time, polars
began = time.perf_counter()
polars.read_csv(sys.argv[1], try_parse_dates=True)
print(time.perf_counter() - began)
"""


def write_sources(bench: Bench) -> dict[str, Path]:
    folder = bench.work / "formats"
    folder.mkdir(exist_ok=True)
    paths = {name: folder / f"handbook.{name}" for name in ("csv", "parquet", "jsonl", "db")}
    paths["csv"].write_bytes(gzip.decompress((bench.shared / "data/handbook/transactions.csv.gz").read_bytes()))
    polars.read_csv(paths["csv"], try_parse_dates=True).write_parquet(paths["parquet"])
    rows = polars.read_csv(paths["csv"])
    rows.write_ndjson(paths["jsonl"])
    paths["db"].unlink(missing_ok=True)
    with sqlite3.connect(paths["db"]) as database:
        database.execute(f"CREATE TABLE payments ({', '.join(rows.columns)})")
        database.executemany(f"INSERT INTO payments VALUES ({', '.join('?' * rows.width)})", rows.iter_rows())
    return paths


def formats(bench: Bench) -> None:
    paths = write_sources(bench)
    whole = paths["csv"].read_bytes()
    older = b"".join(whole.splitlines(keepends=True)[:-APPENDED_ROWS])
    seconds: dict[str, list[float]] = {name: [] for name in ("Polars", *paths, "csv, grown")}
    for _ in range(REPEATS):
        seconds["Polars"].append(float(measure(sys.executable, "-c", READ_CSV, paths["csv"]).output))
        for name, path in paths.items():
            bench.forget(path)
            source = [f"sqlite://{path}", "--table=payments"] if name == "db" else [str(path)]
            seconds[name].append(measure(PROGRAM, "info", *source, "--workspace", bench.workspace(path)).seconds)
        for content in (older, whole):
            paths["csv"].write_bytes(content)
            grown = bench.txlens("info", paths["csv"]).seconds
        seconds["csv, grown"].append(grown)
    for name, times in seconds.items():
        print(f"{name}: {median(times):.2f} s, {median(times) / median(seconds['Polars']):.1f} of Polars' reading")

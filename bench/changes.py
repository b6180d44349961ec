"""What one change costs a running `watch`, from each kind of source, and how soon a restart scores a new row."""

import contextlib
import datetime
import itertools
import os
import select
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from harness import PROGRAM, Bench, Word, measure

SIZES, RESTART_SIZE, TRAINED_ON = (200_000, 2_000_000), 5_000_000, 100_000
UNLABELLED = 50_000
# So many rows are about twelve hours of the larger ledger.
HALF_A_DAY = SIZES[1] // 120
REPEATS = 5
# No generated payment is this large, so a rule raises just the rows that are timed.
LARGE = 90_000
COLUMNS = ["transaction_id", "time", "customer", "merchant", "amount", "is_fraud", "status"]
Row = list[str]


def payments(bench: Bench, size: int) -> list[Row]:
    """The latest have no label, and one in a hundred has failed."""
    folder = bench.work / f"changes-{size}"
    if not (folder / "payments.csv").exists():
        measure(PROGRAM, "demo", "--ledger", "--plain", "--csv", "--transfers", size, "--out", folder)
    with (folder / "payments.csv").open() as lines:
        rows = [line.rstrip("\n").split(",") for line in itertools.islice(lines, 1, None)]
    for place, row in enumerate(rows):
        row[5] = row[5] if place < size - UNLABELLED else ""
        row.append("failed" if place % 100 == 7 else "completed")
    return rows


class CsvSource:
    """A change to an earlier row writes the file anew from that row on."""

    def __init__(self, folder: Path, has_chargebacks: bool) -> None:
        folder.mkdir(exist_ok=True)
        self.file, self.has_chargebacks = folder / "payments.csv", has_chargebacks
        self.words: list[Word] = [folder]
        self.file.write_text(",".join(COLUMNS) + "\n")

    def insert(self, rows: list[Row]) -> None:
        with self.file.open("a") as out:
            out.writelines(",".join(row) + "\n" for row in rows)
        frauds = [row[0] for row in rows if row[5] == "1"]
        if self.has_chargebacks and len(rows) > 2:
            labels = self.file.with_name("labels.csv")
            earlier = labels.read_text() if labels.exists() else "transaction_id,is_fraud\n"
            labels.write_text(earlier + "".join(f"{fraud},1\n" for fraud in frauds))

    def update(self, row: Row, more: list[Row]) -> None:
        text = self.file.read_bytes()
        start = text.rindex(f"\n{row[0]},".encode()) + 1
        lines = [(",".join(own) + "\n").encode() for own in [row, *more]]
        with self.file.open("r+b") as out:
            out.seek(start)
            out.write(b"".join([lines[0], text[text.index(b"\n", start) + 1 :], *lines[1:]]))
            out.truncate()


class TableSource:
    """It has a column of update times, with an index."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.words: list[Word] = [url, "--table", "payments"]
        kinds = ["bigint PRIMARY KEY", "timestamp", "text", "text", "double precision", "integer", "text"]
        columns = ", ".join(f"{name} {kind}" for name, kind in zip(COLUMNS, kinds, strict=True))
        self.execute(f"DROP TABLE IF EXISTS payments; CREATE TABLE payments ({columns}, updated_at timestamp)")
        self.execute("CREATE INDEX by_update ON payments (updated_at); CREATE INDEX by_time ON payments (time)")

    def execute(self, sql: str) -> None:
        if self.url.startswith("sqlite"):
            with contextlib.closing(sqlite3.connect(self.url.removeprefix("sqlite://"), timeout=60)) as database:
                database.executescript(f"BEGIN; {sql}; COMMIT")
        else:
            subprocess.run(["psql", "-Xq1", self.url], input=sql, text=True, check=True, capture_output=True)

    @staticmethod
    def insertion(rows: list[Row]) -> str:
        now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
        written = ([*row, row[1] if len(rows) > 2 else now] for row in rows)
        values = (f"({', '.join(repr(cell) if cell else 'NULL' for cell in row)})" for row in written)
        return f"INSERT INTO payments VALUES {', '.join(values)}"

    def insert(self, rows: list[Row]) -> None:
        self.execute(";".join(self.insertion(rows[start : start + 5000]) for start in range(0, len(rows), 5000)))

    def update(self, row: Row, more: list[Row]) -> None:
        self.execute(f"DELETE FROM payments WHERE transaction_id = {row[0]}; {self.insertion([row, *more])}")


class Watch:
    def __init__(self, words: list[Word]) -> None:
        command = [str(word) for word in [PROGRAM, "watch", *words]]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)

    def wait_for(self, transfer: str) -> None:
        assert self.process.stdout
        seen = b""
        while f'"id":"{transfer}"'.encode() not in seen:
            if not select.select([self.process.stdout], [], [], 300)[0] or self.process.poll() is not None:
                raise RuntimeError(f"no alert came for {transfer}")
            seen = seen[-100:] + self.process.stdout.read(1 << 16)

    def cpu_seconds(self) -> float:
        """Of all its threads, also those that have ended."""
        return time.clock_gettime((~self.process.pid << 3) | 2)

    def wait_until_idle(self) -> None:
        assert self.process.stdout
        while True:
            before = self.cpu_seconds()
            while select.select([self.process.stdout], [], [], 1)[0]:
                self.process.stdout.read(1 << 16)
            if self.cpu_seconds() - before < 0.05:
                return

    def stop(self) -> None:
        self.process.terminate()
        self.process.communicate()


def prepared(bench: Bench, source: CsvSource | TableSource, rows: list[Row], model: str) -> list[Word]:
    data = Path("changes")
    bench.forget(data)
    words = [*source.words, "--workspace", bench.workspace(data)]
    source.insert(rows[:TRAINED_ON])
    measure(PROGRAM, "train", *words, "--model", model, "--label-delay", "12h")
    source.insert(rows[TRAINED_ON:])
    measure(PROGRAM, "info", *words)
    measure(PROGRAM, "rules", *words, "--add", "large", f"amount >= {LARGE}")
    return words


def new_rows(rows: list[Row]) -> Iterator[Row]:
    latest = datetime.datetime.fromisoformat(rows[-1][1])
    for number in itertools.count(1):
        moment = latest + datetime.timedelta(seconds=number)
        yield [str(10**9 + number), str(moment), *rows[-number][2:4], str(LARGE), "", "completed"]


def costs(bench: Bench, source: CsvSource | TableSource, rows: list[Row], model: str) -> dict[str, float]:
    """CPU seconds from each change until its alert. A change that raises none comes with a row that does."""
    watch = Watch(prepared(bench, source, rows, model))
    coming = new_rows(rows)
    recent = iter(rows[-HALF_A_DAY:])

    def change(kind: str) -> str:
        row, old = next(coming), list(next(recent))
        if kind == "late":
            row[1] = str(datetime.datetime.fromisoformat(rows[-1][1]) - datetime.timedelta(minutes=1))
        elif kind == "new account":
            row[2] = f"C{row[0]}"
        if kind == "label":
            source.insert([[*next(coming)[:5], "1", "completed"], row])
        elif kind == "status":
            source.update([*old[:6], "failed"], [row])
        elif kind == "correction":
            source.update([*old[:4], old[4] + "1", *old[5:]], [row])
        else:
            source.insert([row])
        return row[0]

    # The first late row makes the second copy of each column.
    watch.wait_for(change("late"))
    found: dict[str, list[float]] = {}
    for _, kind in itertools.product(
        range(REPEATS), ["appended", "late", "label", "status", "correction", "new account"]
    ):
        watch.wait_until_idle()
        before = watch.cpu_seconds()
        watch.wait_for(change(kind))
        found.setdefault(kind, []).append(watch.cpu_seconds() - before)
    watch.stop()
    return {kind: median(seconds) for kind, seconds in found.items()}


def changes(bench: Bench) -> None:
    """PostgreSQL is measured under `scripts/with-postgres.sh`. CHANGES_OF and CHANGES_MODEL narrow or vary the run."""
    sources: dict[str, Callable[[], CsvSource | TableSource]] = {
        "CSV": lambda: CsvSource(bench.work / "changes-csv", has_chargebacks=False),
        "chargebacks": lambda: CsvSource(bench.work / "changes-chargebacks", has_chargebacks=True),
        "SQLite": lambda: TableSource(f"sqlite://{bench.work / 'changes.db'}"),
    }
    if "TXLENS_TEST_POSTGRES" in os.environ:
        sources["PostgreSQL"] = lambda: TableSource(os.environ["TXLENS_TEST_POSTGRES"])
    # The small ledger is the end of the large one, so that a change has as many rows after it in both.
    whole = payments(bench, SIZES[1])
    ledgers = [whole[-size:] for size in SIZES]
    for name in os.environ.get("CHANGES_OF", " ".join(sources)).split():
        measured = []
        for rows in ledgers:
            (bench.work / "changes-chargebacks" / "labels.csv").unlink(missing_ok=True)
            measured.append(costs(bench, sources[name](), rows, os.environ.get("CHANGES_MODEL", "trees")))
        small, large = measured
        figures = (f"{kind} {large[kind]:.3f} s ({small[kind]:.3f} s)" for kind in large)
        print(f"{name}, at {SIZES[1]:,} rows (and at {SIZES[0]:,}): {', '.join(figures)}", flush=True)


def account_changes(bench: Bench) -> None:
    """The same ledger with its customers labelled and scored. A rule raises the sender of each new payment."""
    rows = payments(bench, SIZES[1])
    folder = bench.work / "changes-accounts"
    source = CsvSource(folder, has_chargebacks=False)
    source.file.write_text(",".join(COLUMNS).replace("is_fraud", "memo") + "\n")
    source.insert([[*row[:5], "", row[6]] for row in rows])
    victims = {row[2] for row in rows if row[5] == "1"}
    labelled = sorted({row[2] for row in rows})[::5]
    (folder / "labels.csv").write_text("id,label\n" + "".join(f"{own},{int(own in victims)}\n" for own in labelled))
    bench.forget(folder)
    words: list[Word] = [folder, "--workspace", bench.workspace(folder)]
    measure(PROGRAM, "train", *words, "--model=trees")
    measure(PROGRAM, "rules", *words, "--add", "large", f"sent_max >= {LARGE}")
    watch, known, costs = Watch(words), set(labelled), []
    for row in itertools.islice((row for row in new_rows(rows) if row[2] not in known), 1 + REPEATS):
        watch.wait_until_idle()
        before = watch.cpu_seconds()
        source.insert([row])
        watch.wait_for(row[2])
        costs.append(watch.cpu_seconds() - before)
    watch.stop()
    print(f"with accounts scored, a row in order costs {median(costs[1:]):.2f} CPU seconds")


def restart(bench: Bench) -> None:
    rows = payments(bench, RESTART_SIZE)
    source = CsvSource(bench.work / "changes-csv", has_chargebacks=False)
    words = prepared(bench, source, rows, "trees")
    waits = []
    for row in itertools.islice(new_rows(rows), 1 + REPEATS):
        source.insert([row])
        began = time.perf_counter()
        watch = Watch(words)
        watch.wait_for(row[0])
        waits.append(time.perf_counter() - began)
        watch.wait_until_idle()
        before = watch.cpu_seconds()
        time.sleep(5)
        idle = (watch.cpu_seconds() - before) / 5
        watch.stop()
    print(f"after a restart at {RESTART_SIZE:,} rows, a new row's alert comes in {median(waits[1:]):.2f} s")
    print(f"an idle watch takes {idle:.2%} of a core")

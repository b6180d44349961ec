"""`txlens serve` beside a scoring service in Python. The load comes from wrk, on the same cores."""

import json
import re
import selectors
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from urllib.error import URLError
from urllib.request import urlopen

import polars
from harness import PROGRAM, Bench, Word, measure
from whole_jobs import demo, handbook

SECONDS = 10
ROUNDS = 3
STEADY_RATE = 500
STEADY_SECONDS = 20
# wrk calls `request` once before it begins, so the first line is never sent.
SCRIPT = """
local lines = io.lines(os.getenv("PAYMENTS"))
request = function() return wrk.format("POST", "/v1/score", {["Content-Type"] = "application/json"}, lines()) end
"""


def later_payments(ledger: polars.DataFrame, id_column: str, time_column: str, count: int) -> list[str]:
    """The ledger's latest rows again under new ids, at the same pace, from where it ends."""
    rows = ledger.tail(count)
    times = rows[time_column] if rows[time_column].dtype.is_temporal() else rows[time_column].str.to_datetime()
    first, last = times[0], times[-1]
    assert isinstance(first, datetime) and isinstance(last, datetime)
    moved = (times + (last - first + timedelta(seconds=1))).dt.to_string("%Y-%m-%d %H:%M:%S")
    rows = rows.with_columns(moved.alias(time_column), ("new-" + rows[id_column].cast(str)).alias(id_column))
    return [json.dumps(row) for row in rows.iter_rows(named=True)]


@contextmanager
def running(words: list[Word], port: int, cwd: Path | None = None) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([str(word) for word in words], cwd=cwd, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready(port):
                assert server.poll() is None, f"{words} failed"
                time.sleep(0.2)
            yield server
        finally:
            server.terminate()


def is_ready(port: int) -> bool:
    """The peer has no such path, and says so."""
    try:
        urlopen(f"http://127.0.0.1:{port}/healthz").close()
    except URLError as error:
        return getattr(error, "code", None) == 404
    return True


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def requests_a_second(bench: Bench, port: int, payments: list[str]) -> float:
    file, script = bench.work / "payments.jsonl", bench.work / "payments.lua"
    file.write_text("\n".join(payments))
    script.write_text(SCRIPT)
    url = f"http://127.0.0.1:{port}"
    report = measure("env", f"PAYMENTS={file}", "wrk", "-t1", "-c32", f"-d{SECONDS}s", "-s", script, url).output
    found = re.search(r"Requests/sec: *([0-9.]+)", report)
    assert found and "Non-2xx" not in report and "Socket errors" not in report, report
    return float(found[1])


def steady(port: int, payments: list[str]) -> str:
    """Each request is timed from when it was due, so a stall counts for all that it holds up."""
    head = "POST /v1/score HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
    idle = [socket.create_connection(("127.0.0.1", port)) for _ in range(32)]
    # Of the selectors, only this one waits for less than a millisecond.
    waiting = selectors.SelectSelector()
    answers: list[tuple[float, bool]] = []
    began, sent = time.perf_counter(), 0
    while len(answers) < len(payments):
        due = began + sent / STEADY_RATE
        can_send = sent < len(payments) and bool(idle)
        if can_send and time.perf_counter() >= due:
            connection = idle.pop(0)
            connection.sendall(f"{head}{len(payments[sent])}\r\n\r\n{payments[sent]}".encode())
            waiting.register(connection, selectors.EVENT_READ, (connection, due, bytearray()))
            sent += 1
            continue
        for key, _ in waiting.select(due - time.perf_counter() if can_send else None):
            connection, was_due, text = key.data
            text += connection.recv(1 << 16)
            if text.endswith(b"}"):
                assert text.startswith(b"HTTP/1.1 200"), text
                answers.append((time.perf_counter() - was_due, b'"reasons"' in text))
                waiting.unregister(connection)
                idle.append(connection)
    times = sorted(1000 * seconds for seconds, _ in answers)
    explained = [1000 * seconds for seconds, has_reasons in answers if has_reasons]
    reasons = f"; {len(explained)} with reasons, in {median(explained):.1f} ms at the median" if explained else ""
    return (
        f"{median(times):.2f} ms at the median, {times[len(times) * 99 // 100]:.2f} ms at the 99th percentile{reasons}"
    )


@contextmanager
def served(bench: Bench, data: Path, model: str, flags: list[Word]) -> Iterator[tuple[int, int]]:
    """Gives the port and the process."""
    bench.forget(data)
    bench.txlens("train", data, *flags, "--model", model)
    port = free_port()
    with running([PROGRAM, "serve", data, "--workspace", bench.workspace(data), "--listen", port], port) as server:
        yield port, server.pid


def serving(bench: Bench) -> None:
    data, flags = handbook(bench)
    ledger = polars.read_csv(data / "transfers.csv").drop("label")
    payments = later_payments(ledger, "id", "time", 400_000)
    few, many = payments[: STEADY_RATE * STEADY_SECONDS], payments[STEADY_RATE * STEADY_SECONDS :]
    rates: dict[str, list[float]] = {"peer": [], "trees": [], "auto": []}
    for _ in range(ROUNDS):
        port = free_port()
        with running([sys.executable, "-B", "serve_peer.py", port], port, bench.shared / "reference"):
            print(f"peer at {STEADY_RATE} a second: {steady(port, few)}", flush=True)
            rates["peer"].append(requests_a_second(bench, port, many))
        for model in ("trees", "auto"):
            with served(bench, data, model, flags) as (port, _):
                print(f"{model} at {STEADY_RATE} a second: {steady(port, few)}", flush=True)
                rates[model].append(requests_a_second(bench, port, many))
    for name, own in rates.items():
        ratio = median(own) / median(rates["peer"])
        print(f"{name}: {median(own):.0f} requests a second {[round(rate) for rate in own]}, {ratio:.1f}x")


def serving_long(bench: Bench) -> None:
    """The same steady load on five million synthetic payments."""
    data = demo(bench, 5_000_000)
    ledger = polars.read_parquet(data / "*.parquet").drop("is_fraud")
    payments = later_payments(ledger, ledger.columns[0], ledger.columns[1], STEADY_RATE * STEADY_SECONDS)
    for model in ("trees", "auto"):
        with served(bench, data, model, []) as (port, process):
            times = steady(port, payments)
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
            print(
                f"{model} at five million: {times}; peak {int(peak[1]) * 1024 / 1e9 if peak else 0:.1f} GB", flush=True
            )

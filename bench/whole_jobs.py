"""Whole commands beside the Python that a user would write, and ledgers of up to a hundred million transfers."""

import json
import os
import shutil
from pathlib import Path
from statistics import median, quantiles

import polars
from harness import PROGRAM, Bench, Word, measure
from screen import Explorer

REPEATS = 3
SIZES = (10**6, 10**7, 10**8)


def handbook(bench: Bench) -> tuple[Path, list[Word]]:
    """With the flags that give the peer's split and delay."""
    data = bench.work / "handbook"
    shutil.rmtree(data, ignore_errors=True)
    return data, [*bench.peer("ledgers.py", "handbook", data).output.split(), "--split", data / "split.csv"]


def demo(bench: Bench, transfers: int) -> Path:
    data = bench.work / f"demo-{transfers}"
    if not data.exists():
        measure(PROGRAM, "demo", "--ledger", "--plain", "--transfers", transfers, "--out", data)
    return data


def training(bench: Bench) -> None:
    """From the file to all scores, in a cold workspace."""
    standin_flags: list[Word] = ["--split", bench.standin_split()]
    jobs: list[tuple[Path, list[Word], list[Word]]] = [
        (*handbook(bench), ["ledger_peer.py", "handbook"]),
        (bench.standin(), standin_flags, ["xgb_peer.py", bench.standin(), *standin_flags]),
    ]
    for data, flags, (script, *words) in jobs:
        seconds: dict[str, list[float]] = {"peer": [], "trees": [], "auto": []}
        for _ in range(REPEATS if data.name == "handbook" else 1):
            seconds["peer"].append(bench.peer(str(script), *words).seconds)
            for model in ("trees", "auto"):
                bench.forget(data)
                seconds[model].append(bench.txlens("train", data, *flags, "--model", model).seconds)
        theirs = median(seconds.pop("peer"))
        for model, ours in seconds.items():
            print(f"{data.name}, {model}: {median(ours):.1f} s against {theirs:.1f} s, {theirs / median(ours):.2f}x")

    data = bench.shared / "data/handbook"
    bench.forget(data)
    explorer = Explorer(data, bench.workspace(data))
    began = explorer.wait_for(lambda screen: "accept" in screen.lower())
    explorer.press("\r")
    began += explorer.wait_for(lambda screen: "most chargebacks" in screen)
    explorer.press("\r")
    queue = began + explorer.wait_for(lambda screen: "ranked by" in screen and " open" in screen)
    reasons = began + explorer.wait_for(lambda screen: "The amount" in screen)
    print(f"handbook, never opened, in the explorer: the queue after {queue:.1f} s, its reasons after {reasons:.1f} s")
    explorer.press("4x")
    explorer.wait_for(lambda screen: "stopped" in screen.lower() or "finished" in screen.lower())
    explorer.close()


def features(bench: Bench) -> None:
    """Ours is a whole scoring of a ledger that is in the cache, less starting the program."""
    data, flags = handbook(bench)
    model = bench.work / "one-tree.txlens"
    bench.forget(data)
    bench.txlens("train", data, *flags, "--model=trees", "--epochs=1")
    bench.txlens("export", data, "--out", model)
    rows = len(bench.txlens("score", data).output.splitlines()) - 1
    rounds = []
    for _ in range(5):
        stored = bench.txlens("score", data).seconds
        anew = bench.txlens("score", data, "--from", model).seconds
        rounds.append((anew - stored, bench.peer("ledger_peer.py", "handbook", "--features=gfp").json()["features_s"]))
    ours, theirs = map(median, zip(*rounds, strict=True))
    print(f"history features: {rows / ours:,.0f} a second against {rows / theirs:,.0f}, {theirs / ours:.0f}x")


def large(bench: Bench) -> None:
    for transfers in map(int, os.environ.get("TRANSFERS", "").split() or SIZES):
        data = demo(bench, transfers)
        bench.forget(data)
        commands: list[list[Word]] = [["train", "--model=trees"], ["flagged", "--limit=1", "--columns=id"]]
        for command, *words in [*commands, commands[-1]]:
            run = bench.txlens(str(command), data, *words)
            print(f"{transfers:,}, {command}: {run.seconds:.1f} s, peak {run.peak_gb:.2f} GB", flush=True)
        run = bench.txlens("explain", data, run.output.split()[1])
        print(f"{transfers:,}, explain: {run.seconds:.1f} s, peak {run.peak_gb:.2f} GB")
        explore(bench, data, transfers)


def explore(bench: Bench, data: Path, transfers: int) -> None:
    explorer = Explorer(data, bench.workspace(data))
    opening = explorer.wait_for(lambda screen: "Why" in screen, limit=600)
    for _, frame in explorer.frames(quiet=4, longest=60):
        explorer.stream.feed(frame)
    latencies = []
    for key in "j" * 150 + "llllll" * 5 + "\rjjjj\x1bj" * 5:
        explorer.press(key)
        latencies.append(explorer.wait_for(bool) * 1000)
        for _, frame in explorer.frames(quiet=0.02, longest=0.1):
            explorer.stream.feed(frame)
    slowest = quantiles(latencies, n=100)[98]
    print(f"{transfers:,}, explorer: open in {opening:.1f} s; keys {median(latencies):.1f} ms, 99% {slowest:.1f} ms")
    print(f"{transfers:,}, explorer: peak {explorer.peak_gb():.2f} GB", flush=True)
    explorer.close()


def spark(bench: Bench) -> None:
    """It needs spark-submit on the PATH. Two sizes part the cost of a transfer from that of starting."""
    model, out = bench.work / "spark.txlens", bench.work / "spark-out"
    cluster: list[Word] = ["--master", "local-cluster[2,1,4096]", "--json", "--", "--executor-memory", "4g"]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    for transfers in (10**6, 3 * 10**6):
        data = demo(bench, transfers)
        trained = measure(PROGRAM, "spark", "train", data, "--out", model, *cluster)
        scored = measure(PROGRAM, "spark", "score", data, "--from", model, "--out", out, *cluster)
        print(
            f"{transfers:,}: train {trained.seconds:.0f} s, score {scored.seconds:.0f} s, {json.loads(scored.output)}"
        )


def with_hub(bench: Bench, transfers: int) -> Path:
    """A demo ledger in which one shop receives a tenth of all payments."""
    data = bench.work / f"hub-{transfers}"
    if not data.exists():
        ledger = polars.read_parquet(demo(bench, transfers) / "**/*.parquet")
        is_to_hub = polars.int_range(polars.len()) % 10 == 0
        receivers = polars.when(is_to_hub).then(polars.lit("HUB")).otherwise("merchant")
        data.mkdir()
        ledger.with_columns(merchant=receivers).write_parquet(data / "transfers.parquet")
    return data


def commands(bench: Bench) -> None:
    """Each of an analyst's commands at its first use and again, on a hub and on one of its transfers."""
    for transfers in (200_000, 2_000_000):
        data = with_hub(bench, transfers)
        bench.forget(data)
        bench.txlens("train", data, "--model=trees")
        row = bench.txlens("transfers", data, "HUB").output.splitlines()[-1].split(",")[0]
        report = bench.work / "report.html"
        jobs: list[list[Word]] = [
            ["info"],
            ["flagged"],
            ["explain", row],
            ["trace", row],
            ["funds", "HUB", "--back"],
            ["patterns"],
            ["rules", "--test", "count(received in 1h) > 50"],
            ["report", row, "--out", report],
            ["verdict", row, "fraud"],
            ["cases", "--new", "Hub", "HUB"],
            ["report", "--case=1", "--out", report],
        ]
        for command, *words in jobs:
            first, again = (bench.txlens(str(command), data, *words).seconds for _ in range(2))
            print(f"{transfers:,}, {command} {words[:1]}: {first:.1f} s, and again {again:.1f} s", flush=True)
        views(bench, data, row)


def views(bench: Bench, data: Path, row: str) -> None:
    """Each view on a transfer to the hub: its first frame, and its last before the screen comes to rest."""
    explorer = Explorer(data, bench.workspace(data))
    explorer.seconds_until(quiet=6)
    explorer.press(f":{row}")
    explorer.seconds_until(quiet=1)
    steps = {
        "reasons": "\r",
        "trace": "t",
        "account": ">",
        "statement by amount": "s",
        "funds": "W",
        "funds backwards": "d",
        "queue": "1",
        "graph": "2",
        "what-if": "jX",
        "scores": "3",
        "training": "4",
        "models": "5",
        "cases": "6",
        "patterns": "P",
        "lists": "!",
        "trees": "T",
        "all rows": "1a",
        "verdict": "x",
    }
    for name, keys in steps.items():
        explorer.press(keys)
        times = [seconds for seconds, _ in explorer.frames(quiet=2.5)]
        print(f"{data.name}, {name}: first frame in {1000 * times[0]:.0f} ms, whole in {times[-1]:.2f} s", flush=True)
    walk_hub(explorer, data)
    explorer.close()


def walk_hub(explorer: Explorer, data: Path) -> None:
    """Key to frame in the graph and on the sheet of the hub itself."""
    explorer.press(":HUB")
    explorer.seconds_until(quiet=1)
    explorer.press("\r")
    explorer.seconds_until(quiet=2)
    latencies = []
    for key in "\t" + "j" * 50 + "2" + ("jjjlh" * 10 + "Gl" + "\tljjkl+-hh\t" + "gj\r[") * 5:
        explorer.press(key)
        latencies.append(1000 * explorer.seconds_until(quiet=0.04))
        # A frame that late background work causes must not pass for the next key's.
        for _, frame in explorer.frames(quiet=1.5 if key in "2\r[+-l" else 0):
            explorer.stream.feed(frame)
    slowest = quantiles(latencies, n=100)[98]
    print(f"{data.name}, on the hub: key to frame {median(latencies):.1f} ms, 99th percentile {slowest:.1f} ms")

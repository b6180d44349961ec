"""Whole commands beside the Python that a user would write, and ledgers of up to a hundred million transfers."""

import json
import os
import shutil
from pathlib import Path
from statistics import median, quantiles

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
        measure(PROGRAM, "demo", "--ledger", "--transfers", transfers, "--out", data)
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
    waited = explorer.wait_for(lambda screen: "usually pays" in screen)
    print(f"handbook, never opened, to a queue with reasons in the explorer: {began + waited:.1f} s")
    explorer.close()


def features(bench: Bench) -> None:
    """Ours is a whole scoring of a ledger that is in the cache, less starting the program."""
    data, flags = handbook(bench)
    model = bench.work / "one-tree.txlens"
    bench.forget(data)
    bench.txlens("train", data, *flags, "--model=trees", "--epochs=1")
    bench.txlens("export", data, "--out", model)
    rows = len(bench.txlens("score", data).output.splitlines()) - 1
    stored = median(bench.txlens("score", data).seconds for _ in range(5))
    ours = median(bench.txlens("score", data, "--from", model).seconds for _ in range(5)) - stored
    theirs = bench.peer("ledger_peer.py", "handbook", "--features=gfp").json()["features_s"]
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

        explorer = Explorer(data, bench.workspace(data))
        opening = explorer.wait_for(lambda screen: "Why" in screen, limit=600)
        for _, frame in explorer.frames(quiet=4, longest=60):
            explorer.stream.feed(frame)
        latencies = []
        for key in "j" * 150 + "llllll" * 5 + "\rjjjj\x1bj" * 5:
            explorer.press(key)
            latencies.append(explorer.seconds_until(quiet=0.04) * 1000)
        slowest = quantiles(latencies, n=100)[98]
        print(
            f"{transfers:,}, explorer: open in {opening:.1f} s; keys {median(latencies):.1f} ms, 99% {slowest:.1f} ms"
        )
        print(f"{transfers:,}, explorer: peak {explorer.peak_gb():.2f} GB", flush=True)
        explorer.close()


def spark(bench: Bench) -> None:
    """It needs spark-submit on the PATH. Two sizes part the cost of a transfer from that of starting."""
    model, out = bench.work / "spark.txlens", bench.work / "spark-out"
    cluster: list[Word] = ["--master", "local-cluster[2,1,4096]", "--json", "--", "--executor-memory", "4g"]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    for transfers in SIZES[:2]:
        data = demo(bench, transfers)
        trained = measure(PROGRAM, "spark", "train", data, "--out", model, *cluster)
        scored = measure(PROGRAM, "spark", "score", data, "--from", model, "--out", out, *cluster)
        print(
            f"{transfers:,}: train {trained.seconds:.0f} s, score {scored.seconds:.0f} s, {json.loads(scored.output)}"
        )

"""Replays hidden labels: how good a model is after so many reviews, in txlens's order and in a random one."""

import csv
import io
import random
import shutil
from statistics import mean

from harness import Bench
from sklearn.metrics import average_precision_score

ROUNDS, REVIEWS, SPLITS = 8, 50, 3


def table(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def replay(bench: Bench, name: str, split: int, ordered: bool) -> list[tuple[float, int]]:
    """The test AUPRC and the frauds found after each round. Test rows are never offered for review."""
    source, data = bench.shared / "data" / name, bench.work / f"review-{name}"
    nodes = table((source / "nodes.csv").read_text())
    truth = {node["id"]: node["label"] for node in nodes}
    parts = table((bench.shared / "splits" / name / f"{split}.csv").read_text())
    test = [row["id"] for row in parts if row["split"] == "test"]
    pool = [row["id"] for row in parts if row["split"] != "test"]
    random.Random(split).shuffle(pool)
    data.mkdir(exist_ok=True)
    shutil.copyfile(source / "edges.csv", data / "edges.csv")
    bench.forget(data)

    def reveal(reviewed: set[str]) -> None:
        with (data / "nodes.csv").open("w") as file:
            writer = csv.DictWriter(file, list(nodes[0]))
            writer.writeheader()
            writer.writerows(node if node["id"] in reviewed else node | {"label": ""} for node in nodes)

    def queue() -> list[dict[str, str]]:
        return table(bench.txlens("flagged", data, "--undirected", "--all", "--sort=useful").output)

    reviewed: set[str] = set()
    reveal(reviewed)
    rows, curve, offered = queue(), [], set(pool)
    for _ in range(ROUNDS):
        order = [row["id"] for row in rows] if ordered else pool
        reviewed |= set([node for node in order if node in offered and node not in reviewed][:REVIEWS])
        reveal(reviewed)
        found = sum(truth[node] == "1" for node in reviewed)
        if found >= 2:
            bench.txlens("train", data, "--model=trees", "--seed", split)
        rows = queue()
        scores = {row["id"]: float(row["score"]) for row in rows}
        auprc = average_precision_score([truth[node] == "1" for node in test], [scores[node] for node in test])
        curve.append((auprc, found))
    return curve


def review(bench: Bench) -> None:
    for name in ("amazon-upu", "tolokers"):
        for ordered in (True, False):
            rounds = list(zip(*(replay(bench, name, split, ordered) for split in range(SPLITS)), strict=True))
            print(f"{name}, {'useful' if ordered else 'random'}, after each {REVIEWS} reviews")
            print("  AUPRC ", *(f"{mean(auprc for auprc, _ in results):.3f}" for results in rounds))
            print("  frauds", *(f"{mean(found for _, found in results):5.0f}" for results in rounds))

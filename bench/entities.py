"""Ledgers whose rows name cards, devices and addresses, beside LightGBM on an expert's features."""

import io
import shutil
from pathlib import Path
from statistics import mean, median

import polars
from harness import Bench, Word
from sklearn.metrics import average_precision_score

SEEDS = (0, 1, 2)
CARDS: dict[str, tuple[str, list[Word]]] = {
    "ieee-cis, card1 as sender": ("ieee-cis", ["--sender", "card1", "--receiver", "own"]),
    "ieee-cis, no parties": ("ieee-cis", ["--sender", "none"]),
    "cloudwalk": ("cloudwalk", ["--sender", "user_id", "--receiver", "merchant_id"]),
}


def written(bench: Bench, name: str) -> tuple[Path, list[Word]]:
    """With the flag that gives the peer's label delay."""
    data = bench.work / name
    shutil.rmtree(data, ignore_errors=True)
    return data, list(bench.peer("rich_ledgers.py", name, data).output.split())


def scores_of(bench: Bench, data: Path, *flags: Word) -> polars.DataFrame:
    bench.forget(data)
    return polars.read_csv(io.StringIO(bench.txlens("score", data, *flags).output))


def compare(name: str, ours: list[tuple[float, float]], bench: Bench, peer_set: str) -> None:
    """`ours` has the test AUPRC and the seconds of each seed."""
    peers = [bench.peer("entity_peer.py", peer_set, "--seed", seed) for seed in SEEDS]
    seconds, theirs = median(run[1] for run in ours), median(peer.seconds for peer in peers)
    print(
        f"{name}: {mean(run[0] for run in ours):.4f} {[round(run[0], 4) for run in ours]} in {seconds:.1f} s; "
        f"peer {mean(peer.json()['auprc'] for peer in peers):.4f} in {theirs:.1f} s; {theirs / seconds:.1f}x",
        flush=True,
    )


def entities(bench: Bench) -> None:
    for name, (folder, parties) in CARDS.items():
        data, delay = written(bench, folder)
        ours = []
        for seed in SEEDS:
            bench.forget(data)
            run = bench.txlens("train", data, *delay, *parties, "--split", data / "split.csv", "--seed", seed, "--json")
            ours.append((run.json()["test"]["auprc"], run.seconds))
        compare(name, ours, bench, folder)

    data, delay = written(bench, "shop")
    then, now, model = data / "then", data / "now", data / "model.txlens"
    later = polars.read_csv(now / "payments.csv").filter(polars.col("status") != "declined")
    later = later.join(polars.read_csv(then / "payments.csv"), on="payment_id", how="anti")
    # The latest payments are disputed after `now` ends.
    disputed = polars.read_csv(bench.shared / "data/shop/disputes.csv.gz")["payment_id"].implode()
    ours = []
    for seed in SEEDS:
        bench.forget(then)
        run = bench.txlens("train", then, *delay, "--seed", seed)
        bench.txlens("export", then, "--out", model)
        test = scores_of(bench, now, "--from", model).join(later, left_on="id", right_on="payment_id", how="semi")
        ours.append((average_precision_score(test["id"].is_in(disputed), test["score"]), run.seconds))
    compare("shop", ours, bench, "shop")


def without_labels(bench: Bench) -> None:
    shop = bench.work / "shop-without-disputes"
    shutil.rmtree(shop, ignore_errors=True)
    shutil.copytree(bench.shared / "data/shop", shop, ignore=shutil.ignore_patterns("disputes*"))
    shop_frauds = polars.read_csv(bench.shared / "expected/shop-fraud.csv")["payment_id"]

    cloudwalk = written(bench, "cloudwalk")[0] / "transfers.csv"
    rows = polars.read_csv(cloudwalk)
    rows.drop("label").write_csv(cloudwalk)
    jobs = [
        ("shop", shop, [], shop_frauds),
        ("cloudwalk", cloudwalk, CARDS["cloudwalk"][1], rows.filter(polars.col("label") == 1)["id"]),
    ]
    for name, data, flags, frauds in jobs:
        scores = scores_of(bench, data, *flags)
        ours = average_precision_score(scores["id"].is_in(frauds.implode()), scores["score"])
        peer = bench.peer("entity_peer.py", name, "--unlabelled").json()
        print(f"{name}: {ours:.4f}; isolation forest {peer['forest']:.4f}, tails {peer['tails']:.4f}", flush=True)


def relations(bench: Bench) -> None:
    """What the networks gain from the links through entities."""
    for folder, parties in (CARDS["cloudwalk"], CARDS["ieee-cis, card1 as sender"], ("shop", [])):
        data, delay = written(bench, folder)
        split: list[Word] = ["--split", data / "split.csv"]
        if folder == "shop":
            data, split = data / "then", []
        bench.forget(data)
        flags = [*delay, *parties, *split, "--json"]
        for model in ("sage", "hybrid"):
            figures = []
            for links in ("--keep", "--drop"):
                runs = [
                    bench.txlens("train", data, *flags, links, "entity_links", "--model", model, "--seed", seed)
                    for seed in SEEDS
                ]
                figures.append(mean(run.json()["test"]["auprc"] for run in runs))
            print(f"{folder}, {model}: {figures[0]:.4f} with the links, {figures[1]:.4f} without", flush=True)

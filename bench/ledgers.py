"""Accuracy by time on ledgers with a label on each transfer, beside the peers that have no hindsight either."""

import csv
import gzip
import io
import re
import shutil

from harness import Bench

SETS = ("handbook", "banksim", "s-ffsd", "bitcoin-alpha")


def ledgers(bench: Bench) -> None:
    for name in SETS:
        data = bench.work / name
        shutil.rmtree(data, ignore_errors=True)
        delay = bench.peer("ledgers.py", name, data).output.split()
        figures = []
        for model in ("auto", "trees", "sage"):
            bench.forget(data)
            run = bench.txlens("train", data, *delay, "--split", data / "split.csv", "--model", model, "--json")
            figures.append(f"{model} {run.json()['test']['auprc']:.4f} in {run.seconds:.0f} s, {run.peak_gb:.1f} GB")
        for model in ("xgboost", "forest"):
            peer = bench.peer("ledger_peer.py", name, "--model", model)
            figures.append(f"peer {model} {peer.json()['auprc']:.4f} in {peer.seconds:.0f} s")
        print(f"{name}: {'; '.join(figures)}", flush=True)


def unlabelled(bench: Bench) -> None:
    """Whom the defaults flag on a ledger whose labelled accounts are unlike the rest."""
    data = bench.shared / "data" / "ethereum-phishing"
    with open(data / "labels.csv") as labels:
        phishers = {account.lower() for account, label in csv.reader(labels) if label == "1"}
    with gzip.open(data / "transfers.csv.gz", "rt") as transfers:
        pairs = {(row["from"].lower(), row["to"].lower()) for row in csv.DictReader(transfers)}
    paid_a_phisher = {sender for sender, receiver in pairs if receiver in phishers}
    victims = paid_a_phisher - {receiver for sender, receiver in pairs if sender in phishers}
    tags = (bench.shared / "data" / "watchlists" / "exchanges.tagpack.yaml").read_text()
    exchanges = set(re.findall("0x[0-9a-f]{40}", tags.lower()))

    for model in ("auto", "trees"):
        bench.forget(data)
        run = bench.txlens("train", data, "--model", model, "--json")
        listed = bench.txlens("flagged", data, "--where=label = unknown", "--columns=id").output
        flagged = {row["id"] for row in csv.DictReader(io.StringIO(listed))}
        print(
            f"{model}: {len(flagged)} unlabelled accounts flagged, {len(flagged & victims)} victims, "
            f"{len(flagged & exchanges)} exchanges; test AUPRC {run.json()['test']['auprc']:.4f} in {run.seconds:.0f} s"
        )

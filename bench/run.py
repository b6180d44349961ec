"""The benchmarks behind docs/figures.md. Run nothing else meanwhile."""

import argparse
import multiprocessing
import sys
from pathlib import Path

import changes
import entities
import formats
import laundering
import ledgers
import live
import names
import review
import serving
import speed
import whole_jobs
from harness import PROGRAM, Bench

UNDIRECTED = {"amazon-upu", "tolokers"}


def accuracy(bench: Bench) -> None:
    for name in ("elliptic-step30", "amazon-upu", "amlsim", "ethereum-phishing", "tolokers"):
        data, splits = bench.shared / "data" / name, sorted((bench.shared / "splits" / name).glob("*.csv"))
        bench.forget(data)
        flags = ["--undirected"] if name in UNDIRECTED else []
        (ours,) = bench.txlens("compare", data, *flags, "--models=auto", "--json", "--split", *splits).json()["results"]
        theirs = bench.peer("xgb_peer.py", data, "--split", *splits).json()["auprc"]
        auprc, slowest = ours["auprc"], max(run["seconds"] for run in ours["runs"])
        print(f"{name}: auto {auprc['mean']:.4f} ± {auprc['spread']:.4f} in {slowest:.0f} s, XGB-Graph {theirs:.4f}")


SPEED = [speed.epochs, speed.dense, speed.opening, formats.formats, speed.subscores, speed.scale, speed.keys]
WHOLE_JOBS = [whole_jobs.training, whole_jobs.features, whole_jobs.large, whole_jobs.commands, whole_jobs.spark]
PARTS = [
    *SPEED,
    *WHOLE_JOBS,
    live.live,
    serving.serving,
    serving.serving_long,
    changes.changes,
    changes.account_changes,
    changes.restart,
    laundering.patterns,
    laundering.funds,
    accuracy,
    ledgers.ledgers,
    ledgers.unlabelled,
    entities.entities,
    entities.without_labels,
    entities.relations,
    review.review,
    names.names,
    names.names_tuning,
]

if __name__ == "__main__":
    by_name = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder with data/, splits/ and reference/")
    parser.add_argument("parts", nargs="+", choices=by_name)
    arguments = parser.parse_args()
    bench = Bench(arguments.shared.resolve(), PROGRAM.parent.parent / "bench")
    bench.work.mkdir(exist_ok=True)
    for name in arguments.parts:
        print(f"== {name}", file=sys.stderr, flush=True)
        # A child's peak memory starts from its parent's, so no part may inherit what another has held.
        part = multiprocessing.get_context("spawn").Process(target=by_name[name], args=(bench,))
        part.start()
        part.join()
        if part.exitcode != 0:
            sys.exit(f"{name} failed")

"""Patterns against AMLworld's attempts and AMLSim's labels, and following funds beside the reference in pandas."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Bench

SHAPES = ["fan-in", "fan-out", "gather-scatter", "scatter-gather", "cycle"]
LEAST_TRANSFERS = 6
# An attempt is found if one finding has this share of its transfers, and they are half of that finding.
LEAST_SHARE = 0.8
PHISHER = "0x7df1bd58e8fd49803e43987787adfecb4a0a086c"


def honest(attempts: pd.DataFrame, rows: int, shares_accounts: bool) -> pd.DataFrame:
    """Synthetic: people who pay their acquaintances and popular shops, and employers who pay wages each week."""
    random = np.random.default_rng(0)
    people, start, end = rows // 10, attempts.time.min(), attempts.time.max()
    names = np.array([f"h{number}" for number in range(people)], dtype=object)
    if shares_accounts:
        theirs = pd.unique(attempts[["sender", "receiver"]].to_numpy().ravel())
        names[-len(theirs) :] = theirs
    wages = np.arange(rows // 20)
    staff = wages % (len(wages) // 3)
    payroll = pd.DataFrame(
        {"sender": names[staff % 100], "receiver": names[1000 + staff], "amount": 500.0 + staff % 900}
    )
    payroll["time"] = start + pd.to_timedelta(7 * (wages // (len(wages) // 3)), unit="D")
    others = rows - len(payroll)
    senders = random.integers(1000, people, others)
    shops = 100 + random.zipf(1.3, others) % 900
    acquaintances = (senders * 31 + random.integers(1, 8, others) * 7919) % (people - 1000) + 1000
    payments = pd.DataFrame({"sender": names[senders], "amount": random.lognormal(5, 1.5, others).round(2)})
    payments["receiver"] = names[np.where(random.random(others) < 0.6, shops, acquaintances)]
    payments["time"] = (start + (end - start) * pd.Series(random.random(others))).dt.floor("min")
    both = pd.concat([payroll, payments], ignore_index=True)
    return both.assign(id="t" + both.index.astype(str), currency="US Dollar")


def run_on(bench: Bench, name: str, ledger: pd.DataFrame, truth: pd.DataFrame) -> None:
    file = bench.work / f"{name}.csv"
    ledger.sort_values("time", kind="stable").to_csv(file, index=False)
    bench.forget(file)
    reading = bench.txlens("info", file).seconds
    run = bench.txlens("patterns", file, "--json")
    findings = run.json()
    members = pd.DataFrame([(t, f["finding"], len(f["transfers"])) for f in findings for t in f["transfers"]])
    found = truth.merge(members.set_axis(["id", "finding", "whole"], axis=1))
    overlaps = found.groupby(["attempt", "shape", "size", "finding", "whole"]).size().reset_index(name="shared")
    good = overlaps[(overlaps.shared >= LEAST_SHARE * overlaps["size"]) & (2 * overlaps.shared >= overlaps.whole)]
    by_shape, wanted = good.groupby("shape").attempt.nunique(), truth.groupby("shape").attempt.nunique()
    alerting = [finding for finding in findings if finding["raises_alerts"]]
    false = sum(not any(id.startswith("p") for id in finding["transfers"]) for finding in alerting)
    print(f"{name}: {by_shape.sum()} of {wanted.sum()} attempts as one finding, {by_shape.to_dict()}")
    print(f"  {len(findings)} findings; {len(alerting)} raise alerts, {false} of them on honest transfers alone")
    print(f"  {len(ledger):,} transfers: {run.seconds:.1f} s, after {reading:.1f} s of reading")


def patterns(bench: Bench) -> None:
    attempts = pd.read_csv(bench.shared / "data/amlworld-patterns/transfers.csv", parse_dates=["time"])
    truth = pd.read_csv(bench.shared / "expected/amlworld-attempts.csv")
    truth["size"] = truth.groupby("attempt").id.transform("size")
    truth = truth[(truth["size"] >= LEAST_TRANSFERS) & truth["shape"].isin(SHAPES)]
    run_on(bench, "attempts", attempts, truth)
    for name, rows, shares in (
        ("mixed", 10**6, False),
        ("mixed-accounts", 10**6, True),
        ("mixed-3m", 3 * 10**6, False),
    ):
        run_on(bench, name, pd.concat([attempts, honest(attempts, rows, shares)]), truth)

    alone = bench.work / "amlsim-alone.csv"
    alone.write_bytes((bench.shared / "data/amlsim/transactions.csv").read_bytes())
    bench.forget(alone)
    top = pd.read_csv(io.StringIO(bench.txlens("flagged", alone, "--limit=100", "--columns=id").output))
    labels = pd.read_csv(bench.shared / "data/amlsim/nodes.csv", index_col="nodeid").isFraud
    print(f"amlsim without labels: {labels[top.id].sum()} of the queue's top {len(top)} are fraud")


def funds(bench: Bench) -> None:
    data: Path = bench.shared / "data/ethereum-phishing"
    bench.forget(data)
    bench.txlens("lists", data, "--add", bench.shared / "data/watchlists/exchanges.tagpack.yaml", "--as=service")
    bench.txlens("patterns", data)
    for method in ("fifo", "proportional"):
        ours = bench.txlens("funds", data, PHISHER, "--method", method)
        theirs = bench.peer("follow_funds.py", PHISHER, "--method", method)
        amounts = [pd.read_csv(io.StringIO(run.output), index_col="account").amount for run in (ours, theirs)]
        gap = amounts[0].sub(amounts[1], fill_value=0).abs().max()
        print(f"{method}: {ours.seconds:.2f} s against {theirs.seconds:.2f} s, largest difference {gap:.1e} ETH")

"""Screens OFAC's entries with changes, and unlisted names, beside nomenklatura.

The matcher is tuned on the entries with even numbers (`names_tuning`), and reported on the others (`names`).
"""

import csv
import gzip
import io
import json
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

from faker import Faker
from harness import Bench, measure
from name_changes import CHANGES, Entry, usual

PER_CHANGE = 300
TAKEN_OFF = 1000
PER_LOCALE = 200
LOCALES = "en_US en_GB de_DE fr_FR es_MX pt_BR it_IT pl_PL tr_TR ru_RU id_ID en_IN".split()
TIMED_NAMES = 50_000
PEER_THRESHOLDS = [0.7, 0.8, 0.9]


@dataclass
class Query:
    group: str
    name: str
    is_person: bool
    # The listed names that count as finding it. An unlisted name has none.
    right: set[str]


def entry_of(row: list[str]) -> Entry:
    return Entry(row[1], row[2] == "individual", re.findall(r"[afn]\.k\.a\. '(.*?)'(?:;|\.$)", row[11]))


def words_of(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", re.sub(r"['.]", "", name.lower())))


def made_up(per_locale: int, seed: int) -> list[Query]:
    queries = []
    for locale in LOCALES:
        fake = Faker(locale)
        fake.seed_instance(seed)
        queries += [Query("made-up people", fake.name(), True, set()) for _ in range(per_locale * 2 // 3)]
        queries += [Query("made-up companies", fake.company(), False, set()) for _ in range(per_locale // 3)]
    return queries


def make_test(shared: Path, part: int) -> tuple[list[list[str]], list[Query]]:
    """The rows of a list, and the names to screen. Entries that are taken off the list are the hardest unlisted names."""
    with gzip.open(shared / "data/watchlists/sdn.csv.gz", "rt", encoding="latin-1") as file:
        rows = [row for row in csv.reader(file) if len(row) > 11]
    random = Random(part)
    own = [row for row in rows if int(row[0]) % 2 == part and row[2] not in ("vessel", "aircraft")]
    random.shuffle(own)
    taken_off = {row[0]: entry_of(row) for row in own[:TAKEN_OFF]}
    listed = [row for row in rows if row[0] not in taken_off]
    bearers = defaultdict(set)
    for entry in map(entry_of, listed):
        for name in [entry.name, *entry.aliases]:
            bearers[words_of(name)].add(entry.name)
    queries = [Query("entries taken off", usual(entry), entry.is_person, set()) for entry in taken_off.values()]
    # Some are on the list twice.
    queries = [query for query in queries if not bearers[words_of(query.name)]]
    entries = [entry_of(row) for row in own[TAKEN_OFF:]]
    for change in CHANGES:
        changed = [(entry, text) for entry in entries if (text := change(entry, random))]
        for entry, name in random.sample(changed, PER_CHANGE):
            queries.append(Query(change.__name__, name, entry.is_person, bearers[words_of(name)] | {entry.name}))
    return listed, queries + made_up(PER_LOCALE, part)


def screen(bench: Bench, sdn: Path, queries: list[Query]) -> tuple[list[str], float]:
    """The listed name that each query's hit shows, and the seconds that the list adds to a command."""
    ledger = bench.work / "names.csv"
    with ledger.open("w", newline="") as file:
        payments = [[f"t{row}", row, "a0", f"b{row}", own.name, 1] for row, own in enumerate(queries)]
        csv.writer(file).writerows([["id", "time", "sender", "receiver", "payee_name", "amount"], *payments])
    bench.forget(ledger)
    bench.txlens("lists", ledger, "--rows=transfers")
    without = min(bench.txlens("lists", ledger).seconds for _ in range(3))
    bench.txlens("lists", ledger, "--add", sdn, "--as=risk")
    seconds = min(bench.txlens("lists", ledger).seconds for _ in range(3)) - without
    shown = bench.txlens("flagged", ledger, "--all", "--columns=id,listed_as").output
    hits = {row["id"]: row["listed_as"] for row in csv.DictReader(io.StringIO(shown))}
    return [hits[f"t{row}"] for row in range(len(queries))], seconds


def screen_by_peer(work: Path, listed: list[list[str]], queries: list[Query]) -> tuple[list[tuple[str, float]], float]:
    """Each query's best entry with its score, and the seconds that it took without building the index."""
    job = work / "names-job.json"
    entries = [vars(entry_of(row)) for row in listed]
    job.write_text(json.dumps({"entries": entries, "queries": [[own.name, own.is_person] for own in queries]}))
    answer = measure(sys.executable, "-B", Path(__file__).with_name("names_peer.py"), job).json()
    return answer["best"], answer["seconds"]


def report(title: str, queries: list[Query], hits: list[str]) -> int:
    """Prints the recall and the false hits of each group, and returns the number of false hits."""
    groups = defaultdict(list)
    found: list[bool] = []
    false: list[bool] = []
    for query, hit in zip(queries, hits, strict=True):
        counts = hit in query.right if query.right else bool(hit)
        groups[query.group].append(counts)
        (found if query.right else false).append(counts)
    print(f"{title}: recall {sum(found) / len(found):.1%} of {len(found)}, false hits {sum(false)} of {len(false)}")
    print("  " + ", ".join(f"{group} {sum(own)}/{len(own)}" for group, own in groups.items()))
    return sum(false)


def compare(bench: Bench, part: int) -> None:
    listed, queries = make_test(bench.shared, part)
    sdn = bench.work / "sdn.csv"
    with sdn.open("w", newline="") as file:
        csv.writer(file).writerows(listed)
    false_hits = report("txlens", queries, screen(bench, sdn, queries)[0])
    best, peer_seconds = screen_by_peer(bench.work, listed, queries)
    of_unlisted = sorted((score for (_, score), own in zip(best, queries, strict=True) if not own.right), reverse=True)
    # The lowest threshold at which the peer has no more false hits than txlens.
    for least in [*PEER_THRESHOLDS, of_unlisted[false_hits] + 1e-6]:
        report(f"nomenklatura from {least:.3f}", queries, [name if score >= least else "" for name, score in best])
    many = list({own.name: own for own in made_up(TIMED_NAMES // len(LOCALES), part)}.values())
    once, seconds = screen(bench, sdn, many[:2])[1], screen(bench, sdn, many)[1]
    print(f"txlens: {once:.2f} s for the list, and {(seconds - once) / len(many) * 1e3:.3f} ms a name on all cores")
    print(f"nomenklatura: {peer_seconds / len(queries) * 1e3:.1f} ms a name")


def names(bench: Bench) -> None:
    compare(bench, 1)


def names_tuning(bench: Bench) -> None:
    compare(bench, 0)

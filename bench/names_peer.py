"""Screens names with nomenklatura's own index and its matcher `logic-v2`. It is told which names are people's."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from followthemoney import Dataset, StatementEntity
from nomenklatura.blocker.index import Index
from nomenklatura.matching import LogicV2
from nomenklatura.resolver import Linker
from nomenklatura.store import MemoryStore

DATASET = Dataset.make({"name": "names", "title": "Names"})


def entity(id: str, name: str, is_person: bool, aliases: list[str]) -> Any:
    data = {"id": id, "schema": "Person" if is_person else "Company", "properties": {"name": [name], "alias": aliases}}
    return StatementEntity.from_data(DATASET, data)


def main(job: Any, folder: Path) -> None:
    listed = {f"e{number}": entity(f"e{number}", **own) for number, own in enumerate(job["entries"])}
    store = MemoryStore(DATASET, Linker({}))
    with store.writer() as writer:
        for own in listed.values():
            writer.add_entity(own)
    index = Index(store.default_view(), folder)
    index.build()

    began, config = time.perf_counter(), LogicV2.default_config()
    queries = [entity(str(number), name, is_person, []) for number, (name, is_person) in enumerate(job["queries"])]
    best = [("", 0.0)] * len(queries)
    for query, candidates in index.match_entities(queries):
        for candidate, _ in candidates:
            number = int(query.id)
            score = LogicV2.compare(queries[number], listed[candidate.id], config).score
            if score > best[number][1]:
                best[number] = (job["entries"][int(candidate.id[1:])]["name"], score)
    json.dump({"best": best, "seconds": time.perf_counter() - began}, sys.stdout)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(json.loads(Path(sys.argv[1]).read_text()), Path(scratch))

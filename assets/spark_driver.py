"""Moves a ledger's rows through Spark for `txlens spark`. All that is computed from them is computed by txlens.

Each line on standard output is a JSON report for the command that has started this.
"""

import contextlib
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urlparse

import pyarrow
from py4j.protocol import Py4JJavaError
from pyspark import SparkFiles, StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import StructType

PLACE = "txlens_place"
FILE = "txlens_file"
UNKNOWN, HONEST, FRAUD = 0, 1, 2
SAMPLE_ROWS = 100_000
ROWS_IN_A_PARTITION = 1_000_000
MOST_LEARNED = {HONEST: 200_000, FRAUD: 50_000}
TRANSFER_COLUMNS = (
    f"{PLACE} long, id string, time double, sender string, receiver string, amount double, worth double, "
    "failed boolean, label byte, label_time double"
)
PART_COLUMNS = f"{PLACE} long, part int, values binary, id string, time double, label byte, label_time double"
SCORE_COLUMNS = f"{PLACE} long, id string, label byte, score float, is_flagged boolean, features string"
SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
}


class StepError(Exception):
    """What txlens has said on failing."""


def report(kind: str, content: object) -> None:
    print(json.dumps({kind: content}), flush=True)


def column(name: str) -> Column:
    """Without the quotes, Spark would take a dot in the name for a record's field."""
    return sql.col("`" + name.replace("`", "``") + "`")


def path_of(url: str) -> str:
    return unquote(urlparse(url).path)


def patterns(files: list[str]) -> list[str]:
    """Spark takes every path for a pattern."""
    return [re.sub(r"[\[\]{}*?\\]", r"\\\g<0>", file) for file in files]


def write_stream(batches: Iterator[pyarrow.RecordBatch], first: pyarrow.RecordBatch, out: IO[bytes]) -> None:
    # If txlens has ended early, its own message says why.
    with contextlib.suppress(BrokenPipeError), out, pyarrow.ipc.new_stream(out, first.schema) as writer:
        writer.write_batch(first)
        for batch in batches:
            writer.write_batch(batch)


def piped(command: list[str], batches: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
    first = next(batches, None)
    if first is None:
        return
    failures: list[Exception] = []

    def feed(out: IO[bytes]) -> None:
        try:
            write_stream(batches, first, out)
        except Exception as failure:
            failures.append(failure)

    with tempfile.TemporaryFile() as errors:
        process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
        feeder = threading.Thread(target=feed, args=(process.stdin,), daemon=True)
        feeder.start()
        try:
            if process.stdout.peek(1):
                yield from pyarrow.ipc.open_stream(process.stdout)
        finally:
            process.stdout.close()
            feeder.join()
            if process.wait() != 0:
                errors.seek(0)
                raise StepError(errors.read().decode(errors="replace") or "txlens: a worker's process was killed")
    # A stream that broke off looks whole to txlens, and its result must not count.
    if failures:
        raise failures[0]


def lot(key: Column, seed: int = 0) -> Column:
    """A number from 0 to 1 that is the same for equal keys."""
    return sql.pmod(sql.xxhash64(key, sql.lit(seed % 2**31)), sql.lit(2**40)) / 2**40


class Job:
    def __init__(self, request_path: Path) -> None:
        self.request_path = request_path
        self.request = json.loads(request_path.read_text())
        self.spark = SparkSession.builder.config(map=SETTINGS).getOrCreate()
        self.spark.sparkContext.setLogLevel("WARN")
        self.plan_path = request_path.with_name("txlens-plan.json")

        if self.request["task"]["kind"] == "score":
            self.ensure_replaceable(self.request["task"]["out"])
        report("stage", "Settling the schema on a sample")
        self.raw = self.read_table()
        rows = self.raw.count()
        if rows == 0:
            raise StepError("txlens: the table has no rows")
        cores = self.spark.sparkContext.defaultParallelism
        self.partitions = self.request["partitions"] or max(cores, math.ceil(rows / ROWS_IN_A_PARTITION))
        answer = self.settle(min(1.0, SAMPLE_ROWS / rows))
        for notice in answer["notices"]:
            report("notice", notice)
        self.plan_path.write_text(answer["plan"])
        self.spark.sparkContext.addFile(str(self.plan_path))
        self.plan = json.loads(answer["plan"])

        report("stage", "Reading the transfers")
        columns = [TRANSFER_COLUMNS]
        columns += [f"text_{place} string" for place in range(len(self.plan["texts"]))]
        columns += [f"number_{place} float" for place in range(len(self.plan["numbers"]))]
        columns += [f"entity_{place} string" for place in range(len(self.plan["entities"]))]
        self.transfers = self.step(self.raw, ", ".join(columns), "read").persist(StorageLevel.DISK_ONLY)
        self.label_counts = dict(self.transfers.groupBy("label").count().collect())
        self.total = sum(self.label_counts.values())
        if self.total < rows:
            report("notice", f"{rows - self.total:,} rows are repeats or lack a party, and are left out")

    def settle(self, share: float) -> dict[str, Any]:
        """The mapping comes from random rows. Entities repeat only among all the rows of some senders."""
        rows = self.raw.drop(PLACE)
        answer: dict[str, Any] = self.step_here(rows.sample(share, seed=0), "plan", self.request_path)
        if share == 1 or self.request["task"]["kind"] != "train" or answer["sender"] not in rows.columns:
            return answer
        report("stage", "Finding the entities in a sample of the senders")
        histories = rows.filter(lot(column(answer["sender"])) < share).limit(2 * SAMPLE_ROWS).cache()
        # A ledger with a few busy senders cannot be sampled by them.
        if SAMPLE_ROWS / 2 <= histories.count() < 2 * SAMPLE_ROWS:
            self.plan_path.write_text(answer["plan"])
            answer = self.step_here(histories, "plan", self.request_path, self.plan_path)
        histories.unpersist()
        return answer

    def read_table(self) -> DataFrame:
        """With each row's place: the rank of its file, and its number there."""
        source = self.request["source"]
        table = self.open_files(source)
        file, row = sql.col("_metadata.file_path").alias(FILE), sql.col("_metadata.row_index")
        files = [name for (name,) in table.select(file).distinct().collect()]
        files.sort(key=lambda name: path_of(name).split("/"))
        first_places = [(name, rank << 40) for rank, name in enumerate(files)]
        firsts = self.spark.createDataFrame(first_places, f"{FILE} string, txlens_first long")
        placed = table.select("*", file, row.alias(PLACE)).join(sql.broadcast(firsts), FILE)
        placed = placed.withColumn(PLACE, sql.col(PLACE) + sql.col("txlens_first"))
        return self.as_delta_table(placed, source, files) if source["delta"] else placed.drop(*firsts.columns)

    def open_files(self, source: dict[str, Any]) -> DataFrame:
        reader, root = self.spark.read, source["root"]
        if source["delta"]:
            # Columns go by their physical names, and the files need not have ids.
            self.spark.conf.set("spark.sql.parquet.fieldId.read.enabled", "false")
            self.spark.conf.set("spark.sql.parquet.fieldId.read.ignoreMissing", "true")
            # Only the log says which columns there are, and the folders' names mean nothing.
            reader = reader.schema(StructType.fromJson(source["delta"]["file_schema"]))
            return reader.option("recursiveFileLookup", "true").parquet(*patterns(source["files"]))
        if source["is_delta"]:
            return reader.format("delta").load(root)
        reader = reader.option("mergeSchema", "true")
        if not source["files"]:
            self.ensure_no_delta_table(root)
            return reader.parquet(root)
        if source["files"] != [root]:
            reader = reader.option("basePath", root)
        return reader.parquet(*patterns(source["files"]))

    def as_delta_table(self, rows: DataFrame, source: dict[str, Any], files: list[str]) -> DataFrame:
        """Gives the files' columns their names in the table, and adds the values that the log has for each file."""
        layout = source["delta"]
        paths = [os.path.normpath(url.removeprefix("file://")) for url in source["files"]]
        logged = dict(zip(paths, layout["partition_values"], strict=True))
        values = [(file, logged[path_of(file)]) for file in files]
        partitions = self.spark.createDataFrame(values, f"{FILE} string, txlens_partition map<string, string>")
        stored = StructType.fromJson(layout["file_schema"]).names
        # What Spark reads from files may always be null.
        schema = StructType.fromJson(layout["schema"]).toNullable()
        columns = []
        for field, name in zip(schema, layout["physical_names"], strict=True):
            partition_value = sql.nullif(sql.try_element_at("txlens_partition", sql.lit(name)), sql.lit(""))
            value = column(name) if name in stored else partition_value
            # The cast also renames a record's fields.
            columns.append(value.cast(field.dataType).alias(field.name))
        return rows.join(sql.broadcast(partitions), FILE).select(*columns, PLACE)

    def ensure_no_delta_table(self, url: str) -> None:
        """As plain Parquet, a Delta table or one of its partitions would have the deleted rows too."""
        path, system = self.locate(url)
        while path is not None:
            # A store may refuse a look above the table.
            with contextlib.suppress(Py4JJavaError):
                if system.globStatus(self.locate(f"{path.toString()}/_delta_log")[0]):
                    raise StepError(f"txlens: {path.toString()} is a Delta table; give that URL, and add --delta")
            path = path.getParent()

    def ensure_replaceable(self, out: str) -> None:
        is_taken = self.exists(f"{out}/scores") or self.exists(f"{out}/alerts")
        if is_taken and not self.exists(f"{out}/alerts/.scored/model.txlens"):
            raise StepError(
                f"txlens: {out} has `scores` or `alerts` that no finished job has written; "
                "remove them, or name another folder"
            )

    def step_here(self, rows: DataFrame, *words: object) -> Any:
        table, stream = rows.toArrow(), pyarrow.BufferOutputStream()
        with pyarrow.ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
        command = [self.request["program"], "spark-step", *map(str, words)]
        done = subprocess.run(command, input=stream.getvalue().to_pybytes(), capture_output=True)
        if done.returncode != 0:
            raise StepError(done.stderr.decode(errors="replace"))
        return json.loads(done.stdout)

    def step(self, rows: DataFrame, columns: str, name: str, *words: str, file: str | None = None) -> DataFrame:
        """Runs a step on each partition. It gets the plan, then `file`, which must have been sent, and the words."""
        program, files = self.request["worker_program"], [self.plan_path.name, *([file] if file else [])]
        names = rows.columns

        def run(batches: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            named = (batch.rename_columns(names) for batch in batches)
            return piped([program, "spark-step", name, *map(SparkFiles.get, files), *words], named)

        # mapInArrow fails on a name with a dot.
        return rows.toDF(*(f"column_{place}" for place in range(len(names)))).mapInArrow(run, columns)

    def grouped(self, rows: DataFrame, key: str) -> DataFrame:
        return rows.repartition(self.partitions, key).sortWithinPartitions(key)

    def parts(self, is_wanted: Column) -> DataFrame:
        """The features of the wanted transfers. One shuffle brings each account its own, and one each other entity."""
        transfers = self.transfers.withColumn("is_wanted", is_wanted)
        keys = [(sql.explode(sql.array_distinct(sql.array("sender", "receiver"))), list[str]())]
        keys += [(sql.col(f"entity_{place}"), [str(place)]) for place in range(len(self.plan["entities"]))]
        parts = [
            self.step(self.grouped(transfers.withColumn("key", key), "key"), PART_COLUMNS, "histories", *words)
            for key, words in keys
        ]
        return reduce(DataFrame.union, parts)

    def train(self, task: dict[str, Any]) -> dict[str, Any]:
        if not all(self.label_counts.get(label) for label in MOST_LEARNED):
            raise StepError("txlens: training needs labels of both fraud and honest transfers; --label names them")
        report("stage", "Computing the features of the fraud and of a sample of the rest, and training")
        shares = {label: min(1.0, most / self.label_counts[label]) for label, most in MOST_LEARNED.items()}
        drawn = lot(sql.col("id"), task["seed"])
        is_drawn = [(sql.col("label") == label) & (drawn < share) for label, share in shares.items()]
        parts = self.parts(is_drawn[0] | is_drawn[1])
        figures = self.step_here(parts, "fit", self.request_path, self.plan_path, shares[FRAUD] / shares[HONEST])
        return {"transfers": self.total, **figures}

    def score(self, task: dict[str, Any]) -> dict[str, Any]:
        report("stage", "Computing the features, and scoring")
        model = self.request_path.with_name("model.txlens")
        model.write_bytes(Path(task["model"]).read_bytes())
        self.spark.sparkContext.addFile(str(model))
        parts = self.grouped(self.parts(sql.lit(True)), PLACE)
        scores = self.step(parts, SCORE_COLUMNS, "score", file=model.name).persist(StorageLevel.DISK_ONLY)
        mode, out = "overwrite", task["out"]
        scores.select("id", "score").write.parquet(f"{out}/scores", mode)

        report("stage", "Gathering the alerts with their parties' histories")
        alerts = scores.where("is_flagged")
        if UNKNOWN in self.label_counts:
            alerts = alerts.where(sql.col("label") == UNKNOWN)
        party = sql.explode(sql.array("sender", "receiver")).alias("party")
        parties = self.transfers.join(alerts, PLACE, "semi").select(party).distinct()
        of_parties = self.transfers.select(PLACE, party).join(parties, "party", "semi").select(PLACE)
        kept = scores.join(of_parties, PLACE, "semi").persist(StorageLevel.DISK_ONLY)
        # One machine takes transfers of one time in the order of their files.
        order = [sql.length("txlens_id"), sql.col("txlens_id")] if self.plan["is_unordered"] else [sql.col(PLACE)]
        rows = self.raw.join(kept.select(PLACE, sql.col("id").alias("txlens_id")), PLACE).orderBy(*order)
        rows.drop(PLACE, "txlens_id").write.parquet(f"{out}/alerts", mode)
        kept.select("id", "score").write.parquet(f"{out}/alerts/.scored/scores", mode)
        kept.where("is_flagged").select("id", "features").write.parquet(f"{out}/alerts/.scored/features", mode)
        self.copy(model, f"{out}/alerts/.scored/model.txlens")
        return {"transfers": scores.count(), "alerts": alerts.count(), "histories": kept.count()}

    def locate(self, url: str) -> tuple[Any, Any]:
        """Hadoop's path for a URL, and its file system."""
        context = self.spark.sparkContext
        path = context._jvm.org.apache.hadoop.fs.Path(url)
        return path, path.getFileSystem(context._jsc.hadoopConfiguration())

    def exists(self, url: str) -> bool:
        path, system = self.locate(url)
        return bool(system.exists(path))

    def copy(self, file: Path, url: str) -> None:
        path, system = self.locate(url)
        system.copyFromLocalFile(self.locate(f"file://{file}")[0], path)


def main() -> None:
    try:
        job = Job(Path(sys.argv[1]))
        task = job.request["task"]
        report("done", job.train(task) if task["kind"] == "train" else job.score(task))
    except Exception as error:
        # Spark wraps a worker's message in its own stack traces.
        own = re.search(r"^(?:\S*StepError: )?txlens: (.*?)(?:\n\n|\Z)", str(error), re.DOTALL | re.MULTILINE)
        if own is None:
            raise
        report("failed", own[1].strip())


if __name__ == "__main__":
    main()

"""Runs txlens and its peers, and makes the large inputs."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).resolve().parent.parent / "target/release/txlens"
Word = str | int | float | Path


@dataclass
class Finished:
    seconds: float
    peak_gb: float
    output: str

    def json(self) -> Any:
        return json.loads(self.output)


def measure(*words: Word, cwd: Path | None = None) -> Finished:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen([str(word) for word in words], stdout=out, stderr=errors, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        out.seek(0)
        errors.seek(0)
        if status != 0:
            raise RuntimeError(f"{words} failed: {errors.read()}")
        return Finished(seconds, usage.ru_maxrss * 1024 / 1e9, out.read())


@dataclass
class Bench:
    shared: Path
    work: Path

    def peer(self, script: str, *words: Word) -> Finished:
        return measure(sys.executable, "-B", script, *words, cwd=self.shared / "reference")

    def workspace(self, data: Path) -> Path:
        return self.work / "workspaces" / data.name

    def forget(self, data: Path) -> None:
        shutil.rmtree(self.workspace(data), ignore_errors=True)

    def txlens(self, command: str, data: Path, *words: Word) -> Finished:
        return measure(PROGRAM, command, data, "--workspace", self.workspace(data), *words)

    def epoch_seconds(self, data: Path, run: Finished) -> list[float]:
        """Of each step of a run, validation included."""
        log = self.workspace(data) / "runs" / run.json()["run"] / "events.jsonl"
        events = map(json.loads, log.read_text().splitlines())
        return [event["seconds"] for event in events if event["event"] == "step"]

    def made(self, name: str, script: str, *words: Word) -> Path:
        path = self.work / name
        if not path.exists():
            unfinished = path.with_name(f"unfinished-{name}")
            self.peer(script, unfinished, *words)
            unfinished.rename(path)
        return path

    def standin(self, copies: int = 1) -> Path:
        return self.made(f"standin-{copies}", "make_standin.py", copies)

    def standin_split(self) -> Path:
        path = self.work / "standin-split.csv"
        if not path.exists():
            path.write_text(self.peer("make_split.py", self.standin(), 0, 0.75, 0.15).output)
        return path

"""Runs each tool on a model as a process of its own, and records time, memory and the result's quality."""

import dataclasses
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from inspection import Census, Reference
from run_peer import PEERS, data_file
from subjects import Subject

OURS = "onnxfold"
TOOLS = [OURS, *PEERS]
# A tool runs again until either is reached.
MOST_RUNS = 7
ENOUGH_SECONDS = 1.0
TIMED_OUT = 124


@dataclasses.dataclass
class Result:
    fault: str = ""  # With one, the figures count for nothing.
    nodes: int = 0
    shape_nodes: int = 0
    seconds: float = 0.0
    peak_mb: float = 0.0


@dataclasses.dataclass
class Row:
    name: str
    group: str
    checked: bool
    original: Result  # Its time is that of `cp`.
    results: dict[str, Result]


class ToolError(Exception):
    """A tool made no model."""


@dataclasses.dataclass
class Bench:
    onnxfold: Path
    scratch: Path
    time_limit: int

    def measure(self, subject: Subject) -> Row:
        reference = Reference(subject)
        files = [path for path in (subject.path, data_file(subject.path)) if path.exists()]
        census = Census.of(subject.path)
        copying = _median_seconds(lambda: _wall_seconds(["cp", *files, self._fresh_folder()]))
        original = Result(nodes=census.nodes, shape_nodes=census.shape_nodes, seconds=copying)
        results = {tool: self._measure_tool(tool, subject, reference) for tool in TOOLS}
        return Row(subject.name, subject.group, reference.can_check, original, results)

    def _measure_tool(self, tool: str, subject: Subject, reference: Reference) -> Result:
        output = self._fresh_folder() / "result.onnx"
        peer = [sys.executable, "-B", Path(__file__).with_name("run_peer.py"), tool]
        command = [*([self.onnxfold, "--quiet"] if tool == OURS else peer), subject.path, output]
        peaks = []

        def run_peer() -> float:
            self._fresh_folder()
            printed, peak = self._run_watched(command)
            peaks.append(peak)
            return float(printed.split()[-1])

        def run_ours() -> float:
            self._fresh_folder()
            return _wall_seconds(command)

        try:
            if tool == OURS:
                # The processes that watch it would add a millisecond or two, so it is timed without them.
                peaks.append(self._run_watched(command)[1])
            seconds = _median_seconds(run_ours if tool == OURS else run_peer)
            if not output.exists():
                raise ToolError("fails")
        except ToolError as error:
            return Result(fault=str(error))
        census = Census.of(output)
        return Result(reference.fault(output), census.nodes, census.shape_nodes, seconds, max(peaks))

    def _run_watched(self, command: list[object]) -> tuple[str, float]:
        """What it prints, and its peak memory. GNU time reads that, as a child of ours would inherit our own."""
        with tempfile.NamedTemporaryFile("r") as usage:
            watchers = ["time", "--format=%M", f"--output={usage.name}", "timeout", self.time_limit]
            words = [str(word) for word in (*watchers, *command)]
            run = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
            if run.returncode != 0:
                raise ToolError(f"over {self.time_limit} s" if run.returncode == TIMED_OUT else "fails")
            return run.stdout, int(usage.read().split()[-1]) / 1024

    def _fresh_folder(self) -> Path:
        folder = self.scratch / "results"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder


def _wall_seconds(command: list[object]) -> float:
    words = [str(word) for word in command]
    start = time.perf_counter()
    subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def _median_seconds(run: Callable[[], float]) -> float:
    deadline = time.perf_counter() + ENOUGH_SECONDS
    times = [run()]
    while len(times) < MOST_RUNS and time.perf_counter() < deadline:
        times.append(run())
    return statistics.median(times)

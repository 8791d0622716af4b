"""The Markdown of a run: a summary for each group of models, and a table for each measure."""

import importlib.metadata
import os
import platform
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from measurement import OURS, TOOLS, Result, Row
from run_peer import PEERS


class Measure(NamedTuple):
    title: str
    value: Callable[[Result], float]
    original: str = ""  # The heading of the column for the model as it came, if it has one.
    offset: int = 0  # Added to both sides of a ratio, so that a count may be 0.


NODES = Measure("Nodes", lambda result: result.nodes, "original", offset=1)
SHAPE_NODES = Measure("Shape nodes", lambda result: result.shape_nodes, "original", offset=1)
TIME = Measure("Time, ms", lambda result: 1000 * result.seconds, "`cp`")
MEMORY = Measure("Peak memory, MiB", lambda result: result.peak_mb)
MEASURES = [NODES, SHAPE_NODES, TIME, MEMORY]


def _number(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or value >= 10 else f"{value:.1f}"


def _table(headings: list[str], lines: Iterable[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(headings) - 1)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in (headings, rule, *lines))


def _label(row: Row) -> str:
    name = re.sub(r"([|<>*`\[\]\\])", r"\\\1", row.name)
    return name if row.checked else f"{name} (not checked)"


def _best(row: Row, measure: Measure, tools: Iterable[str]) -> float | None:
    return min(
        (measure.value(row.results[tool]) for tool in tools if not row.results[tool].fault), default=None
    )


def _measure_table(rows: list[Row], measure: Measure) -> str:
    def cell(row: Row, result: Result) -> str:
        text = result.fault or _number(measure.value(result))
        return (
            f"**{text}**"
            if not result.fault and measure.value(result) == _best(row, measure, TOOLS)
            else text
        )

    def line(row: Row) -> list[str]:
        original = [_number(measure.value(row.original))] if measure.original else []
        return [_label(row), *original, *(cell(row, row.results[tool]) for tool in TOOLS)]

    return _table(["model", *filter(None, [measure.original]), *TOOLS], map(line, rows))


def _mean_ratio(rows: list[Row], measure: Measure, peers: list[str]) -> str:
    pairs = [(_best(row, measure, peers), _best(row, measure, [OURS])) for row in rows]
    ratios = [
        (theirs + measure.offset) / (ours + measure.offset)
        for theirs, ours in pairs
        if theirs is not None and ours is not None
    ]
    return f"{geometric_mean(ratios):.2f}" if ratios else ""


def _summary(rows: list[Row]) -> str:
    def line(label: str, tools: list[str]) -> list[str]:
        correct = sum(_best(row, NODES, tools) is not None for row in rows)
        return [
            label,
            f"{correct} of {len(rows)}",
            *(_mean_ratio(rows, measure, tools) for measure in MEASURES),
        ]

    lines = [*(line(tool, [tool]) for tool in TOOLS), line("best peer for each model", list(PEERS))]
    return _table(["tool", "results without a fault", "nodes", "shape nodes", "time", "peak memory"], lines)


def _losses(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        for measure in MEASURES:
            ours, theirs = _best(row, measure, [OURS]), _best(row, measure, PEERS)
            if theirs is not None and (ours is None or theirs < ours):
                winner = next(peer for peer in PEERS if _best(row, measure, [peer]) == theirs)
                figure = row.results[OURS].fault if ours is None else _number(ours)
                lines.append([_label(row), measure.title, figure, f"{winner}: {_number(theirs)}"])
    return _table(["model", "measure", OURS, "best peer"], lines) if lines else "On none of these models."


def describe_setup() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = ", ".join(f"{name} {importlib.metadata.version(peer.package)}" for name, peer in PEERS.items())
    return (
        f"Measured on {processor[1] if processor else platform.machine()} with {len(os.sched_getaffinity(0))} cores "
        f"and {gigabytes:.0f} GiB of memory, beside {versions}."
    )


def summary(rows: list[Row], chart: str) -> str:
    parts = [describe_setup(), f"![Shape nodes left and time taken, for each model and tool]({chart})"]
    for group in dict.fromkeys(row.group for row in rows):
        parts += [
            f"### As multiples of onnxfold: {group}",
            _summary([row for row in rows if row.group == group]),
        ]
    parts += ["### Where a peer wins", _losses(rows)]
    return "\n\n".join(parts) + "\n"


def markdown(rows: list[Row], chart: str) -> str:
    tables = (f"\n### {measure.title}\n\n{_measure_table(rows, measure)}\n" for measure in MEASURES)
    return summary(rows, chart) + "".join(tables)

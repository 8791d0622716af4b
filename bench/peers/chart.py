"""The chart of a run: shape nodes left and time taken, with a line of dots for each model."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter
from measurement import OURS, TOOLS, Row
from tables import SHAPE_NODES, TIME

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#555555"]
MARKERS = ["o", "s", "^", "D", "x"]


def draw_chart(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(10, 1.4 + 0.26 * len(rows)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, measure in ((left, SHAPE_NODES), (right, TIME)):
        for tool, colour, marker in zip(TOOLS, COLOURS, MARKERS, strict=True):
            lines = [line for line, row in enumerate(rows) if not row.results[tool].fault]
            values = [measure.value(rows[line].results[tool]) for line in lines]
            size, layer = (46, 3) if tool == OURS else (22, 2)
            axes.scatter(values, lines, size, colour, marker=marker, label=tool, zorder=layer, clip_on=False)
        axes.set_title(f"{measure.title} (less is better)", fontsize=11)
        axes.grid(color="#e8e8e8")
        axes.set_axisbelow(True)
        axes.spines[["top", "right", "left"]].set_visible(False)
    left.set_xscale("symlog", linthresh=1, linscale=0.4)
    left.set_xlim(left=-0.3)
    right.set_xscale("log")
    for axes in (left, right):
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axes.tick_params(which="both", length=0)
    left.set_yticks(range(len(rows)), [row.name for row in rows], parse_math=False)
    left.set_ylim(len(rows) - 0.5, -0.5)
    figure.legend(
        *left.get_legend_handles_labels(), loc="outside upper center", ncols=len(TOOLS), frameon=False
    )
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None})

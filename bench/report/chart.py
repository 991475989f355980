"""Draws every ratio as a dot, with a row for each target."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.report.results import Results
from bench.report.tables import peer_of
from bench.report.targets import TARGETS

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7"]
ROW_HEIGHT = 0.8


def draw(results: Results, path: Path) -> None:
    labels = [f"{target.title} ({peer_of(results, target) or 'not measured'})" for target in TARGETS]
    labels.append("Cells without a target")
    figure = Figure(figsize=(10, 1.2 + 0.32 * len(labels)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="The peer's time over Lanewise's: right of 1, Lanewise is faster")

    lane = ROW_HEIGHT / len(results.timings)
    for index, build in enumerate(results.timings):
        ratios = results.ratios(build)
        rows = [target.select(ratios) for target in TARGETS]
        rows.append({cell: ratio for cell, ratio in ratios.items() if not any(cell in row for row in rows)})
        shift = (index + 0.5) * lane - ROW_HEIGHT / 2
        xs = [ratio for row in rows for ratio in row.values()]
        ys = [y + shift for y, row in enumerate(rows) for _ in row]
        axes.plot(xs, ys, "o", color=COLOURS[index % len(COLOURS)], markersize=3, markeredgewidth=0, label=str(build))
        floors = [target.floor_for(build.isa) for target in TARGETS]
        ticks = [(floor.worst or floor.mean, y + shift) for y, floor in enumerate(floors)]
        label = "target" if index == len(results.timings) - 1 else None
        axes.plot(*zip(*ticks, strict=True), "k|", markersize=5, label=label)

    for y in range(0, len(labels), 2):
        axes.axhspan(y - 0.5, y + 0.5, color="#f2f2f2", linewidth=0, zorder=0)
    axes.axvline(1, color="grey", linewidth=0.8, zorder=1)
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.xaxis.set_major_locator(matplotlib.ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    figure.legend(loc="outside upper center", ncols=5, frameon=False, markerscale=2)
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lanewise"}):
        figure.savefig(path, metadata={"Date": None})

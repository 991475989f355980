"""Draws the README's chart: whole models, then attention, then fused chains, then single operators.

Its figures are those of the pages in docs/, so `python3 -m bench.report.chart` redraws it after any of them changes.
"""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.page import PAGE, first_table_under
from bench.report.groups import GROUPS

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#56b4e9", "#cc79a7", "#009e73", "#e69f00"]
CHAINS = [title for title in GROUPS if title.startswith("Fused") and "torch" not in title]
OPERATORS = [title for title in GROUPS if title.startswith(("F32 ", "F16 ", "Softmax", "Quantize", "Transposes"))]


def models(page: Path) -> dict[str, float]:
    return {row["Model"].replace("`", ""): float(row["Speedup"]) for row in first_table_under(page, "## Speed")}


def draw(docs: Path) -> None:
    summary = first_table_under(docs / PAGE.name, "<!-- generated: summary -->")
    column = list(summary[0])[1]  # The means of the first build.
    build = column.partition(" ")[2]

    def means(titles: list[str]) -> dict[str, float]:
        return {row["Cells"]: float(row[column]) for row in summary if row["Cells"] in titles}

    panels = {
        "Whole models in ExecuTorch, against its own kernels": models(docs / "executorch.md"),
        "Whole models in ONNX Runtime, against its own kernels": models(docs / "onnxruntime.md"),
        "Attention, against the faster of PyTorch and ONNX Runtime": models(docs / "attention.md"),
        f"Fused chains {build}": means(CHAINS),
        f"Single operators {build}": means(OPERATORS),
    }
    heights = [len(bars) for bars in panels.values()]
    figure = Figure(figsize=(9, 2 + 0.21 * sum(heights)), layout="constrained")
    rows = figure.subplots(len(panels), sharex=True, height_ratios=heights)
    for axes, (title, bars), colour in zip(rows, panels.items(), COLOURS, strict=True):
        drawn = axes.barh(list(bars), [value - 1 for value in bars.values()], left=1, height=0.7, color=colour)
        axes.bar_label(drawn, [f"{value:.2f}" for value in bars.values()], padding=3, fontsize=8)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.axvline(1, color="grey", linewidth=0.8)
        axes.set_ylim(len(bars) - 0.5, -0.5)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    values = [value for bars in panels.values() for value in bars.values()]
    rows[-1].set(xlabel="How many times as fast, on one thread", xlim=(min(values) - 0.4, max(values) + 0.4))
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lanewise"}):
        figure.savefig(docs / "performance.svg", metadata={"Date": None})


if __name__ == "__main__":
    draw(PAGE.parent)

"""The report's text."""

from collections.abc import Callable, Iterable
from statistics import geometric_mean, median

from bench.page import table
from bench.report.groups import GROUPS, below_floor, select
from bench.report.results import Build, Results


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def ratio(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 10 else f"{value:.2f}"


def against_xnnpack(results: Results, build: Build) -> dict[str, float]:
    timings = results.timings[build]
    return {cell: ratio for cell, ratio in results.ratios(build).items() if timings[cell].peer_name == "XNNPACK"}


def summary(results: Results) -> str:
    statistics: dict[str, Callable[[Iterable[float]], float]] = {"Mean": geometric_mean, "Worst": min}
    rows = []
    for title, pattern in GROUPS.items():
        groups = [select(pattern, results.ratios(build)).values() for build in results.timings]
        if any(groups):
            rows.append([title, *(ratio(of(g)) if g else "" for g in groups for of in statistics.values())])
    return table(["Cells", *(f"{name} ({build})" for build in results.timings for name in statistics)], rows)


def totals(results: Results) -> str:
    everything = [against_xnnpack(results, build) for build in results.timings]
    rows = [
        ["Their number", *(str(len(ratios)) for ratios in everything)],
        ["Their median", *(ratio(median(ratios.values())) if ratios else "" for ratios in everything)],
        ["Those below 0.95", *(str(sum(r < 0.95 for r in ratios.values())) for ratios in everything)],
        ["Those below their floor", *(str(len(below_floor(ratios))) for ratios in everything)],
    ]
    return table(["All cells against XNNPACK", *map(str, results.timings)], rows)


def cells(results: Results) -> str:
    """A table for each family."""
    builds = list(results.timings)
    families: dict[str, list[list[str]]] = {}
    for cell in results.cells():
        timings = [results.timings[build].get(cell) for build in builds]
        first = next(timing for timing in timings if timing)
        row = [cell, number(first.lanewise), number(first.memcpy), first.peer_name]
        families.setdefault(cell.partition("/")[0], []).append(
            [*row, *(ratio(t.ratio if t else None) for t in timings)]
        )
    header = ["Cell", "Lanewise, ns", "memcpy, ns", "Against", *map(str, builds)]
    return "\n\n".join(f"## {family}\n\n{table(header, rows)}" for family, rows in families.items())


def fusion(results: Results) -> str:
    """Each F32 chain against each peer, in the first build."""
    build = next(iter(results.timings))
    ratios = results.ratios(build)
    peers = {"fused": "Separate", "subgraph": "XNNPACK", "compiled": "torch.compile"}
    sizes = {"l2": "in L2", "large": "beyond"}
    chains = [cell.rpartition("/")[2] for cell in results.cells() if cell.startswith("fused/f32/large/")]
    rows = [[chain, *(ratio(ratios.get(f"{p}/f32/{s}/{chain}")) for p in peers for s in sizes)] for chain in chains]
    return table([f"Chain ({build})", *(f"{peer}, {size}" for peer in peers.values() for size in sizes.values())], rows)


def setup(results: Results) -> str:
    return "\n".join(f"- {key}: {value}" for key, value in results.setup.items())

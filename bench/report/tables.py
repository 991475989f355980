"""The report's text."""

from statistics import geometric_mean, median

from bench.page import table
from bench.report.results import Build, Results, Timing
from bench.report.targets import TARGETS, Target


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def peer_of(results: Results, target: Target) -> str:
    names = (results.timings[b][cell].peer_name for b in results.timings for cell in target.select(results.ratios(b)))
    return next(names, "")


def outcome(results: Results, target: Target, build: Build) -> str:
    ratios = list(target.select(results.ratios(build)).values())
    if not ratios:
        return "not measured"
    figures = number(min(ratios))
    if len(ratios) > 1:
        figures = f"{number(geometric_mean(ratios))} / {figures}"
    if len(ratios) > 2:
        figures += f" (median {number(median(ratios))})"
    return f"{figures} met" if target.floor_for(build.isa).met_by(ratios) else f"**{figures} missed**"


def targets(results: Results) -> str:
    builds = list(results.timings)
    rows = []
    for target in TARGETS:
        floors = "; ".join(dict.fromkeys(str(target.floor_for(build.isa)) for build in builds))
        rows.append([target.title, peer_of(results, target), floors, *(outcome(results, target, b) for b in builds)])
    return table(["Cells", "Against", "Target", *map(str, builds)], rows)


def entry(timing: Timing | None) -> str:
    if timing is None:
        return ""
    if timing.peer is None or timing.ratio is None:
        return number(timing.lanewise)
    ratio = f"**{number(timing.ratio)}**" if timing.ratio < 1 else number(timing.ratio)
    return f"{number(timing.lanewise)}, {number(timing.peer)}: {ratio}"


def cells(results: Results) -> str:
    """A cell's race against the baseline is the last column of its row."""
    rows = []
    of_builds = results.timings.values()
    for cell in results.cells():
        if cell.startswith("baseline/"):
            continue
        timings = [of_build.get(cell) for of_build in of_builds]
        present = [timing for timing in timings if timing]
        memcpy = number(min(timing.memcpy for timing in present))
        races = (of_build.get(f"baseline/{cell}") for of_build in of_builds)
        baseline = ", ".join(number(race.ratio) for race in races if race and race.ratio)
        rows.append([cell, max(timing.peer_name for timing in present), *map(entry, timings), memcpy, baseline])
    return table(["Cell", "Against", *map(str, results.timings), "memcpy", "Baseline"], rows)


def fusion(results: Results) -> str:
    """Each F32 chain against each peer, in the first build."""
    build = next(iter(results.timings))
    ratios = results.ratios(build)
    peers = {
        "fused": "Separate",
        "fused_shortest": "Separate, both shortest",
        "subgraph": "XNNPACK",
        "compiled": "torch.compile",
    }

    def by_size(family: str, chain: str) -> str:
        names = (f"{family}/f32/{size}/{chain}" for size in ("row", "l2", "large"))
        return ", ".join(number(ratios[name]) for name in names if name in ratios)

    chains = [cell.rpartition("/")[2] for cell in ratios if cell.startswith("fused/f32/large/")]
    rows = [[chain, *(by_size(family, chain) for family in peers)] for chain in chains]
    return table([f"Chain ({build})", *peers.values()], rows)


def setup(results: Results) -> str:
    return "\n".join(f"- {key}: {value}" for key, value in results.setup.items())


def misses(results: Results) -> list[str]:
    """For whoever tunes: each missed target, with the cells that are to blame."""
    lines = []
    for target in TARGETS:
        for build in results.timings:
            ratios = target.select(results.ratios(build))
            floor = target.floor_for(build.isa)
            if ratios and not floor.met_by(list(ratios.values())):
                limit = floor.mean or floor.worst or 0
                behind = ", ".join(f"{cell} {number(ratio)}" for cell, ratio in ratios.items() if ratio < limit)
                title = f"{target.title} against {peer_of(results, target)}"
                lines.append(f"missed: {title} ({floor}) on {build}: {behind}")
    return lines

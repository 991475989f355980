"""Reads a folder of results: setup.txt, and a folder of Google Benchmark's JSON files for each compiler."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Build:
    isa: str
    compiler: str

    def __str__(self) -> str:
        return f"{self.isa}, {self.compiler}"


@dataclass(frozen=True)
class Timing:
    """Nanoseconds per element."""

    lanewise: float
    memcpy: float
    peer: float | None
    peer_name: str

    @property
    def ratio(self) -> float | None:
        return None if self.peer is None else self.peer / self.lanewise


@dataclass(frozen=True)
class Results:
    setup: dict[str, str]
    timings: dict[Build, dict[str, Timing]]

    def cells(self) -> list[str]:
        """By family, with the numbers in their names in order."""
        names = {cell for timings in self.timings.values() for cell in timings if not cell.startswith("baseline/")}
        return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))

    def ratios(self, build: Build) -> dict[str, float]:
        return {cell: timing.ratio for cell, timing in self.timings[build].items() if timing.ratio is not None}


def median(repetitions: list[Timing]) -> Timing:
    """A whole repetition, so that its times were still taken in turn. Of two, the worse."""
    return sorted(repetitions, key=lambda timing: timing.ratio or -timing.lanewise)[(len(repetitions) - 1) // 2]


def load(folder: Path) -> Results:
    lines = (folder / "setup.txt").read_text(encoding="utf-8").splitlines()
    setup = {key: value for key, _, value in (line.partition(": ") for line in lines)}
    runs: dict[Build, dict[str, list[Timing]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*/*.json")):
        document = json.loads(path.read_text(encoding="utf-8"))
        setup |= document.get("setup", {})
        for run in document["benchmarks"]:
            if run.get("error_occurred"):
                raise ValueError(f"{path}: {run['name']} failed: {run['error_message']}")
            if run["run_type"] == "iteration" and "lanewise" in run:  # A cell that the baseline cannot run has no time.
                isa, cell = run["name"].partition("/iterations:")[0].split("/", 1)
                timing = Timing(run["lanewise"], run["memcpy"], run.get("peer"), run.get("label", ""))
                runs[Build(isa, path.parent.name)][cell].append(timing)
    if not runs:
        raise ValueError(f"{folder} holds no results")
    builds = sorted(runs, reverse=True)
    return Results(setup, {build: {cell: median(r) for cell, r in runs[build].items()} for build in builds})

"""The one table that bench/on-device prints."""

import re
from statistics import geometric_mean

from bench.page import table
from bench.report.groups import GROUPS, select
from bench.report.results import Results
from bench.report.tables import number, ratio

# How each host's racer begins its report of a call. ONNX Runtime's has only one, and gives it no title.
CALL = re.compile(r"(?:== (.*)\n)?Speedup: ([\d.]+).*\nA run takes (\S+) ms on stock, and (\S+) ms with Lanewise")


def device_table(results: Results, model_report: str) -> str:
    ((build, timings),) = results.timings.items()
    rows = []
    for title, speedup, _, ours in CALL.findall(model_report):
        what = ": ".join(filter(None, [results.setup["Model"].replace("|", r"\|"), title]))
        rows.append([what, f"{number(float(ours))} ms", "stock", speedup])
    for title, pattern in GROUPS.items():
        if group := select(pattern, results.ratios(build)).values():
            rows.append([f"{title} (the mean of {len(group)})", "", "", ratio(geometric_mean(group))])
    for cell in results.cells():
        timing = timings[cell]
        rows.append([cell, f"{number(timing.lanewise)} ns an element", timing.peer_name, ratio(timing.ratio)])
    return table([f"{results.setup['Device']}, {build.isa}", "Lanewise", "Against", "Ratio"], rows)

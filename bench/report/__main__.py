"""Turns the results of bench/run into the tables and the chart in docs/, and lists missed targets."""

import argparse
from pathlib import Path

from bench.page import PAGE, replace_sections
from bench.report import chart, results, tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report", description=__doc__)
    parser.add_argument("results", type=Path, help="the folder that bench/run fills")
    parser.add_argument("--page", type=Path, default=PAGE, help="the chart and the other pages are beside it")
    arguments = parser.parse_args()
    try:
        measured = results.load(arguments.results)
        replace_sections(arguments.page, {"setup": tables.setup(measured), "targets": tables.targets(measured)})
        replace_sections(arguments.page.with_name("cells.md"), {"cells": tables.cells(measured)})
        replace_sections(arguments.page.with_name("fusion.md"), {"fusion": tables.fusion(measured)})
        chart.draw(measured, arguments.page.with_suffix(".svg"))
    except (OSError, ValueError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
    print("\n".join(tables.misses(measured)) or "No measured target was missed.")


if __name__ == "__main__":
    main()

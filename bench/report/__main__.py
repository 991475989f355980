"""Turns the results of bench/run into the tables and the chart of docs/performance.md, and lists missed targets."""

import argparse
from pathlib import Path

from bench.page import PAGE, replace_sections
from bench.report import chart, results, tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report", description=__doc__)
    parser.add_argument("results", type=Path, help="the folder that bench/run fills")
    parser.add_argument("--page", type=Path, default=PAGE, help="the chart goes beside it")
    arguments = parser.parse_args()
    try:
        measured = results.load(arguments.results)
        sections = {"setup": tables.setup, "targets": tables.targets, "cells": tables.cells}
        replace_sections(arguments.page, {name: write(measured) for name, write in sections.items()})
        chart.draw(measured, arguments.page.with_suffix(".svg"))
    except (OSError, ValueError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
    print("\n".join(tables.misses(measured)) or "No measured target was missed.")


if __name__ == "__main__":
    main()

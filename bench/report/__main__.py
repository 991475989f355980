"""Turns the results of bench/run into the tables and the chart in docs/, and lists missed targets."""

import argparse
from pathlib import Path

from bench.page import PAGE, replace_sections
from bench.report import device, results, tables, targets


def write_pages(measured: results.Results) -> None:
    from bench.report import chart  # Printing needs no matplotlib.

    sections = {"setup": tables.setup(measured), "summary": tables.summary(measured), "totals": tables.totals(measured)}
    replace_sections(PAGE, sections)
    replace_sections(PAGE.with_name("cells.md"), {"cells": tables.cells(measured)})
    replace_sections(PAGE.with_name("fusion.md"), {"fusion": tables.fusion(measured)})
    chart.draw(PAGE.parent)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report", description=__doc__)
    parser.add_argument("results", type=Path, help="the folder that bench/run fills")
    parser.add_argument("--print", action="store_true", help="print one device's table, and leave docs/ alone")
    arguments = parser.parse_args()
    try:
        measured = results.load(arguments.results)
        if arguments.print:
            model_report = arguments.results / "model.txt"
            print(device.device_table(measured, model_report.read_text("utf-8") if model_report.exists() else ""))
            return
        write_pages(measured)
    except (OSError, ValueError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
    print("\n".join(targets.misses(measured)) or "No measured target was missed.")


if __name__ == "__main__":
    main()

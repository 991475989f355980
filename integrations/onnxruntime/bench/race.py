#!/usr/bin/env python3
"""Fetches or exports the models, and prints how many times as fast they run with the plug-in as without."""

import argparse
import statistics
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import onnxruntime_ep_lanewise as lanewise
from models import CASES, Case, obtain
from onnxruntime_ep_lanewise._feeds import complete_feeds
from onnxruntime_ep_lanewise._race import milliseconds, speedup, summary
from onnxruntime_ep_lanewise._sessions import load, race, session_options, time_shares


def share_of_products(shares: dict[str, float]) -> float:
    return sum(share for op, share in shares.items() if any(word in op for word in ("MatMul", "Gemm", "Conv")))


def measure(case: Case, arguments: argparse.Namespace) -> list[str]:
    model = obtain(case.model, arguments.models)

    def start(with_plugin: bool) -> Any:
        return load(model, session_options(case.threads, with_plugin and not arguments.noise))

    session = start(False)
    feeds = complete_feeds(session.get_inputs(), case.feeds(), case.sizes)
    stock = session.run(None, feeds)[0]
    del session
    ours = start(True).run(None, feeds)[0]
    difference = np.linalg.norm(ours - stock) / np.linalg.norm(stock) if ours.shape == stock.shape else np.nan

    races = [race(start, feeds, number, arguments.seconds / arguments.races) for number in range(arguments.races)]

    # With the plug-in, the products that remain are those with weights.
    products = share_of_products(time_shares(model, session_options(case.threads, True), feeds))
    ceiling = statistics.median(map(speedup, races)) / products
    return [f"{milliseconds(races, with_lanewise=False):.1f}", summary(races), f"{ceiling:.2f}", f"{difference:.0e}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"by default, all of: {', '.join(CASES)}")
    parser.add_argument("--models", type=Path, default=Path("build/models"), help="the folder that keeps the models")
    parser.add_argument("--seconds", type=float, default=10, help="how long each case is timed")
    parser.add_argument("--races", type=int, default=4, help="how many pairs of sessions share that time")
    parser.add_argument("--noise", action="store_true", help="race stock against itself")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in CASES]:
        parser.error(f"there is no case {unknown[0]}; see --help")

    ort.register_execution_provider_library("lanewise", lanewise.get_library_path())
    print("| Case | Stock, ms | Speedup | Ceiling | Difference |\n|---|--:|--:|--:|--:|")
    for name in arguments.names or CASES:
        print(f"| {name} | {' | '.join(measure(CASES[name], arguments))} |", flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Fetches or exports the models, and prints how many times as fast they run with the plug-in as without."""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import onnxruntime_ep_lanewise as lanewise
from models import CONTROLS, HEADLINE, Case, Feeds, obtain


def load(model: Path, threads: int, with_plugin: bool, profile: Path | None = None) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Without this, stock's causal softmax is several times slower, and so too easy to beat.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    # The idle session's threads would otherwise go on spinning during the other's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if profile:
        options.enable_profiling = True
        options.profile_file_prefix = str(profile)
    if with_plugin:
        options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == lanewise.get_ep_name()], {})
    return ort.InferenceSession(model, options)


def race(run: Callable[[bool], object], seconds: float, least_rounds: int) -> tuple[list[float], list[float]]:
    """The times of run(False) and of run(True), which take turns to go first."""
    times: dict[bool, list[float]] = {False: [], True: []}
    deadline = time.perf_counter() + seconds
    while len(times[False]) < least_rounds or time.perf_counter() < deadline:
        first = len(times[False]) % 2 == 1
        for side in (first, not first):
            start = time.perf_counter()
            result = run(side)
            times[side].append(time.perf_counter() - start)
            del result  # Freeing a session is no part of loading it.
    return times[False], times[True]


def ceiling(model: Path, case: Case, feeds: Feeds) -> float:
    """The speed if only matrix products and convolutions took time, by stock's profile: each node's best of 3 runs."""
    with tempfile.TemporaryDirectory() as folder:
        session = load(model, case.threads, False, Path(folder, "profile"))
        for _ in range(3):
            session.run(None, feeds)
        events = json.loads(Path(session.end_profiling()).read_text())
    durations: dict[tuple[str, str], list[float]] = {}
    for event in events:
        if event["name"].endswith("_kernel_time"):
            durations.setdefault((event["args"]["op_name"], event["name"]), []).append(event["dur"])
    products = [runs for (op, _), runs in durations.items() if any(word in op for word in ("MatMul", "Gemm", "Conv"))]
    return sum(map(min, durations.values())) / sum(map(min, products))


def measure(name: str, case: Case, arguments: argparse.Namespace) -> float:
    model, feeds = obtain(case.model, arguments.models), case.feeds()

    def load_side(side: bool) -> Any:
        return load(model, case.threads, side and not arguments.noise)

    # Page faults make single loads vary by a third, so the best are compared.
    stock_load, our_load = map(min, race(load_side, arguments.seconds / 4, least_rounds=2))

    # The runtime plans its memory during the first run, and first uses that plan in the second.
    sessions = {side: load_side(side) for side in (False, True)}
    for _ in range(2):
        stock, ours = (session.run(None, feeds)[0] for session in sessions.values())
    difference = np.linalg.norm(ours - stock) / np.linalg.norm(stock) if ours.shape == stock.shape else np.nan
    stock_times, our_times = race(lambda side: sessions[side].run(None, feeds), arguments.seconds, least_rounds=5)
    speed = statistics.median(a / b for a, b in zip(stock_times, our_times, strict=True))

    most = f"{ceiling(model, case, feeds):.2f}" if name in HEADLINE else ""
    milliseconds = statistics.median(stock_times) * 1e3
    print(f"| {name} | {milliseconds:.1f} | {speed:.2f} | {most} | {our_load / stock_load:.2f} | {difference:.0e} |")
    return speed


def main() -> None:
    cases = HEADLINE | CONTROLS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"by default, all of: {', '.join(cases)}")
    parser.add_argument("--models", type=Path, default=Path("build/models"), help="the folder that keeps the models")
    parser.add_argument("--seconds", type=float, default=10, help="how long each case is timed")
    parser.add_argument("--noise", action="store_true", help="race stock against itself")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in cases]:
        parser.error(f"there is no case {unknown[0]}; see --help")
    names = arguments.names or list(cases)

    for name in names:
        obtain(cases[name].model, arguments.models)
    ort.register_execution_provider_library("lanewise", lanewise.get_library_path())
    print("| Case | Stock, ms | Speed | Ceiling | Time to load | Difference |\n|---|--:|--:|--:|--:|--:|")
    speeds = {name: measure(name, cases[name], arguments) for name in names}
    if HEADLINE.keys() <= speeds.keys():
        print(f"\nGeometric mean of the first seven: {statistics.geometric_mean(speeds[n] for n in HEADLINE):.2f}")


if __name__ == "__main__":
    main()

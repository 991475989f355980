"""Races a model on stock ONNX Runtime against the same model with Lanewise."""

import argparse
import math
import statistics
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from . import get_library_path
from ._decisions import Decisions, listening
from ._feeds import InputError, complete_feeds, read_feeds
from ._racing import Rounds, load, race, session_options, speedup, summary, time_shares

RACES = 4


def dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not size.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=SIZE")
    return name, int(size)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--inputs", type=Path, metavar="FILE.npz", help="inputs by name; the others are made up")
    parser.add_argument(
        "--dim", type=dimension, action="append", default=[], metavar="NAME=SIZE", help="the size of a free dimension"
    )
    parser.add_argument("--threads", type=int, default=1, help="of each session (default: 1)")
    parser.add_argument("--seconds", type=float, default=10, help="how long to race (default: 10)")
    arguments = parser.parse_args()
    if not 1 <= arguments.threads <= 1024 or not 0 <= arguments.seconds < math.inf:
        parser.error("--threads must be from 1 to 1024, and --seconds finite and not negative")
    return arguments


def printable(text: str) -> str:
    """Names come from the model, and must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def progress(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def difference(ours: Any, stock: Any) -> str:
    if not isinstance(stock, np.ndarray) or stock.dtype.kind not in "fiub":
        return "not compared, as it is no tensor of numbers"
    if ours.shape != stock.shape:
        return f"its shape is {ours.shape}, and stock's is {stock.shape}"
    ours, stock = ours.astype(np.float64), stock.astype(np.float64)
    differs = (ours != stock) & ~(np.isnan(ours) & np.isnan(stock))
    largest = np.abs(ours[differs] - stock[differs]).max(initial=0)
    return f"{largest:.1e}, in values up to {np.abs(stock[np.isfinite(stock)]).max(initial=0):.3g}"


def section(title: str, lines: list[str]) -> str:
    return "\n".join([f"\n{title}", *(f"  {printable(line)}" for line in lines or ["nothing"])])


def counted(lines: Counter[str]) -> list[str]:
    return [f"{count:4} x {line}" for line, count in lines.most_common()]


def report(races: list[Rounds], differences: dict[str, str], decisions: Decisions, shares: dict[str, float]) -> str:
    stock, ours = (statistics.median(times[side] for rounds in races for times in rounds) * 1e3 for side in (0, 1))
    sections = [
        f"Speedup: {summary(races)}, as the median and the range of {len(races)} races",
        f"A run takes {stock:.4g} ms on stock, and {ours:.4g} ms with Lanewise.",
        section("Largest difference in each output", [f"{name}: {text}" for name, text in differences.items()]),
        section("Claimed", counted(decisions.claimed)),
        section("Left to the runtime, besides what Lanewise has no operator for", counted(decisions.left)),
    ]
    if decisions.handed_back:
        sections.append(section("Handed back to the CPU provider in the run", counted(decisions.handed_back)))
    lines = [f"{share:6.1%} {op}" for op, share in shares.items() if share >= 0.005]
    return "\n".join([*sections, section("Where the time goes with Lanewise", lines)])


def compare(arguments: argparse.Namespace) -> str:
    given = read_feeds(arguments.inputs) if arguments.inputs else {}
    ort.register_execution_provider_library("lanewise", get_library_path())
    progress("Loading the model on stock")
    stock = load(arguments.model, session_options(arguments.threads, with_plugin=False))
    feeds = complete_feeds(stock.get_inputs(), given, dict(arguments.dim))
    try:
        expected = stock.run(None, feeds)
    except Exception as error:
        advice = "Check each --dim, or give real inputs with --inputs FILE.npz."
        raise InputError(f"stock cannot run these inputs: {str(error).strip()}\n{advice}") from None

    progress("Loading the model with Lanewise")
    options = session_options(arguments.threads, with_plugin=True)
    options.log_severity_level = 1
    with listening() as decisions:
        ours = load(arguments.model, options)
        actual = ours.run(None, feeds)
    names = [output.name for output in stock.get_outputs()]
    differences = {name: difference(*pair) for name, *pair in zip(names, actual, expected, strict=True)}

    del stock, ours, actual, expected

    def start(with_plugin: bool) -> Any:
        return load(arguments.model, session_options(arguments.threads, with_plugin))

    races = []
    for number in range(RACES):
        progress(f"Race {number + 1} of {RACES}", end=": ")
        races.append(race(start, feeds, number, arguments.seconds / RACES))
        progress(f"{speedup(races[-1]):.2f} in {len(races[-1])} rounds")

    progress("Profiling")
    shares = time_shares(arguments.model, session_options(arguments.threads, with_plugin=True), feeds)
    return report(races, differences, decisions, shares)


def main() -> None:
    arguments = parse_arguments()
    try:
        print(compare(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # The runtime's errors have no base of their own.
        sys.exit(f"error: {printable(str(error).strip())}")


if __name__ == "__main__":
    main()

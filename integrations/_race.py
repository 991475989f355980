"""What the commands of both Python packages share: their options, the race, and the form of the report.

Each package has a link to this file.
"""

import argparse
import math
import statistics
import sys
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

RACES = 4

Rounds = list[tuple[float, float]]  # The seconds of stock and of Lanewise in each.


class InputError(Exception):
    """Its message says what the user should give."""


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds the options that both commands have to those of the parser."""
    parser.add_argument("--threads", type=int, default=1, help="on each side (default: 1)")
    parser.add_argument("--seconds", type=float, default=10, help="how long to race (default: 10)")
    arguments = parser.parse_args()
    if not 1 <= arguments.threads <= 1024 or not 0 <= arguments.seconds < math.inf:
        parser.error("--threads must be from 1 to 1024, and --seconds finite and not negative")
    return arguments


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is not a file of numpy.savez")
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the inputs in {path}: {error}") from None


def take_turns(run: Callable[[bool], object], seconds: float) -> Rounds:
    """Times run(False), which is stock, and run(True) for at least three rounds. They take turns at going first."""
    rounds: Rounds = []
    deadline = time.perf_counter() + seconds
    while len(rounds) < 3 or time.perf_counter() < deadline:
        times = {}
        for side in (len(rounds) % 2 == 1, len(rounds) % 2 == 0):
            began = time.perf_counter()
            run(side)
            times[side] = time.perf_counter() - began
        rounds.append((times[False], times[True]))
    return rounds


def run_races(race: Callable[[int], Rounds]) -> list[Rounds]:
    races = []
    for number in range(RACES):
        progress(f"Race {number + 1} of {RACES}", end=": ")
        races.append(race(number))
        progress(f"{speedup(races[-1]):.2f} in {len(races[-1])} rounds")
    return races


def speedup(rounds: Rounds) -> float:
    return statistics.median(stock / ours for stock, ours in rounds)


def summary(races: list[Rounds]) -> str:
    speedups = [speedup(rounds) for rounds in races]
    return f"{statistics.median(speedups):.2f} ({min(speedups):.2f} to {max(speedups):.2f})"


def milliseconds(races: list[Rounds], with_lanewise: bool) -> float:
    return statistics.median(times[with_lanewise] for rounds in races for times in rounds) * 1e3


def difference(ours: Any, stock: Any) -> str:
    if not isinstance(stock, np.ndarray) or stock.dtype.kind not in "fiub":
        return "not compared, as it is no tensor of numbers"
    if ours.shape != stock.shape:
        return f"its shape is {ours.shape}, and stock's is {stock.shape}"
    ours, stock = ours.astype(np.float64), stock.astype(np.float64)
    differs = (ours != stock) & ~(np.isnan(ours) & np.isnan(stock))
    largest = np.abs(ours[differs] - stock[differs]).max(initial=0)
    text = f"{largest:.1e}, in values up to {np.abs(stock[np.isfinite(stock)]).max(initial=0):.3g}"
    not_finite = np.count_nonzero(~np.isfinite(stock))
    return f"{text}; {not_finite} of stock's {stock.size} are not finite" if not_finite else text


def report(
    races: list[Rounds], differences: dict[str, str], decisions: dict[str, Counter[str]], shares: dict[str, float]
) -> str:
    """`decisions` has a title for each list of what was claimed or left, and `shares` the largest share first."""
    stock, ours = milliseconds(races, False), milliseconds(races, True)
    sections = {
        "Largest difference in each output": [f"{name}: {text}" for name, text in differences.items()],
        **{title: [f"{n:4} x {line}" for line, n in lines.most_common()] for title, lines in decisions.items()},
        "Where the time goes with Lanewise": [f"{share:6.1%} {op}" for op, share in shares.items() if share >= 0.005],
    }
    text = [
        f"Speedup: {summary(races)}, as the median and the range of {len(races)} races",
        f"A run takes {stock:.4g} ms on stock, and {ours:.4g} ms with Lanewise.",
    ]
    for title, lines in sections.items():
        text += ["", title, *(f"  {printable(line)}" for line in lines or ["nothing"])]
    return "\n".join(text)


def printable(text: str) -> str:
    """Names come from the model, and must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def progress(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def print_or_exit(compare: Callable[[], str]) -> None:
    try:
        print(compare())
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # Neither runtime's errors have a base of their own.
        sys.exit(f"error: {printable(str(error).strip())}")

"""The method of bench/race.cc, for peers that are called from Python."""

import ctypes
import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

from bench.frameworks.binding import Run

MIN_ROUNDS = 15
MIN_SECONDS = 0.03
MIN_TURN_SECONDS = 100e-6
LONG_CALL_SECONDS = 1e-3


@dataclass(frozen=True)
class Race:
    lanewise: Run
    peer: Run
    inputs: list[torch.Tensor]
    output: torch.Tensor
    # The peer's output, from what its run returns. None if it writes Lanewise's buffer.
    peer_output: Callable[[object], torch.Tensor] | None = None
    tolerance: float = 0.0


def check_outputs(race: Race) -> None:
    def overwrite_output() -> None:
        race.output.view(torch.uint8).fill_(0x6B)

    overwrite_output()
    race.lanewise()
    ours = race.output.clone()
    overwrite_output()
    returned = race.peer()
    theirs = race.peer_output(returned) if race.peer_output else race.output
    torch.testing.assert_close(ours, theirs, rtol=race.tolerance, atol=race.tolerance)


def best_seconds(runs: list[Run]) -> list[float]:
    """The best time of one call of each, taken in turn."""
    best = [math.inf] * len(runs)
    deadline = time.perf_counter() + MIN_SECONDS
    rounds = 0
    while rounds < MIN_ROUNDS or time.perf_counter() < deadline:
        for i, run in enumerate(runs):
            if best[i] < LONG_CALL_SECONDS:
                run()
            calls = max(1, math.ceil(MIN_TURN_SECONDS / best[i]))
            start = time.perf_counter()
            for _ in range(calls):
                run()
            best[i] = min(best[i], (time.perf_counter() - start) / calls)
        rounds += 1
    return best


def measure(race: Race) -> dict[str, float]:
    """Nanoseconds per element, under the names of the C++ benchmark's counters."""
    check_outputs(race)
    size = sum(tensor.nbytes for tensor in [*race.inputs, race.output]) // 2
    source, destination = torch.ones(size, dtype=torch.uint8), torch.ones(size, dtype=torch.uint8)
    copy = functools.partial(ctypes.memmove, destination.data_ptr(), source.data_ptr(), size)
    elements = max(tensor.numel() for tensor in [*race.inputs, race.output])
    seconds = best_seconds([race.lanewise, race.peer, copy])
    return {name: 1e9 * s / elements for name, s in zip(("lanewise", "peer", "memcpy"), seconds, strict=True)}

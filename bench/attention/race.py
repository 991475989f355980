"""Checks the contenders' outputs, times them in turn, and keeps each one's best time."""

import math
import time

import torch

from bench.attention import contenders
from bench.attention.cells import Cell, Tensors
from bench.attention.contenders import Contender
from bench.attention.limits import Limits
from bench.frameworks.binding import Lanewise, Run

COLUMNS = ["Cell", "µs", "Best peer", "Gain", "Gain, folded", "Of the limit", "Two threads", "F16 cache", "S8 cache"]
SHORTEST_TURN_SECONDS = 2e-3
SETTLING_SECONDS = 0.02


def best_seconds(runs: list[Run], rounds: int) -> list[float]:
    best = [math.inf] * len(runs)
    for _ in range(rounds):
        for i, run in enumerate(runs):
            calls = max(1, math.ceil(SHORTEST_TURN_SECONDS / best[i]))
            start = time.perf_counter()
            for _ in range(calls):
                run()
            best[i] = min(best[i], (time.perf_counter() - start) / calls)
    return best


def check(contender: Contender, expected: torch.Tensor) -> None:
    tolerance = {"F16": 2e-3, "S8": 5e-2}.get(contender.name, 2e-5)
    contender.layers[0]()
    actual = contender.output().reshape(expected.shape)
    torch.testing.assert_close(actual, expected, rtol=0, atol=tolerance, msg=lambda text: f"{contender.name}: {text}")


class Track:
    def __init__(self, library: Lanewise, rounds: int, is_thorough: bool) -> None:
        self._library, self._rounds, self._is_thorough = library, rounds, is_thorough
        self._limits = Limits(library.isa)
        self._pool = contenders.pool_of(2) if is_thorough else None

    def race(self, cell: Cell) -> list[str]:
        """One row of the table."""
        tensors, is_decode = Tensors(cell), cell.queries == 1
        peers = list(contenders.peers(cell, tensors))
        groups = {"ours": [contenders.lanewise(self._library, cell, tensors)], "peers": peers}
        if is_decode and cell.heads != cell.key_heads:
            groups["folded"] = contenders.folded_peers(cell, tensors)
        if is_decode and self._is_thorough:
            for name, cache_type in (("f16", torch.float16), ("s8", torch.int8)):
                groups[name] = [contenders.lanewise(self._library, cell, Tensors(cell, cache_type))]
        entrants = [contender for group in groups.values() for contender in group]
        for contender in entrants:
            check(contender, peers[0].output())

        # A prompt is limited by arithmetic, and a decode step by reading the cache.
        limits: list[Run] = list(self._limits.reads(tensors.cache))
        factor = 1 / len(tensors.cache)
        if not is_decode:
            limit, factor = self._limits.multiply_adds(cell.multiply_adds)
            limits = [limit]
        seconds = best_seconds([*(contender.run for contender in entrants), *limits], self._rounds)
        each = {id(c): time / len(c.layers) for c, time in zip(entrants, seconds, strict=False)}
        best = {name: min(each[id(contender)] for contender in group) for name, group in groups.items()}
        ours = best["ours"]
        return [
            cell.name,
            f"{ours * 1e6:,.1f}",
            min(peers, key=lambda peer: each[id(peer)]).name,
            f"{best['peers'] / ours:.2f}",
            f"{best['folded'] / ours:.2f}" if "folded" in best else "",
            f"{min(seconds[len(entrants) :]) * factor / ours:.0%}",
            f"{self._gain_of_threads(cell, tensors, groups['ours'][0]):.2f}" if self._is_thorough else "",
            *(f"{ours / best[name]:.2f}" if name in best else "" for name in ("f16", "s8")),
        ]

    def _gain_of_threads(self, cell: Cell, tensors: Tensors, alone: Contender) -> float:
        """Apart from the others, since a pool's worker spins for a while after its last task."""
        pooled = contenders.lanewise(self._library, cell, tensors, self._pool)
        check(pooled, alone.output())
        (two,) = best_seconds([pooled.run], self._rounds)
        time.sleep(SETTLING_SECONDS)
        (one,) = best_seconds([alone.run], self._rounds)
        return one / two

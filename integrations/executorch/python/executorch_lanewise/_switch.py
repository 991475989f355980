"""Switches loaded methods between the stock kernels and Lanewise's, and watches them, through race_switch.cc."""

import ctypes
import enum
import time
from collections import Counter
from collections.abc import Callable

from ._library import load_library

OWN_OPERATOR = "lanewise::attention.out"


class Mode(enum.IntEnum):
    STOCK = 0
    LANEWISE = 1
    COUNT = 2
    TIME = 3


class Tally(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("claimed", ctypes.c_uint64),
        ("too_small", ctypes.c_uint64),
        ("not_taken", ctypes.c_uint64),
        ("seconds", ctypes.c_double),
    )


class Switch:
    """A process makes one, in place of calling register(), and before it loads a method."""

    def __init__(self) -> None:
        self._library = load_library()
        self._library.lanewise_tallies.restype = ctypes.POINTER(Tally)
        count = self._library.lanewise_install_switches()
        if count == 0:
            raise RuntimeError("ExecuTorch has more kernels than the race can watch")
        self._tallies: list[Tally] = self._library.lanewise_tallies()[:count]

    def to(self, mode: Mode) -> None:
        self._library.lanewise_switch_to(mode)

    def _watch(self, mode: Mode, run: Callable[[], object]) -> dict[str, Tally]:
        for tally in self._tallies:
            tally.claimed = tally.too_small = tally.not_taken = tally.seconds = 0
        self.to(mode)
        run()
        return {tally.name.decode(): tally for tally in self._tallies}

    def decisions(self, run: Callable[[], object]) -> tuple[Counter[str], Counter[str]]:
        """The calls of one run that Lanewise claims, and those that it leaves although it has their operator."""
        claimed: Counter[str] = Counter()
        left: Counter[str] = Counter()
        for name, tally in self._watch(Mode.COUNT, run).items():
            claimed[name] = tally.claimed
            left[f"{name}: stock is as fast on these shapes"] = tally.too_small
            left[f"{name}: Lanewise does not take these types or arguments"] = tally.not_taken
        return +claimed, +left

    def time_shares(self, run: Callable[[], object]) -> dict[str, float]:
        """Each operator's share of the time of a run, the largest first."""
        began = time.perf_counter()
        tallies = self._watch(Mode.TIME, run)
        total = time.perf_counter() - began
        shares = {name: tally.seconds / total for name, tally in tallies.items()}
        shares["delegates such as XNNPACK, and the interpreter"] = 1 - sum(shares.values())
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

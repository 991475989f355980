"""What the plug-in claims, leaves and hands back, as its log tells it."""

import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Decisions:
    """Each counts how often a line of the report applies."""

    claimed: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)
    handed_back: Counter[str] = field(default_factory=Counter)

    def read(self, log: str) -> None:
        log = log.replace("lanewise.", "")
        self.claimed.update(re.findall(r"Lanewise claims (.*?) \(up to ", log))
        self.left.update(f"{op}: {why}" for op, why in re.findall(r"Lanewise leaves (\S+) \(.*\): ([^\n\x1b]*)", log))
        self.left.update(f"A graph: {why}" for why in re.findall(r"Lanewise leaves the graph .*: ([^\n\x1b]*)", log))
        self.handed_back.update(re.findall(r"Lanewise hands .* on one thread: ([^\n\x1b]*)", log))

    def by_title(self) -> dict[str, Counter[str]]:
        lists = {"Claimed": self.claimed, "Left to the runtime, besides what Lanewise has no operator for": self.left}
        return lists | ({"Handed back to the CPU provider in the run": self.handed_back} if self.handed_back else {})


@contextmanager
def listening() -> Iterator[Decisions]:
    """The runtime logs to the process's standard error, past sys.stderr. The decisions are filled in on leaving."""
    decisions = Decisions()
    sys.stderr.flush()
    with tempfile.TemporaryFile() as log:
        original = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield decisions
        finally:
            os.dup2(original, 2)
            os.close(original)
        log.seek(0)
        decisions.read(log.read().decode(errors="replace"))

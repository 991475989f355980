"""Runs one benchmark cell under qemu, and reads from its log the instructions that each contender executed."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path

Trace = list[str]  # Of instructions, in hexadecimal.

EXECUTED = re.compile(r"Trace \d+: \S+ \[\w+/(\w+)/\S+\] ?(\S*)")
LOGGED = re.compile(r"lw_|lanewise_trace_|(?!.*lanewise::(bench|test)::).*lanewise::")
TRANSLATED = re.compile(r"0x(\w+):  (\w+)")


@dataclass(frozen=True)
class Machine:
    qemu: str
    cpu: str
    triple: str
    cpuinfo: str  # What Linux says of one of its cores.

    def emulator(self, root: Path) -> list[str]:
        """qemu looks for each file under `root` first. XNNPACK would else read this machine's /proc/cpuinfo."""
        (root / "lib").symlink_to(f"/usr/{self.triple}/lib")
        (root / "proc").mkdir()
        cores = (
            f"processor\t: {index}\nCPU implementer\t: 0x41\n{self.cpuinfo}\n\n" for index in range(os.cpu_count() or 1)
        )
        (root / "proc/cpuinfo").write_text("".join(cores))
        return [self.qemu, "-cpu", self.cpu, "-L", str(root)]


@dataclass(frozen=True)
class TracedRace:
    elements: int
    peer_name: str
    lanewise: Trace
    peer: Trace


def read_traces(log: Iterable[str]) -> list[Trace]:
    """qemu lists a block's instructions when it first translates them, and only its address each time that it runs."""
    blocks: dict[int, Trace] = {}
    block: Trace | None = None
    traces: list[Trace] = []
    is_tracing = False
    for line in log:
        if line.startswith("Trace"):
            block = None
            if not is_tracing and "lanewise_trace_begin" not in line:
                continue
            executed = EXECUTED.match(line)
            if executed is None:
                raise ValueError(f"qemu's log has an unknown line: {line}")
            if executed[2] == "lanewise_trace_begin":
                traces.append([])
                is_tracing = True
            elif executed[2] == "lanewise_trace_end":
                is_tracing = False
            else:
                traces[-1] += blocks[int(executed[1], 16)]
        elif translated := TRANSLATED.match(line):
            if block is None:
                block = blocks[int(translated[1], 16)] = []
            block.append(translated[2])
    return traces


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def ranges_to_log(emulator: list[str], benchmark: Path) -> str:
    """The two libraries and the markers. Making a cell's tensors would else fill gigabytes of log."""
    loader = output_of(*emulator, "-E", "LD_SHOW_AUXV=1", "-E", "LD_TRACE_LOADED_OBJECTS=1", str(benchmark))
    entry = re.search(r"AT_ENTRY: +0x(\w+)", loader)
    peer = re.search(r"liblanewise_xnnpack.so => (\S+) \(0x(\w+)\)", loader)
    if entry is None or peer is None:
        raise ValueError(f"{benchmark} was not built with LANEWISE_XNNPACK_BUILD")
    listing = output_of("llvm-nm-19", "--demangle", "--numeric-sort", "--print-size", str(benchmark))
    symbols = [(int(at, 16), int(size, 16), name) for at, size, name in re.findall(r"(\w+) (\w+) [TtWw] (.*)", listing)]
    base = (int(entry[1], 16) & ~1) - next(at for at, _, name in symbols if name == "_start")  # Thumb sets bit 0.
    ranges = [f"0x{peer[2]}+{Path(peer[1]).stat().st_size}"]
    for is_wanted, run in groupby(symbols, lambda symbol: LOGGED.match(symbol[2]) is not None):
        (first, *_), (last, size, _) = itemgetter(0, -1)(list(run))
        if is_wanted and last + size > first:
            ranges.append(f"{base + first}+{last + size - first}")
    return ",".join(ranges)


def trace_cell(machine: Machine, benchmark: Path, cell: str) -> TracedRace:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        emulator = machine.emulator(Path(folder))
        logging = ["-d", "in_asm,exec,nochain", "-dfilter", ranges_to_log(emulator, benchmark), "-D", str(log)]
        command = [*emulator, *logging, str(benchmark), "--trace", f"--benchmark_filter=^{cell}/iterations"]
        done = subprocess.run(command, capture_output=True, text=True)
        label = re.search(r" traced (\d+) (.+)", done.stdout)
        if done.returncode != 0 or label is None:
            raise ValueError(f"{cell} did not run beside a peer: {done.stderr.strip()}")
        with log.open(encoding="ascii", errors="replace") as lines:
            lanewise, peer = read_traces(lines)
    return TracedRace(int(label[1]), label[2], lanewise, peer)

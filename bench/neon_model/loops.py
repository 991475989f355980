"""Finds a function's main loop in AArch64 code, and models it with llvm-mca."""

import json
import re
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LLVM_VERSION = 19
ITERATIONS = 300
F32_LANES = 4
# LLVM 19 has a scheduling model of each of these cores itself; most Cortex-A7x and X cores borrow another's.
CORES = ["cortex-a55", "neoverse-v2"]


def llvm(tool: str, *arguments: str, text: str | None = None) -> str:
    done = subprocess.run([f"llvm-{tool}-{LLVM_VERSION}", *arguments], input=text, capture_output=True, text=True)
    if done.returncode != 0:
        raise ValueError(done.stderr.strip())
    return done.stdout


@dataclass(frozen=True)
class Instruction:
    address: int
    mnemonic: str
    operands: str

    @property
    def branch_target(self) -> int | None:
        is_branch = re.fullmatch(r"b|b\..*|[ct]bn?z", self.mnemonic)
        return int(self.operands.split()[-1], 16) if is_branch else None

    @property
    def successors(self) -> list[int]:
        """None after a call, which only a slow path makes."""
        following = [] if self.mnemonic in ("b", "br", "ret", "bl", "blr") else [self.address + 4]
        return following if self.branch_target is None else [*following, self.branch_target]

    @property
    def touches_stack(self) -> bool:
        return bool(re.search(r"\[sp\b", self.operands))

    @property
    def is_vector(self) -> bool:
        return bool(re.search(r"\b[vq]\d+\b", self.operands))

    @property
    def vectors_stored(self) -> int:
        """Whole vectors written to the output. Streaming stores do not count: their loop is not the usual one."""
        if self.mnemonic not in ("str", "stur", "stp", "st1") or self.touches_stack:
            return 0
        return len(re.findall(r"\bq\d+\b|\bv\d+\.(?:16b|8h|4s|2d)", self.operands))

    def assembly(self) -> str:
        needs_label = self.branch_target is not None or self.mnemonic in ("adr", "adrp")
        return f"{self.mnemonic} {re.sub(r'0x[0-9a-f]+$', 'label', self.operands) if needs_label else self.operands}"


Function = dict[int, Instruction]


@dataclass(frozen=True)
class Loop:
    instructions: list[Instruction]
    known_elements: int | None = None  # Where not every vector that is stored is an output.

    @property
    def elements(self) -> int:
        return self.known_elements or F32_LANES * sum(instruction.vectors_stored for instruction in self.instructions)

    @property
    def spills(self) -> int:
        return sum(instruction.touches_stack for instruction in self.instructions)

    @property
    def scalar_instructions(self) -> int:
        return sum(not instruction.is_vector for instruction in self.instructions)

    def describe(self) -> str:
        return f"{self.elements}, {len(self.instructions)}, {self.scalar_instructions}, {self.spills}"

    def assembly(self) -> str:
        return "\n".join(["label:", *(instruction.assembly() for instruction in self.instructions)])

    def cycles_per_element(self, core: str) -> float:
        options = ["-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}", "-json"]
        report = json.loads(llvm("mca", *options, text=self.assembly()))
        return float(report["CodeRegions"][0]["SummaryView"]["TotalCycles"]) / ITERATIONS / self.elements


def disassemble(path: Path) -> dict[str, Function]:
    """The functions of an object, archive or assembly file, by demangled name."""
    with tempfile.TemporaryDirectory() as folder:
        binary = str(path)
        if path.suffix.lower() == ".s":
            binary = f"{folder}/assembled.o"
            llvm("mc", "-triple=aarch64", "-filetype=obj", "-o", binary, str(path))
        listing = llvm("objdump", "--disassemble", "--demangle", "--no-show-raw-insn", binary)
    if not re.search(r"file format .*(aarch64|arm64)", listing):
        raise ValueError(f"{path} is not AArch64 code")
    functions: dict[str, Function] = {}
    current: Function = {}
    for line in listing.splitlines():
        if header := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            current = functions[header[1]] = {}
        elif fields := re.match(r"\s*([0-9a-f]+):\s+(\S+)\s*([^<]*?)\s*(?:<|//|$)", line):
            current[int(fields[1], 16)] = Instruction(int(fields[1], 16), fields[2], fields[3])
    return functions


def shortest_path(function: Function, start: int, is_last: Callable[[Instruction], bool]) -> list[Instruction]:
    """The shortest way skips slow paths and outer loops. Empty if there is none."""
    paths = deque([[function[start]]])
    seen = {start}
    while paths:
        path = paths.popleft()
        if is_last(path[-1]):
            return path
        for address in path[-1].successors:
            if address in function and address not in seen:
                seen.add(address)
                paths.append([*path, function[address]])
    return []


def shortest_cycle(function: Function, start: int) -> Loop | None:
    path = shortest_path(function, start, lambda instruction: start in instruction.successors)
    if not path:
        return None
    first = min(range(len(path)), key=lambda i: path[i].address)
    return Loop(path[first:] + path[:first])


def main_loop(functions: list[Function]) -> Loop | None:
    """Of the loops that compute and store whole vectors, the widest, and of those the shortest."""
    cycles = (shortest_cycle(f, i.address) for f in functions for i in f.values() if i.vectors_stored)
    computing = [c for c in cycles if c and any(i.mnemonic.startswith("f") for i in c.instructions)]
    return min(computing, key=lambda loop: (-loop.elements, len(loop.instructions)), default=None)


def find_loop(functions: dict[str, Function], pattern: str) -> Loop:
    loop = main_loop([function for name, function in functions.items() if re.search(pattern, name)])
    if loop is None:
        raise ValueError(f"no function that matches {pattern} has a vector loop")
    return loop

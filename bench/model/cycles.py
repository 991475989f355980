"""Puts a trace of AArch64 instructions through llvm-mca's model of a core."""

import random
import re
import subprocess
from dataclasses import dataclass

from bench.model.trace import Trace


@dataclass(frozen=True)
class Core:
    name: str  # LLVM's.
    title: str
    peak: int  # The F32 multiply-adds that it can start in a cycle.


# A little core and a big one. LLVM 19 has a model of each itself, where most Cortex-A7x and X cores borrow another's.
CORES = [Core("cortex-a55", "Cortex-A55", 4), Core("neoverse-v2", "Neoverse V2", 16)]

# A long trace repeats itself, but its passes differ. So one stretch from each of its equal shares stands for all of it.
STRETCHES, STRETCH = 100, 600


def llvm(tool: str, text: str, *options: str) -> str:
    command = [f"llvm-{tool}-19", "-mtriple=aarch64" if tool == "mca" else "-triple=aarch64", *options]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode != 0:
        raise ValueError(done.stderr.strip()[:1000])
    return done.stdout


def assembly_of(trace: Trace) -> str:
    encoded = "\n".join(" ".join(hex(byte) for byte in reversed(bytes.fromhex(word))) for word in trace)
    # The model would charge a call 100 cycles for the callee, which a trace already holds.
    return re.sub(r"\bbl(r?)\t", r"b\1\t", llvm("mc", encoded, "--disassemble", "-mcpu=neoverse-v2"))


def sample_of(trace: Trace) -> Trace:
    share = len(trace) // STRETCHES
    if share <= STRETCH:
        return trace
    places = random.Random(0)  # At even steps, the stretches could all meet the same pass of different rows.
    starts = (index * share + places.randrange(share - STRETCH) for index in range(STRETCHES))
    return [word for start in starts for word in trace[start : start + STRETCH]]


def cycles(trace: Trace, core: Core) -> float:
    sample = sample_of(trace)
    report = llvm(
        "mca", assembly_of(sample), f"-mcpu={core.name}", "-iterations=1", "-all-views=false", "-summary-view"
    )
    return int(report.partition("Total Cycles:")[2].split()[0]) * len(trace) / len(sample)


def share_of_multiply_adds(trace: Trace) -> float:
    sample = sample_of(trace)
    return len(re.findall(r"\bfml[as]\t", assembly_of(sample))) / len(sample)

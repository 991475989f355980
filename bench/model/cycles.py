"""Puts a trace of AArch64 instructions through llvm-mca's model of a core."""

import re
import subprocess

from bench.model.trace import Trace

# A little core and a big one. LLVM 19 has a model of each itself, where most Cortex-A7x and X cores borrow another's.
CORES = {"cortex-a55": "Cortex-A55", "neoverse-v2": "Neoverse V2"}

# A longer trace repeats itself, so this many instructions from its middle stand for all of it.
WINDOW = 40000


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


def cycles(trace: Trace, core: str) -> float:
    start = max(0, (len(trace) - WINDOW) // 2)
    window = trace[start : start + WINDOW]
    report = llvm("mca", assembly_of(window), f"-mcpu={core}", "-iterations=1", "-all-views=false", "-summary-view")
    return int(report.partition("Total Cycles:")[2].split()[0]) * len(trace) / len(window)

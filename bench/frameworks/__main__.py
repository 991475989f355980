"""Races a shared Lanewise against PyTorch, ONNX Runtime and NumPy, in one process and on one thread."""

import argparse
import ctypes
import json
import os
import re
from pathlib import Path

PEERS = {"pytorch": "PyTorch", "onnxruntime": "ONNX Runtime", "numpy": "NumPy", "compiled": "torch.compile"}


def prepare_process(isa: str | None) -> None:
    """Must come before the peers are imported, which is when they read the environment."""
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # Its workers would start up while the clock runs.
    # torch.compile's cache does not tell ISAs apart, and a loop made for narrower vectors then overruns its output.
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(Path(__file__).parents[2] / "build-bench" / f"inductor-{isa}")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They can hold NumPy to older kernels.
        os.environ.pop(name, None)
    if isa == "avx2":
        os.environ["ATEN_CPU_CAPABILITY"] = "avx2"
        os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
    # A peer that allocates its output would otherwise pay page faults on every call, as glibc gives the memory back.
    m_trim_threshold, m_mmap_threshold = -1, -3
    for parameter in (m_trim_threshold, m_mmap_threshold):
        ctypes.CDLL(None).mallopt(parameter, 32 << 20)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.frameworks", description=__doc__)
    parser.add_argument("library", type=Path, help="liblanewise.so")
    parser.add_argument("--isa", help="default: this CPU's best")
    parser.add_argument("--filter", type=re.compile, default="", help="a regular expression for the cells' names")
    parser.add_argument("--out", type=Path, help="write the results here, as Google Benchmark's JSON")
    arguments = parser.parse_args()
    prepare_process(arguments.isa)

    import numpy as np
    import onnxruntime
    import torch

    from bench.frameworks import binding, compiled_cells, onnxruntime_cells, pytorch_cells, race

    torch.set_num_threads(1)
    torch.manual_seed(1)
    try:
        lanewise = binding.Lanewise(arguments.library, arguments.isa)
    except (OSError, RuntimeError) as error:
        parser.error(str(error))
    cells = {
        f"{lanewise.isa}/{name}": (make_race, PEERS[name.split("/")[0]])
        for module in (pytorch_cells, onnxruntime_cells, compiled_cells)
        for name, make_race in module.cells(lanewise)
        if arguments.filter.search(f"{lanewise.isa}/{name}")
    }
    if not cells:
        parser.error(f"no cell matches {arguments.filter.pattern}")

    results = []
    print(f"{'ns per element':56} {'Lanewise':>9} {'peer':>9} {'ratio':>7} {'memcpy':>9}")
    for name, (make_race, peer_name) in cells.items():
        print(f"{name:56}", end=" ", flush=True)
        times = race.measure(make_race())
        ours, theirs = times["lanewise"], times["peer"]
        print(f"{ours:9.4f} {theirs:9.4f} {theirs / ours:7.2f} {times['memcpy']:9.4f}  {peer_name}")
        results.append({"name": name, "run_type": "iteration", "label": peer_name, **times})

    if arguments.out:
        setup = {
            "PyTorch": torch.__version__,
            "ONNX Runtime": onnxruntime.__version__,
            "NumPy": np.__version__,
            "A call from Python on one element": onnxruntime_cells.call_overheads(lanewise),
        }
        arguments.out.write_text(json.dumps({"setup": setup, "benchmarks": results}, indent=1))


if __name__ == "__main__":
    main()

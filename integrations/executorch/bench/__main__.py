"""Exports models by name, races each with and without Lanewise, and prints the table of docs/executorch.md.

Run it from the repository's root, with a Python that has requirements.txt: python -m integrations.executorch.bench
"""

import argparse
import importlib.util
import json
import subprocess
import sys
from pathlib import Path

from integrations.executorch.bench.models import MODELS

RUNNER = "lanewise_executorch_race_model"


def build_runner(folder: Path) -> Path:
    package = importlib.util.find_spec("executorch")
    if package is None or not package.submodule_search_locations:
        sys.exit(
            f"ExecuTorch is missing: run {sys.executable} -m pip install -r {Path(__file__).parent}/requirements.txt"
        )
    options = [
        f"-DLANEWISE_EXECUTORCH_ROOT={next(iter(package.submodule_search_locations))}",
        "-DLANEWISE_EXECUTORCH_PROGRAMS=ON",
        "-DLANEWISE_WITH_CPUINFO=OFF",
        "-DLANEWISE_WITH_PTHREADPOOL=OFF",
    ]
    subprocess.run(["cmake", "-B", folder, "-G", "Ninja", *options], check=True, stdout=sys.stderr)
    subprocess.run(["cmake", "--build", folder, "--target", RUNNER], check=True, stdout=sys.stderr)
    return folder / "integrations/executorch/bench" / RUNNER


def exported(name: str, folder: Path) -> Path:
    path = folder / f"{name}.pte"
    if not path.exists():
        from integrations.executorch.bench.export import export  # PyTorch takes many seconds to import.

        print(f"Exporting {name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        export(MODELS[name], path)
    return path


def race(runner: Path, model: Path, threads: int, seconds: float) -> str:
    command = [str(runner), str(model), f"--threads={threads}", f"--seconds={seconds}"]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode != 0:
        sys.exit(f"{model} failed:\n{finished.stderr}")
    row = "{stock_ms:.2f} | {lanewise_ms:.2f} | {speedup:.2f} | {difference:.0e}"
    return f"| {model.stem} | {threads} | {row.format(**json.loads(finished.stdout))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=f"by default all: {', '.join(MODELS)}")
    parser.add_argument("--models", type=Path, default=Path("build/executorch-models"), help="keeps the exports")
    parser.add_argument("--build", type=Path, default=Path("build/executorch-bench"), help="CMake's folder")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=10, help="for each row")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in MODELS]:
        parser.error(f"no model is named {', '.join(unknown)}; choose from {', '.join(MODELS)}")

    runner = build_runner(args.build)
    paths = [exported(name, args.models) for name in args.names or MODELS]
    print("| Model | Threads | Stock, ms | Lanewise, ms | Speedup | Difference |\n|---|--:|--:|--:|--:|--:|")
    for path in paths:
        for threads in args.threads:
            print(race(runner, path, threads, args.seconds), flush=True)


main()

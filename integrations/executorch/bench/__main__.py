"""Exports models by name, races each with and without Lanewise, and prints the tables of docs/executorch.md.

Run it from the repository's root, with requirements.txt and the package installed.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from executorch_lanewise._calls import Call
from executorch_lanewise._race import milliseconds, summary
from executorch_lanewise._racing import Model, race
from executorch_lanewise._switch import Mode, Switch

from integrations.executorch.bench.models import MODELS, Decoder


def exported(name: str, folder: Path) -> Path:
    path = folder / f"{name}.pte"
    if not path.exists():
        from integrations.executorch.bench.export import export  # transformers takes many seconds to import.

        print(f"Exporting {name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        export(MODELS[name], path)
    return path


def calls_of(name: str, model: Model) -> list[Call]:
    if isinstance(MODELS[name], Decoder):
        return [*model.calls(prefill=1024, position=2048), *model.calls(position=16)]
    return model.calls(inputs=model.path.with_suffix(".npz"))


def rows(name: str, switch: Switch, threads: int, arguments: argparse.Namespace) -> Iterator[list[str]]:
    # An export that needs Lanewise's call is raced against the best one that does not, which has eager attention.
    names = (name.replace("-kept", "-eager"), name)
    stock, ours = (Model(switch, exported(side, arguments.models), threads) for side in names)
    for call in calls_of(name, ours):
        stock_method, (expected, *_) = stock.first_run(call, Mode.STOCK)
        method, (actual, *_) = ours.first_run(call, Mode.LANEWISE)
        races = race(switch, method if names[0] == name else stock_method, method, call, arguments.seconds)
        times = [f"{milliseconds(races, side):.2f}" for side in (False, True)]
        difference = np.linalg.norm(actual.astype(float) - expected) / np.linalg.norm(expected.astype(float))
        yield [call.title, *times, summary(races), f"{difference:.0e}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=f"by default all: {', '.join(MODELS)}")
    parser.add_argument("--models", type=Path, default=Path("build/executorch-models"), help="keeps the exports")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=10, help="for each row")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in MODELS]:
        parser.error(f"no model is named {', '.join(unknown)}; choose from {', '.join(MODELS)}")

    switch = Switch()
    print("| Model | Threads | Call | Stock, ms | Lanewise, ms | Speedup | Difference |\n|---|--:|---|--:|--:|--:|--:|")
    for name in arguments.names or MODELS:
        for threads in arguments.threads:
            for row in rows(name, switch, threads, arguments):
                print(f"| {name} | {threads} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

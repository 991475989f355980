"""Makes the golden test's case lists from ONNX's node tests, ONNX Runtime, PyTorch and LiteRT."""

import argparse
import importlib
from pathlib import Path

LISTS = ("onnx_node", "onnx_attention", "onnxruntime", "pytorch", "pytorch_nd", "pytorch_attention", "litert")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "data", help="folder to write")
    parser.add_argument("--only", nargs="+", choices=LISTS, default=LISTS, help="needs only these lists' frameworks")
    arguments = parser.parse_args()
    folder: Path = arguments.output
    # All are made before any is written, so that a failure leaves the folder as it was.
    lists = [importlib.import_module(f".{name}_cases", __package__).make() for name in arguments.only]
    folder.mkdir(parents=True, exist_ok=True)
    for cases in lists:
        print(f"{cases.name}: {cases.write(folder)} cases")
        for reason, names in cases.left_out.items():
            print(f"  left out {len(names)}, {reason}: {', '.join(names)}")


if __name__ == "__main__":
    main()

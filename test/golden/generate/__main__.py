"""Makes the golden test's case lists from ONNX's node tests, ONNX Runtime, PyTorch and LiteRT."""

import argparse
from pathlib import Path

from . import litert_cases, onnx_node_cases, onnxruntime_cases, pytorch_cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "data", help="folder to write")
    folder: Path = parser.parse_args().output
    # All are made before any is written, so that a failure leaves the folder as it was.
    lists = [source.make() for source in (onnx_node_cases, onnxruntime_cases, pytorch_cases, litert_cases)]
    folder.mkdir(parents=True, exist_ok=True)
    for cases in lists:
        print(f"{cases.name}: {cases.write(folder)} cases")
        for reason, names in cases.left_out.items():
            print(f"  left out {len(names)}, {reason}: {', '.join(names)}")


if __name__ == "__main__":
    main()

"""The errors that tools/demo prints, against NumPy on the same committed activations."""

from pathlib import Path

import numpy as np
from harness import ProgramTest, gelu, main

FILES = [Path("examples/demo", name).resolve() for name in ("gelu_input.npy", "gelu_output.npy")]


def sqnr(golden, actual):
    return 10 * np.log10((golden**2).sum() / ((golden - actual) ** 2).sum())


def round_trip(x, axis, bits, symmetric):
    low, high = np.minimum(x.min(axis, keepdims=True), 0), np.maximum(x.max(axis, keepdims=True), 0)
    step = np.maximum(-low, high) / (2 ** (bits - 1) - 1) if symmetric else (high - low) / (2**bits - 1)
    lowest = -(2 ** (bits - 1)) if symmetric else np.rint(low / step)
    return np.clip(np.rint(x / step), lowest, lowest + 2**bits - 1) * step


class Demo(ProgramTest):
    def test_tables(self):
        lines = self.call(*FILES).stdout.splitlines()
        rows = {line.split()[0]: line.split() for line in lines if line}
        x, y = (np.load(path).astype(float) for path in FILES)

        self.assertLess(float(rows["f32"][3]), 2e-6)
        self.assertAlmostEqual(
            float(rows["f16"][-1]), sqnr(y, gelu(x.astype("f2").astype(float)).astype("f2")), delta=1
        )
        self.assertIn("the same bits", " ".join(rows["fused"]))
        self.assertLess(float(rows["fused"][-1]), 2e-6)
        qs8 = round_trip(gelu(round_trip(x, None, 8, False)), None, 8, False)
        self.assertAlmostEqual(float(rows["qs8"][-1]), sqnr(y, qs8), delta=0.5)

        for name, view, axis in (
            ("tensor", x, None),
            ("channel", x, 0),
            ("token", x, 1),
            ("group", x.reshape(-1, 32), 1),
        ):
            expected = [sqnr(view, round_trip(view, axis, bits, signed)) for bits in (8, 4) for signed in (True, False)]
            np.testing.assert_allclose([float(word) for word in rows[name][-4:]], expected, atol=0.06)


if __name__ == "__main__":
    main()

"""What the tests of the programs share. Each test script takes the path of its program as its first argument."""

import io
import json
import math
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import numpy as np

erf = np.vectorize(math.erf, otypes=[float])

SAFETENSORS_TYPES = {"bf16": "BF16", "f8e4m3fn": "F8_E4M3", "f8e5m2": "F8_E5M2"}


def gelu(x):
    return x / 2 * (1 + erf(x / math.sqrt(2)))


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def rms_norm(x, epsilon):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon)


def layer_norm(x, epsilon):
    return rms_norm(x - x.mean(-1, keepdims=True), epsilon)


def cosine(a, b):
    a, b = np.ravel(a).astype(float), np.ravel(b).astype(float)
    return a @ b / math.sqrt((a @ a) * (b @ b))


def tagged(bits, name):
    """Bits as the record that names a type which NumPy lacks."""
    return bits.view([(name, bits.dtype)])


def to_bf16(x):
    """Rounds finite values, ties to even."""
    bits = np.asarray(x, "f4").view("u4")
    return tagged(((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("u2"), "bf16")


def from_bf16(x):
    return (x["bf16"].astype("u4") << 16).view("f4")


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + data


def with_fields(descr="<f4", shape="(1,)", data=bytes(4)):
    return with_header(f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n", data)


def zip_of(member):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(member, b"data")
    return stream.getvalue()


def safetensors_bytes(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def safetensors_of(tensors, **metadata):
    """Nothing is padded, so most tensors are not aligned."""
    header, data = {"__metadata__": {"format": "np"} | metadata}, b""
    for name, x in tensors.items():
        dtype = SAFETENSORS_TYPES[x.dtype.names[0]] if x.dtype.names else f"{x.dtype.kind.upper()}{8 * x.itemsize}"
        header[name] = {"dtype": dtype, "shape": x.shape, "data_offsets": [len(data), len(data) + x.nbytes]}
        data += x.tobytes()
    return safetensors_bytes(header, data)


class ProgramTest(unittest.TestCase):
    """Runs the program in a fresh folder."""

    program = None
    trouble = 2

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.random = np.random.default_rng(1)

    def normal(self, *shape, dtype="f4"):
        return self.random.standard_normal(shape).astype(dtype)

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            path.write_bytes(safetensors_of(content))
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            np.save(path, content)
        return name

    def load(self, name):
        return np.load(self.folder / name)

    def call(self, *arguments, status=0, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [self.program, *map(str, arguments)]
        result = subprocess.run(command, cwd=self.folder, encoding="utf-8", timeout=120, check=False, **streams)
        self.assertEqual(result.returncode, status, f"{arguments}\n{result.stdout}\n{result.stderr}")
        return result

    def refuses(self, cause, *arguments, **options):
        """Expects one line that names the cause, and every file as it was."""

        def files():
            return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

        before = files()
        result = self.call(*arguments, status=self.trouble, **options)
        self.assertRegex(result.stderr, r"\A[^\x00-\x1f]+\n\Z")
        self.assertIn(cause, result.stderr)
        self.assertEqual(result.stdout, "")
        self.assertEqual(files(), before)

    def refuses_each(self, command, *mistakes):
        """Each mistake is the words for the command's {}, and the cause."""
        for words, cause in mistakes:
            with self.subTest(words):
                self.refuses(cause, *command.format(words).split())

    def run_operator(self, operator, *arguments):
        """`lanewise run`, with each array among the arguments passed as a file."""
        words = [self.save(f"{i}.npy", a) if isinstance(a, np.ndarray) else a for i, a in enumerate(arguments)]
        self.call("run", operator, *words, "-o", "out.npy")
        return self.load("out.npy")

    def assert_same(self, actual, expected):
        np.testing.assert_array_equal(actual, expected)
        self.assertEqual((actual.dtype, actual.shape), (expected.dtype, expected.shape))

    def assert_close(self, actual, expected, tolerance=2e-6):
        self.assertEqual(actual.shape, expected.shape)
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


class CompareTest(ProgramTest):
    def report(self, *arguments, status, **options):
        text = self.call("compare", *arguments, "--json", status=status, **options).stdout
        report = json.loads(text, parse_constant=lambda word: self.fail(f"{word} is not JSON"))
        self.assertEqual(report["result"], ("same", "different", "trouble")[status])
        return report

    def verdicts(self, *arguments, status):
        return [(row["name"], row["verdict"]) for row in self.report(*arguments, status=status)["tensors"]]

    def report_on(self, golden, actual, *options, status):
        return self.report(self.save("g.npy", golden), self.save("a.npy", actual), *options, status=status)

    def row(self, golden, actual, *options, status):
        return self.report_on(golden, actual, *options, status=status)["tensors"][0]


def main():
    ProgramTest.program = Path(sys.argv.pop(1)).resolve()
    unittest.main()

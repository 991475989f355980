"""`lanewise compare`, against NumPy."""

import os
import pty
import struct

import numpy as np
from harness import (
    CompareTest,
    cosine,
    from_bf16,
    main,
    npy_bytes,
    safetensors_bytes,
    tagged,
    to_bf16,
    with_fields,
    zip_of,
)


class Values(CompareTest):
    def test_statistics(self):
        golden = self.normal(40, 50)
        actual = (golden + self.normal(40, 50) / 100).astype("f2")
        error = np.abs(actual.astype(float) - golden)
        row = self.row(golden, np.asfortranarray(actual), "--atol", 0.01, status=1)
        self.assertEqual((row["elements"], row["mismatches"]), (2000, (error > 0.01).sum()))
        self.assertEqual(row["worst"], list(np.unravel_index(error.argmax(), error.shape)))
        self.assertEqual(row["actual"], {"type": "f16", "shape": [40, 50]})
        for key, expected in {
            "max_absolute_error": error.max(),
            "max_relative_error": (error / np.abs(golden)).max(),
            "mean_absolute_error": error.mean(),
            "rmse": np.sqrt((error**2).mean()),
            "cosine_similarity": cosine(golden, actual),
            "sqnr_db": 10 * np.log10((golden.astype(float) ** 2).sum() / (error**2).sum()),
        }.items():
            self.assertAlmostEqual(row[key] / expected, 1, delta=1e-6, msg=key)

    def test_first_differences_are_in_row_major_order(self):
        for shape in ((70, 3, 1001), (2,) * 9):
            golden = self.normal(*shape)
            actual = golden.copy()
            actual.flat[[*self.random.choice(actual.size, 3, replace=False), actual.size - 1]] += 1
            expected = [
                {"index": index, "golden": float(golden[tuple(index)]), "actual": float(actual[tuple(index)])}
                for index in np.argwhere(golden != actual).tolist()
            ]
            for count in (2, 9):
                report = self.report_on(np.asfortranarray(golden), actual, "--show", count, status=1)
                self.assertEqual(report["first_divergence"]["differences"], expected[:count])

    def test_default_tolerances_are_the_looser_of_the_two_types(self):
        x = np.ones(1)
        for golden, actual, atol, rtol in (
            (x, x, 1e-7, 1e-7),
            (x, x.astype("f4"), 1e-5, 1.3e-6),
            (x.astype("f2"), x, 1e-5, 1e-3),
            (x.astype("f4"), to_bf16(x), 1e-5, 1.6e-2),
            (x.astype("i4"), x.astype("u1"), 0, 0),
        ):
            self.assertEqual(self.row(golden, actual, status=0)["tolerance"], {"atol": atol, "rtol": rtol, "ulps": 0})

    def test_tolerance_options_replace_the_defaults(self):
        golden, actual = np.array([8], "f4"), np.array([8 + 3 * 2**-20], "f4")
        for option, enough, too_little in (("--ulps", 3, 2), ("--atol", 3e-6, 2e-6), ("--rtol", 4e-7, 3e-7)):
            self.assertEqual(self.row(golden, actual, option, enough, status=0)["max_ulp_error"], 3)
            self.assertEqual(self.row(golden, actual, option, too_little, status=1)["mismatches"], 1)

    def test_exact(self):
        zero = np.zeros((), "f4")
        self.assertEqual(self.row(zero, -zero, status=0)["verdict"], "match")
        self.assertEqual(self.row(zero, -zero, "--exact", status=1)["verdict"], "mismatch")
        self.assertEqual(self.row(zero, zero.astype("f2"), "--exact", status=1)["verdict"], "type")

    def test_infinities_and_nan_are_valid_json(self):
        report = self.report_on(np.array([np.nan, 1, -np.inf]), np.array([np.nan, np.nan, 2]), status=1)
        row = report["tensors"][0]
        self.assertEqual((row["mismatches"], row["max_absolute_error"], row["sqnr_db"]), (2, "Infinity", "-Infinity"))
        shown = [(element["golden"], element["actual"]) for element in report["first_divergence"]["differences"]]
        self.assertEqual(shown, [(1, "NaN"), ("-Infinity", 2)])

    def test_wide_integers_are_shown_exactly(self):
        for dtype, value in (("i8", -(2**63)), ("u8", 2**64 - 2)):
            report = self.report_on(np.array([value], dtype), np.array([value + 1], dtype), status=1)
            self.assertEqual(report["first_divergence"]["differences"][0]["actual"], value + 1)

    def test_complex_is_compared_by_parts(self):
        golden = np.asfortranarray(np.ones((2, 3), "c8"))
        actual = golden.astype("c16")
        actual[0, 2] += 1j
        self.assertEqual(self.row(golden, actual, status=1)["worst"], [0, 2, 1])
        self.assertEqual(self.row(golden, golden.real, status=1)["verdict"], "type")

    def test_empty_tensors_match(self):
        self.assertEqual(self.row(np.zeros((0, 3)), np.zeros((0, 3), "f2"), status=0)["elements"], 0)

    def test_codes_stand_for_their_real_values(self):
        self.save("g.safetensors", {"codes": np.array([-1, 2], "f4"), "plain": np.ones(1, "f4")})
        self.save("a.safetensors", {"codes": np.array([1, 7], "u1"), "plain": np.ones(1, "f4")})
        options = ("--actual-scale", 0.5, "--actual-zero-point", 3)
        report = self.report("g.safetensors", "a.safetensors", *options, status=0)
        self.assertEqual([row["actual"]["type"] for row in report["tensors"]], ["qu8", "f32"])


class OpaqueTypes(CompareTest):
    """The types of the safetensors format that Lanewise lacks."""

    def one(self, name, dtype, data):
        entry = {"dtype": dtype, "shape": [2, 4], "data_offsets": [0, len(data)]}
        return self.save(f"{name}.safetensors", safetensors_bytes({"t": entry}, data))

    def test_each_compares_by_its_bits(self):
        for dtype, size, index in (
            *((f"F8_{name}", 8, [1, 3]) for name in ("E8M0", "E4M3FNUZ", "E5M2FNUZ")),
            ("F4", 4, [1, 3]),
            ("F6_E2M3", 6, [5]),
            ("F6_E3M2", 6, [5]),
        ):
            with self.subTest(dtype):
                golden, actual = self.one("g", dtype, bytes(size)), self.one("a", dtype, bytes(size - 1) + b"\x10")
                self.assertEqual(self.verdicts(golden, golden, status=0), [("t", "match")])
                report = self.report(golden, actual, "--atol", 100, status=1)
                row = report["tensors"][0]
                self.assertEqual(row["actual"], {"type": dtype, "shape": [2, 4]})
                self.assertEqual((row["mismatches"], row["tolerance"], row["sqnr_db"]), (1, None, None))
                self.assertEqual(report["first_divergence"]["differences"][0]["index"], index)
                self.assertIn("(bit for bit)", self.call("compare", golden, actual, status=1).stdout)

    def test_against_other_types_and_untyped_bytes(self):
        data = bytes(range(8))
        golden, codes = self.one("g", "F8_E8M0", data), self.one("codes", "U8", data)
        for other in (codes, self.one("a", "F8_E5M2FNUZ", data)):
            self.assertEqual(self.verdicts(golden, other, status=1), [("t", "type")])
        self.assertEqual(self.verdicts(golden, codes, "--golden-type", "u8", status=0), [("t", "match")])
        for other in (self.save("x.bin", data), self.save("x.npy", with_fields("<V1", "(2, 4)", data))):
            self.assertEqual(self.verdicts(golden, other, status=0), [("t", "match")])


class Pairing(CompareTest):
    def test_folder_against_safetensors_in_natural_order(self):
        x = np.array([1, -2], "f4")
        for name in ("layer1", "layer2", "layer3", "layer9", "layer10", "layer100"):
            self.save(f"golden/{name}.npy", x)
        self.save("golden/notes.txt", b"ignored")
        self.save("golden/._layer1.npy", b"ignored")
        actual = {
            "layer100": tagged(np.array([0x3C, 0xC0], "u1"), "f8e5m2"),
            "layer10": x[None],
            "layer9": to_bf16(x * 2),
            "layer3": tagged(np.array([0x38, 0xC0], "u1"), "f8e4m3fn"),
            "layer2": x.astype("f2"),
            "layer11": x,
        }
        report = self.report("golden", self.save("a.safetensors", actual), status=1)
        self.assertEqual(
            " ".join(f"{row['name']}:{row['verdict']}" for row in report["tensors"]),
            "layer1:missing layer2:match layer3:match layer9:mismatch layer10:shape layer11:missing layer100:match",
        )
        self.assertEqual(report["first_divergence"]["name"], "layer9")

    def test_shards_pair_by_tensor_and_steps_by_file(self):
        x = self.normal(3)
        self.save("whole/model.safetensors", {"a": x, "b": x})
        self.save("shards/1.safetensors", {"a": x})
        self.save("shards/2.safetensors", {"b": x})
        self.assertEqual(self.verdicts("whole", "shards", status=0), [("a", "match"), ("b", "match")])
        self.save("steps/1.safetensors", {"a": x})
        self.save("steps/2.safetensors", {"a": x})
        expected = [("1/a", "match"), ("2/a", "missing"), ("2/b", "missing")]
        self.assertEqual(self.verdicts("steps", "shards", status=1), expected)

    def test_a_bad_file_does_not_stop_the_rest(self):
        x = self.normal(3)
        for name in ("cut", "sub/good", "twice"):
            self.save(f"golden/{name}.npy", x)
            self.save(f"actual/{name}.npy", x)
        os.truncate(self.folder / "actual/cut.npy", 130)
        self.save("actual/twice.bin", x.tobytes())
        self.save("actual/wrong.safetensors", b"no")
        expected = [("cut", "error"), ("sub/good", "match"), ("twice", "error"), ("wrong", "error")]
        self.assertEqual(self.verdicts("golden", "actual", status=2), expected)

    def test_tensors_in_another_format_are_not_passed_over(self):
        for side in ("golden", "actual"):
            self.save(f"{side}/x.npy", np.ones(1))
            self.save(f"{side}/x.pt", side.encode())
        self.assertEqual(self.verdicts("golden", "actual", status=2), [("x", "match"), ("x.pt", "error")])

    def test_numpy_data_is_read_whatever_its_name(self):
        names = [".hidden", "layer0.attention", "layer0.output", "x.dat", "x.pt", "y"]
        for name in names:
            self.save(f"golden/{name}.npy", np.ones(1))
            self.save(f"actual/{name}" + ".safetensors" * (name == "y"), npy_bytes(np.zeros(1)))
        self.assertEqual(self.verdicts("golden", "actual", status=1), [(name, "mismatch") for name in names])
        self.assertEqual(self.verdicts("golden/y.npy", "actual/y.safetensors", status=1), [("y", "mismatch")])

    def test_one_line_counts_the_files_passed_over(self):
        self.save("golden/x.npy", np.ones(1))
        self.save("actual/x.npy", np.ones(1))
        self.assertNotIn("Passed over", self.call("compare", "golden", "actual").stdout)
        others = ["golden/m.gguf", "golden/sub/m.onnx", "actual/._x.npy", "actual/x.dat"]
        for name in others:
            self.save(name, b"other")
        self.assertEqual(self.report("golden", "actual", status=0)["passed_over"], others)
        line = "Passed over 4 files: 'golden/m.gguf', 'golden/sub/m.onnx', 'actual/._x.npy', ...\n"
        self.assertIn(line, self.call("compare", "golden", "actual").stdout)

    def test_files_of_other_formats_are_named_with_a_way_to_convert_them(self):
        self.save("x.npy", np.ones(1))
        for name, content, advice in (
            ("training_args.bin", zip_of("training_args/data.pkl"), "zip archive with a PyTorch pickle.*torch.load"),
            ("old.bin", b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9", "PyTorch pickle.*torch.load"),
            ("x.pt", zip_of("x/data.pkl"), "PyTorch pickle.*torch.load"),
            ("x.npz", zip_of("x.npy"), "npz archive.*unzip"),
            ("x.pb", b"\x08\x01", "protocol buffer.*onnx.load_tensor"),
            ("x.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ):
            folder = f"with {name}"
            path = self.save(f"{folder}/{name}", content)
            for sides in ((folder, folder), (path, path), ("x.npy", path)):
                with self.subTest(sides):
                    self.assertRegex(self.call("compare", *sides, status=2).stderr, f"{path}: .*{advice}")

    def test_a_raw_dump_may_start_like_a_zip(self):
        self.save("x.bin", b"PK\3\4")
        self.call("compare", self.save("x.npy", np.frombuffer(b"PK\3\4", "f4")), "x.bin", "--exact")
        self.call("compare", "x.bin", "x.bin", "--type", "u8")
        self.call("compare", "x.bin", "x.bin", "--type", "f32", "--shape", 1)
        self.refuses("not a raw dump but a zip archive", "compare", "x.bin", "x.bin", "--type", "f32")

    def test_links_are_followed_but_not_in_circles(self):
        self.save("elsewhere/x.npy", np.ones(1))
        (self.folder / "side").mkdir()
        (self.folder / "side/latest").symlink_to(".")
        (self.folder / "side/linked").symlink_to("../elsewhere")
        (self.folder / "elsewhere/back").symlink_to("../side")
        self.assertEqual(self.verdicts("side", "side", status=0), [("linked/x", "match")])

    def test_raw_dumps(self):
        x = from_bf16(to_bf16(self.normal(2, 3)))
        self.save("x.npy", np.asfortranarray(x))
        self.save("x.bin", x.tobytes())
        self.save("half.bin", to_bf16(x).tobytes())
        self.save("codes.npy", np.array([1, -2, 7], "i1"))
        self.save("codes.raw", b"\xe1\x07")
        for words, dtype, shape in (
            ("x.npy x.bin", "f32", [2, 3]),
            ("x.bin x.npy", "f32", [2, 3]),
            ("x.npy half.bin --type bf16", "bf16", [2, 3]),
            ("x.bin x.bin --type f32", "f32", [6]),
            ("x.bin half.bin --golden-type f32 --actual-type bf16 --shape 3x2", "bf16", [3, 2]),
            ("codes.npy codes.raw --type s4", "s4", [3]),
        ):
            row = self.report(*words.split(), status=0)["tensors"][0]
            self.assertEqual(row["actual"], {"type": dtype, "shape": shape}, words)
        self.assertEqual(self.verdicts("x.npy", "half.bin", status=1), [("x", "shape")])
        self.refuses("needs --type", "compare", "x.bin", "x.bin")
        self.refuses("has 24 bytes, but f32 [5] takes 20", "compare", "x.npy", "x.bin", "--shape", 5)


class Output(CompareTest):
    def test_table(self):
        golden = np.array([[3, 4], [0, 12]], "f4")
        self.save("g.safetensors", {"first": golden, "second": golden, "third": golden})
        self.save("a.safetensors", {"first": golden, "second": np.array([[3, 4], [0.5, 12]], "f2")})
        result = self.call("compare", "g.safetensors", "a.safetensors", status=1)
        expected = """\
tensor  type     verdict   mismatches  max error  at        cosine  SQNR dB
first   f32      match            0/4          0  -       1.000000      inf
second  f32/f16  mismatch         1/4        0.5  [1, 0]  0.999261     28.3
third   f32/-    missing   only in golden

First to diverge: second (atol 1e-05, rtol 0.001)
  index   golden  actual
  [1, 0]       0     0.5

3 tensors: 1 match, 1 mismatch, 1 missing
"First" means by name, which may not be the order of the run: give that with --order.
"""
        self.assertEqual((result.stdout, result.stderr), (expected, ""))

    def test_a_fault_stands_out_from_rounding_noise(self):
        errors = {"a": 0, "b": 0.001, "c": 0.004, "d": 0.1, "e": 0.2}
        self.save("g.safetensors", {name: np.ones(1) for name in errors})
        self.save("a.safetensors", {name: np.ones(1) + error for name, error in errors.items()})
        text = self.call("compare", "g.safetensors", "a.safetensors", status=1).stdout
        self.assertIn("First to diverge: b", text)
        self.assertIn("Largest drop in SQNR: d (48.0 to 20.0 dB)", text)
        self.assertEqual(self.report("g.safetensors", "a.safetensors", status=1)["largest_sqnr_drop"]["name"], "d")

    def test_odd_names(self):
        name = '層 "\\ %s\x1b[2J\n\x00\x7f\x9b'
        self.save("g.safetensors", {name: np.zeros(1)})
        self.save("a.safetensors", {name: np.ones(1)})
        self.assertEqual(self.verdicts("g.safetensors", "a.safetensors", status=1), [(name, "mismatch")])
        for options in ([], ["--json"]):
            text = self.call("compare", "g.safetensors", "a.safetensors", *options, status=1).stdout
            self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
            self.assertIn(r"\u5c64" if options else r'層 "\ %s\x1b[2J\x0a\x00', text)

    def test_a_file_name_that_is_not_utf8(self):
        self.save(os.fsdecode(b"side/\xff.npy"), np.zeros(1))
        self.assertEqual(self.verdicts("side", "side", status=0), [("\ufffd", "match")])

    def test_progress_on_a_terminal_is_erased(self):
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.call("compare", self.save("x.npy", self.normal(9)), "x.npy", stderr=terminal)
        shown = b""
        while not shown.endswith(b"%\r\x1b[K"):
            shown += os.read(reader, 1000)
        self.assertIn(b"Comparing tensor 1 of 1", shown)


class Trouble(CompareTest):
    def test_safetensors_cover_their_data_exactly(self):
        def file_of(size, **spans):
            header = {name: {"dtype": "U8", "shape": [b - a], "data_offsets": [a, b]} for name, (a, b) in spans.items()}
            return self.save("x.safetensors", safetensors_bytes(header, bytes(size)))

        self.call("compare", file_of(4, b=(2, 4), a=(0, 2), none=(2, 2), last=(4, 4)), "x.safetensors")
        for size, spans, cause in (
            (4, {"a": (0, 3), "b": (2, 4)}, "'a' and 'b' overlap"),
            (4, {"a": (0, 4), "b": (0, 4)}, "'a' and 'b' overlap"),
            (4, {"a": (0, 4), "b": (2, 2)}, "'a' and 'b' overlap"),
            (5, {"a": (0, 1), "b": (3, 5)}, "hole: the 2 bytes before 'b'"),
            (4, {"a": (2, 4)}, "hole: the 2 bytes before 'a'"),
            (7, {"a": (0, 4)}, "trailing data: the last 3 bytes"),
        ):
            with self.subTest(spans):
                self.refuses(cause, "compare", file_of(size, **spans), "x.safetensors")

    def test_a_safetensors_header_may_be_padded_at_both_ends(self):
        header = b' \n\t {"t": {"dtype": "I8", "shape": [], "data_offsets": [0, 1]}}  '
        self.call(
            "compare", self.save("x.safetensors", safetensors_bytes(header, b"\3")), self.save("x.npy", np.array(3))
        )

    def test_bad_safetensors(self):
        def one(**fields):
            return safetensors_bytes({"t": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]} | fields}, bytes(4))

        for content, cause in (
            (b"", "truncated"),
            (b"version https://example.com/large-file-pointer\n", "not a .safetensors file"),
            (one()[:20], "ends inside its header"),
            (one()[:-1], "outside the file"),
            (struct.pack("<Q", 2**64 - 1) + b"{}", "the limit is 16777216"),
            (safetensors_bytes(b'{"t":' + b"[" * 100000), "3 levels"),
            (safetensors_bytes(b'{"t": {'), "not valid JSON"),
            (safetensors_bytes(b'{"__metadata__": null, "__metadata__": null}'), "repeats"),
            (safetensors_bytes({"t": 1}), "no dtype"),
            (one(data_offsets=[4, 0]), "[begin, end]"),
            (one(data_offsets=[0, 2**64]), "overflows"),
            (one(shape=[2**31, 2**31, 4]), "overflows"),
            (one(shape=[-1]), "negative"),
            (one(shape=[2]), "does not take the 4 bytes"),
            (one(shape=[1] * 65), "more than 64"),
            (one(shape=[1] * 70000), "65536 tokens"),
            (one(dtype="F4", shape=[7]), "does not take the 4 bytes"),
            (one(dtype="F9"), "unsupported type 'F9'"),
        ):
            with self.subTest(cause):
                self.refuses(cause, "compare", self.save("x.safetensors", content), "x.safetensors")

    def test_mistakes(self):
        self.save("x.npy", np.zeros(1))
        self.save("x.pt", b"PK")
        self.save("x.bin", b"0")
        self.save("nothing/notes.txt", b"")
        self.save("floats/x.npy", np.zeros(1))
        self.save("codes/x.npy", np.zeros(1, "i1"))
        self.refuses_each(
            "compare {}",
            ("x.npy", "actual is required"),
            ("x.npy absent", "absent: No such file"),
            ("nothing nothing", "no tensors"),
            ("x.npy x.pt", "is not a .npy, .safetensors"),
            ("x.npy x.npy --atol nan", "0 or more"),
            ("x.npy x.npy --exact --ulps 1", "excludes"),
            ("x.npy x.npy --type f16", "raw dumps"),
            ("x.npy x.npy --actual-type bf16", "cannot be read as bf16"),
            ("x.npy x.bin --actual-scale 2", "needs --actual-type qs8 or qu8"),
            ("floats codes --actual-type qu8 --actual-scale 2", "holds s8, which cannot be read as qu8"),
            ("floats floats --actual-type bf16", "--actual-type applies to none"),
            ("floats codes --golden-scale 2", "--golden-scale applies to none"),
        )


if __name__ == "__main__":
    main()

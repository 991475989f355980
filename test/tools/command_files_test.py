"""How `lanewise run` reads and writes files, and how it refuses bad ones and bad arguments."""

import io
import os
import resource
import signal
import struct

import numpy as np
from harness import ProgramTest, from_bf16, main, npy_bytes, to_bf16, with_fields, with_header, zip_of


class Reading(ProgramTest):
    def test_every_version_byte_order_and_memory_order(self):
        x = self.normal(2, 3, 5)
        for version in (1, 2, 3):
            for dtype in ("<f4", ">f4"):
                for order in "CF":
                    with self.subTest(version=version, dtype=dtype, order=order):
                        name = self.save("x.npy", npy_bytes(x.astype(dtype, order=order), (version, 0)))
                        self.assert_same(self.run_operator("negate", name), -x)

    def test_every_type_comes_back(self):
        for dtype in ("f2", "f8", "c8", "c16", "?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"):
            with self.subTest(dtype):
                x = (np.arange(6).reshape(2, 3) * (21 + 1j if dtype[0] == "c" else 21)).astype(dtype)
                self.assert_same(self.run_operator("convert", x.astype(x.dtype.newbyteorder(">"), order="F")), x)

    def test_rank_0_empty_and_deep_shapes(self):
        for shape in ((), (0,), (3, 0), (0, 3), (1,) * 9 + (2,)):
            with self.subTest(shape):
                x = np.full(shape, -2, "f4")
                self.assert_same(self.run_operator("abs", x), np.full(shape, 2, "f4"))

    def test_header_of_another_writer(self):
        header = '{"shape":(2L,1L),"descr":"<f4","fortran_order":False}'
        name = self.save("x.npy", with_header(header, struct.pack("<2f", 3, -4)))
        self.assert_same(self.run_operator("square", name), np.array([[9], [16]], "f4"))

    def test_bf16_is_written_as_a_record_and_read_three_ways(self):
        x = self.normal(7)
        bf16 = self.run_operator("convert", x, "--output-type", "bf16")
        self.assert_same(bf16, to_bf16(x))
        from_ml_dtypes = self.save("v.npy", with_fields("<V2", "(7,)", bf16.tobytes()))
        for source in ([bf16], [from_ml_dtypes], [bf16["bf16"], "--input-type", "bf16"]):
            self.assert_same(self.run_operator("convert", *source, "--output-type", "f32"), from_bf16(bf16))

    def test_untyped_bytes_need_a_type(self):
        name = self.save("x.npy", with_fields("<V1", "(2,)", b"\x38\xc0"))
        self.refuses("untyped bytes", "run", "convert", name, "-o", "out.npy")
        values = self.run_operator("convert", name, "--input-type", "f8e4m3fn", "--output-type", "f32")
        self.assert_same(values, np.array([1, -2], "f4"))

    def test_int4_of_ml_dtypes(self):
        name = self.save("x.npy", with_fields("<V1", "(3,)", b"\x0d\x07\x08"))
        self.refuses("s4 or u4 for ml_dtypes'", "run", "dequantize", name, "--scale", 1, "-o", "out.npy")
        zero_points = self.save("z.npy", with_fields("<V1", "(3,)", b"\x0f\x00\x01"))
        for type_name, codes, shifted in (("s4", [-3, 7, -8], [-2, 7, -9]), ("u4", [13, 7, 8], [-2, 7, 7])):
            source = (name, "--input-type", type_name)
            self.assertEqual(self.run_operator("convert", *source).tolist(), codes)
            self.assertEqual(self.run_operator("dequantize", *source, "--scale", 1).tolist(), codes)
            options = ("--scale", 1, "--per", "channel", "--zero-point", zero_points)
            self.assertEqual(self.run_operator("dequantize", *source, *options).tolist(), shifted)
        self.call("compare", self.save("g.npy", np.array([-3, 7, -8])), name, "--actual-type", "s4")
        fp8 = self.save("fp8.npy", with_fields("<V1", "(1,)", b"\x38"))
        self.refuses("does not fit s4", "run", "convert", fp8, "--input-type", "s4", "-o", "out.npy")

    def test_other_types_get_a_hint_that_works(self):
        self.save("x.npy", self.normal(4, dtype="f8"))
        self.save("f32.npy", self.normal(4))
        hint = "lanewise run convert x.npy --output-type f32 -o NEW.npy"
        self.call(*hint.split()[1:])
        for words in (
            *(f"{name} x.npy" for name in ("gelu", "softmax", "rms_norm", "swiglu f32.npy", "quantize --scale 1")),
            "dequantize --scale 1 x.npy",
            "dynamic_quantize --scale-out s.npy x.npy",
        ):
            with self.subTest(words):
                self.refuses(f"`{hint}`", "run", *words.split(), "-o", "out.npy")
                self.call("run", *words.replace("x.npy", "NEW.npy").split(), "-o", "out.npy")

    def test_bad_files(self):
        good = npy_bytes(np.zeros(4, "f4"))
        archive = io.BytesIO()
        np.savez(archive, x=np.zeros(1))
        self.save("out.npy", b"an earlier result")
        for content, cause in (
            (b"", "empty"),
            (b"1,2,3\n", "not a .npy file"),
            (archive.getvalue(), "a .npz archive, a zip of .npy files; unpack it with `unzip"),
            (zip_of("x/data.pkl"), "PyTorch pickle"),
            (good[:7], "truncated"),
            (good[:50], "truncated"),
            (good[:-1], "truncated: shape [4] takes 16 bytes, but 15 follow"),
            (good + good, "trailing data"),
            (good[:6] + b"\x04" + good[7:], "version 4.0"),
            (good[:6] + b"\x02\x00\xff\xff\xff\xff", "the limit is 65535"),
            (npy_bytes(np.array([None])), "pickled"),
            (npy_bytes(np.array(["text"])), "'<U4'"),
            (npy_bytes(np.zeros(1, "f4,i4")), "structured"),
            (with_fields(shape="(-1,)"), "a dimension of 0 or more"),
            (with_fields(shape=f"({2**64},)"), "overflows"),
            (with_fields(shape=f"({2**31}, {2**31}, 4)"), "overflows"),
            (with_fields(shape=str((1,) * 65)), "64 dimensions"),
            (with_fields(descr="\x1b[2J\n"), r"\x1b[2J\x0a"),
            (with_header("{'descr': '<f4'}"), "lacks"),
            (with_header("{'shape': (), 'shape': ()}"), "repeats 'shape'"),
        ):
            with self.subTest(cause):
                self.refuses(cause, "run", "abs", self.save("x.npy", content), "-o", "out.npy")

    def test_paths_that_are_not_files(self):
        os.mkfifo(self.folder / "pipe")
        for path, cause in (("absent.npy", "absent.npy: No such file"), (".", "folder"), ("pipe", "pipe or a device")):
            self.refuses(cause, "run", "abs", path, "-o", "out.npy")


class Writing(ProgramTest):
    def setUp(self):
        super().setUp()
        self.x = self.normal(1000)
        self.save("x.npy", self.x)

    def test_over_the_input_through_a_link_keeping_permissions(self):
        (self.folder / "x.npy").chmod(0o600)
        (self.folder / "link.npy").symlink_to("x.npy")
        self.call("run", "negate", "x.npy", "-o", "link.npy")
        self.assert_same(self.load("x.npy"), -self.x)
        self.assertEqual((self.folder / "x.npy").stat().st_mode & 0o777, 0o600)

    def test_a_replaced_file_keeps_its_mode_whatever_the_umask(self):
        for mode, umask in ((0o664, 0o022), (0o755, 0o077), (0o600, 0)):
            (self.folder / "x.npy").chmod(mode)
            self.call("run", "negate", "x.npy", "-o", "x.npy", umask=umask)
            self.assertEqual((self.folder / "x.npy").stat().st_mode & 0o777, mode)
        self.call("run", "negate", "x.npy", "-o", "new.npy", umask=0o027)
        self.assertEqual((self.folder / "new.npy").stat().st_mode & 0o777, 0o640)

    def test_a_link_to_a_new_file_stays_a_link(self):
        (self.folder / "link.npy").symlink_to("new.npy")
        self.call("run", "negate", "x.npy", "-o", "link.npy")
        self.assert_same(self.load("new.npy"), -self.x)
        (self.folder / "loop.npy").symlink_to("loop.npy")
        self.refuses("loop.npy: cannot write", "run", "negate", "x.npy", "-o", "loop.npy")

    def test_into_a_pipe(self):
        os.mkfifo(self.folder / "pipe")
        with open(os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            self.call("run", "negate", "x.npy", "-o", "pipe")
            self.assert_same(np.load(io.BytesIO(pipe.read())), -self.x)

    def test_a_write_that_fails_halfway_keeps_the_old_file(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        self.refuses("x.npy: cannot write", "run", "abs", "x.npy", "-o", "x.npy", preexec_fn=limit_file_size)

    def test_no_codes_without_their_scales(self):
        command = ("run", "dynamic_quantize", "x.npy", "-o", "q.npy", "--scale-out")
        self.refuses("absent/s.npy: cannot write", *command, "absent/s.npy")
        self.refuses("two outputs", *command, "./q.npy")


class Arguments(ProgramTest):
    def test_info_lists_the_isa_that_it_chose(self):
        info = dict(line.split(":", 1) for line in self.call("info").stdout.splitlines())
        self.assertEqual(info["Available"].split()[0], "scalar")
        self.assertEqual(info["Available"].split()[-1], info["ISA"].strip())
        self.assertIn("CPU", info)

    def test_help_is_for_the_operator(self):
        self.assertIn("--negative-slope", self.call("run", "leaky_relu", "--help").stdout)
        self.assertNotIn("--negative-slope", self.call("run", "relu", "--help").stdout)

    def test_mistakes(self):
        self.save("x.npy", self.normal(2, 4))
        self.save("three.npy", np.ones(3, "f4"))
        self.save("codes.npy", np.array([8], "i1"))
        self.refuses("name a command")
        self.refuses("needs an operator", "run")
        self.refuses("--output is required", "run", "abs", "x.npy")
        self.refuses_each(
            "run {} -o out.npy",
            ("gelo x.npy", "'gelo' is not an operator"),
            ("gelu x.npy --alpha 2", "--alpha"),
            ("gelu x.npy --isa sse9", "sse9"),
            ("gelu x.npy --threads -1", "--threads: '-1' is not an integer"),
            ("gelu x.npy --output-type f17", "unknown type 'f17'"),
            ("gelu x.npy --input-type f16", "holds f32"),
            ("gelu x.npy --output-type qs8", "needs --output-scale"),
            ("gelu x.npy --output-scale 0.1", "--output-type qs8 or qu8"),
            ("gelu x.npy --output-zero-point 1", "needs --output-scale"),
            ("gelu codes.npy", "s8"),
            ("elu x.npy --alpha 1,5", "'1,5' is not a number"),
            ("add x.npy", "b is required"),
            ("add x.npy three.npy", "broadcast"),
            ("add x.npy x.npy --alpha 1jj", "not a number"),
            ("add codes.npy codes.npy --alpha 1.0", "alpha"),
            ("layer_norm x.npy --weight three.npy", "need [4]"),
            ("quantize x.npy --scale 0", "not positive"),
            ("quantize x.npy --scale three.npy --per token", "need [2]"),
            ("quantize x.npy --scale 1 --per group", "--group-size"),
            ("quantize x.npy --scale 1 --axis 0", "--axis needs --per"),
            ("quantize x.npy --scale 1 --per row", "tensor|channel|token|group"),
            ("dequantize codes.npy --scale 1 --input-type s4", "8, which does not fit s4"),
        )


if __name__ == "__main__":
    main()

"""Every operator and option of `lanewise run` reaches the library as meant. The library's tests bound its errors."""

import numpy as np
from harness import ProgramTest, erf, gelu, layer_norm, main, rms_norm, softmax, tagged


def silu(x):
    return x / (1 + np.exp(-x))


def gelu_tanh(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


NAMED_AS_IN_NUMPY = "abs sign square round ceil floor trunc reciprocal sqrt exp expm1 log log1p sin cos tanh"
UNARY = {name: getattr(np, name) for name in NAMED_AS_IN_NUMPY.split()} | {
    "convert": lambda x: x,
    "negate": np.negative,
    "clamp": lambda x: x,
    "clamp --min -1 --max 0.5": lambda x: np.clip(x, -1, 0.5),
    "relu": lambda x: np.maximum(x, 0),
    "relu --output-max 2": lambda x: np.clip(x, 0, 2),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
    "leaky-relu --negative-slope 0.25": lambda x: np.maximum(x, 0.25 * x),
    "hardsigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "hardsigmoid --alpha 0.2 --beta 0.4": lambda x: np.clip(0.2 * x + 0.4, 0, 1),
    "hardswish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "rsqrt": lambda x: x**-0.5,
    "erf": erf,
    "sigmoid": lambda x: silu(x) / x,
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "elu --alpha 2": lambda x: np.where(x > 0, x, 2 * np.expm1(x)),
    "gelu": gelu,
    "gelu --fast-math": gelu,
    "gelu_tanh": gelu_tanh,
    "silu": silu,
    "softplus": lambda x: np.logaddexp(x, 0),
    "mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
}
BINARY = {name: getattr(np, name) for name in ("add", "subtract", "multiply", "divide", "minimum", "maximum")} | {
    "add --alpha 0.5": lambda a, b: a + 0.5 * b,
    "rsub --alpha 2": lambda a, b: b - 2 * a,
    "rsub --alpha -1.2": lambda a, b: b + 1.2 * a,
    "subtract --output-min 0": lambda a, b: np.maximum(a - b, 0),
    "squared_difference": lambda a, b: (a - b) ** 2,
    "copysign": np.copysign,
    "pow": np.power,
    "prelu": lambda a, b: np.where(a < 0, a * b, a),
    "swiglu": lambda a, b: silu(a) * b,
    "geglu": lambda a, b: gelu(a) * b,
    "geglu_tanh": lambda a, b: gelu_tanh(a) * b,
}

PREDICATES = "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor"
REDUCTIONS = "sum mean min max any all argmin argmax"


class FamilyTest(ProgramTest):
    def listed(self, title):
        return self.call("run", "--help").stdout.split(f"{title}:")[1].split("\n\n")[0].split()


class Elementwise(FamilyTest):
    def check_family(self, title, references, *inputs):
        results = []
        for words, reference in references.items():
            with self.subTest(words), np.errstate(invalid="ignore"):
                results.append(self.run_operator(*words.split(), *inputs))
                self.assert_close(results[-1], reference(*(x.astype(float) for x in inputs)))
        # The command makes its subcommands from the library's list, so a newer kind must only not run as another one.
        for name in set(self.listed(title)) - {words.split()[0] for words in references}:
            result = self.run_operator(name, *inputs)
            self.assertFalse(any(np.array_equal(result, other, equal_nan=True) for other in results), name)

    def test_every_unary_operator(self):
        self.check_family("Unary", UNARY, 2 * self.normal(3, 37))

    def test_every_binary_operator_on_broadcast_and_fortran_operands(self):
        self.check_family("Binary", BINARY, np.asfortranarray(self.normal(4, 1, 5)), self.normal(3, 1))

    def test_isas_and_threads_give_the_same_bits(self):
        x = self.normal(300, 1000)
        expected = self.run_operator("tanh", x)
        self.assert_close(expected, np.tanh(x.astype(float)))
        for threads, isa in enumerate(self.call("info").stdout.split("Available:")[1].split(), 1):
            self.assert_same(self.run_operator("tanh", x, "--isa", isa, "--threads", threads), expected)

    def test_quantized_input_and_output(self):
        codes = np.arange(-128, 128, dtype="i1")
        real = np.abs(codes.astype("f4") + 3) / 2
        command = ("abs", codes, "--input-scale", 0.5, "--input-zero-point", -3)
        self.assert_same(self.run_operator(*command), real)
        self.assert_same(self.run_operator(*command, "--output-scale", 2), np.rint(real / 2).astype("i1"))
        unsigned = self.run_operator(*command, "--output-type", "qu8", "--output-scale", 1, "--output-zero-point", 9)
        self.assert_same(unsigned, (np.rint(real) + 9).astype("u1"))

    def test_saturating_convert(self):
        command = ("convert", np.array([1e6, 1.5], "f4"), "--output-type", "f16")
        self.assert_same(self.run_operator(*command), np.array([np.inf, 1.5], "f2"))
        self.assert_same(self.run_operator(*command, "--saturate"), np.array([65504, 1.5], "f2"))

    def test_binary_types(self):
        a, b = np.array([200, 3], "u1"), np.array([-100, 5], "i1")
        for alpha in ("2", "+2"):
            self.assert_same(self.run_operator("rsub", a, b, "--alpha", alpha), np.array([-500, -1], "i2"))
        self.assert_same(self.run_operator("add", a, b, "--output-type", "f64"), np.array([100.0, 8.0]))
        scaled = self.run_operator("add", a, b, "--a-scale", 0.5, "--a-zero-point", 2, "--b-scale", 2)
        self.assert_same(scaled, np.array([-101, 10.5], "f4"))
        z = np.array([1 + 2j], "c8")
        for alpha in ("2j", "1-3j"):
            self.assert_same(self.run_operator("add", z, z, "--alpha", alpha), z + complex(alpha) * z)

    def test_binary_empty_and_rank_0(self):
        one = np.ones((), "f4")
        self.assert_same(self.run_operator("add", one, one), np.array(2, "f4"))
        self.assert_same(self.run_operator("add", one, np.ones((0, 2), "f4")), np.ones((0, 2), "f4"))


class Logic(FamilyTest):
    def test_every_predicate_on_floats_integers_and_bools(self):
        self.assertLessEqual({*PREDICATES.split(), "select"}, set(self.listed("Comparisons and logic")))
        floats = np.array([-np.inf, -1, -0.0, 0, 1, np.nan], "f4")
        bools = np.array([False, True])
        for a, b in (
            (floats, floats),
            (np.array([-1, 0, 2**62 + 1]), np.array([0, 2**62])),
            (bools, bools),
            (bools, floats),
        ):
            for name in PREDICATES.split():
                with self.subTest(name, a=a.dtype, b=b.dtype):
                    self.assert_same(self.run_operator(name, a[:, None], b), getattr(np, name)(a[:, None], b))

    def test_codes_are_compared_by_their_real_values(self):
        less = self.run_operator("less", np.array([1, 3], "i1"), np.array(1, "f4"), "--a-scale", 0.5)
        self.assert_same(less, np.array([True, False]))

    def test_bool_and_integer_operands_take_the_others_type(self):
        mask, x = np.array([True, False]), np.array([3, -5], "f2")
        self.assert_same(self.run_operator("multiply", mask, x), mask * x)
        self.assert_same(self.run_operator("pow", x, np.array(3)), np.array([27, -125], "f2"))

    def test_select_broadcasts_all_three(self):
        condition = np.asfortranarray(self.normal(4, 1, 5) > 0)
        for dtype in ("?", "u1", "f2", "f4", "i8", "c16"):
            a, b = (9 * self.normal(3, 1)).astype("i1").astype(dtype), np.array(7).astype(dtype)
            self.assert_same(self.run_operator("select", condition, a, b), np.where(condition, a, b))
        bits = np.array([0x7FC1], "u2")
        chosen = self.run_operator("select", np.array(True), bits, tagged(bits * 0, "bf16"), "--a-type", "bf16")
        self.assert_same(chosen, tagged(bits, "bf16"))

    def test_mistakes(self):
        for name, dtype in {"x": "f4", "wide": "f8", "n": "i4", "mask": "?"}.items():
            self.save(f"{name}.npy", np.ones(2, dtype))
        self.save("three.npy", np.ones(3, "?"))
        self.refuses_each(
            "run {} -o out.npy",
            ("select n.npy x.npy x.npy", "`lanewise run convert n.npy --output-type bool"),
            ("select mask.npy x.npy wide.npy", "`lanewise run convert wide.npy --output-type f32"),
            ("select three.npy x.npy x.npy", "broadcast"),
            ("pow n.npy wide.npy", "`lanewise run convert wide.npy"),
            ("pow n.npy n.npy", "`lanewise run convert n.npy"),
            ("add mask.npy mask.npy", "bool"),
            ("less x.npy x.npy --output-type f32", "bool"),
            ("less x.npy x.npy --output-min 0", "--output-min"),
        )


class Reductions(FamilyTest):
    def test_every_kind_along_one_axis_or_all(self):
        self.assertEqual(self.listed("Reductions"), REDUCTIONS.split())
        # Small integers and sizes that are powers of 2, so that sums and means are exact.
        x = np.asfortranarray(self.random.integers(-1, 2, (2, 4, 8)), "f4")
        for name in REDUCTIONS.split():
            for axis in (None, 0, -2, 2):
                for keep in (False, True):
                    with self.subTest(name, axis=axis, keep=keep):
                        options = ["--axis", axis] * (axis is not None) + ["--keepdims"] * keep
                        expected = np.asarray(getattr(np, name)(x, axis=axis, keepdims=keep))
                        self.assert_same(self.run_operator(name, x, *options), expected)

    def test_several_axes(self):
        x = self.normal(3, 4, 5)
        for options in (
            ["--axis", "0,2"],
            ["--axis=-1,-3"],
            ["--axis", "-1,0"],
            ["--axis", "(0, 2)"],
            ["--axis", 2, "--axis", 0],
        ):
            with self.subTest(options):
                self.assert_same(self.run_operator("max", *options, x), x.max((0, 2)))
        indices = self.run_operator("argmin", x, "--axis", "2,0")
        self.assert_same(indices, x.transpose(1, 0, 2).reshape(4, 15).argmin(1))

    def test_types(self):
        codes = np.array([100, 127, -3], "i1")
        for arguments, expected in (
            (("sum", codes), np.array(224)),
            (("sum", codes > 0), np.array(2)),
            (("min", codes), np.array(-3, "i1")),
            (("sum", codes, "--input-scale", 0.5), np.array(112, "f4")),
            (("max", codes, "--input-scale", 1, "--output-scale", 4), np.array(32, "i1")),
            (("sum", np.array([2048, 1], "f2"), "--output-type", "f32"), np.array(2049, "f4")),
        ):
            self.assert_same(self.run_operator(*arguments), expected)

    def test_rank_0_and_empty(self):
        self.assert_same(self.run_operator("sum", np.array(3, "f4"), "--axis", -1), np.array(3, "f4"))
        self.assert_same(self.run_operator("sum", np.ones((2, 0), "f4"), "--axis", 1), np.zeros(2, "f4"))
        self.assert_same(self.run_operator("max", np.ones((2, 0), "f4"), "--axis", 0), np.zeros(0, "f4"))

    def test_mistakes(self):
        self.save("x.npy", self.normal(2, 3))
        self.save("n.npy", np.arange(3))
        self.save("wide.npy", np.ones(3))
        self.save("empty.npy", np.ones(0, "f4"))
        self.refuses_each(
            "run {} -o out.npy",
            ("sum x.npy --axis 2", "--axis 2: shape [2, 3] has the axes -2 to 1"),
            ("softmax x.npy --axis -3", "--axis -3: shape [2, 3] has the axes -2 to 1"),
            ("sum x.npy --axis 1 --axis -1", "axis 1 twice"),
            ("sum x.npy --axis ,", "names no axis"),
            ("sum x.npy --axis 0.5", "not an integer"),
            ("mean n.npy", "`lanewise run convert n.npy --output-type f32"),
            ("argmax wide.npy", "`lanewise run convert wide.npy --output-type f32"),
            ("max empty.npy", "max"),
        )


class Rows(ProgramTest):
    def test_softmax_along_any_axis(self):
        for shape in ((3, 4, 5), (2,) * 10):
            x = np.asfortranarray(self.normal(*shape))
            for axis in (0, 1, -1):
                expected = softmax(x.astype(float).swapaxes(axis, -1)).swapaxes(axis, -1)
                self.assert_close(self.run_operator("softmax", x, "--axis", axis), expected)
                self.assert_close(self.run_operator("log_softmax", x, "--axis", axis), np.log(expected))

    def test_norms_over_trailing_axes_with_their_statistics(self):
        x = self.normal(3, 4, 5) + 2
        for axis in (0, -2, 2):
            axes, weight, wide = tuple(range(axis % 3, 3)), self.normal(*x.shape[axis:]), x.astype(float)
            options = ["--axis", axis, "--weight", weight, "--inverse-deviation-out", "inverse.npy"]
            mean = wide.mean(axes, keepdims=True)
            for name, centred, more in (
                ("layer_norm", wide - mean, ["--mean-out", "mean.npy"]),
                ("rms_norm", wide, []),
            ):
                with self.subTest(name, axis=axis):
                    inverse = 1 / np.sqrt((centred**2).mean(axes, keepdims=True) + 1e-5)
                    self.assert_close(self.run_operator(name, x, *options, *more), centred * inverse * weight)
                    self.assert_close(self.load("inverse.npy"), inverse)
                    self.assert_close(self.load("mean.npy"), mean)

    def test_rank_0_and_empty_rows(self):
        self.assert_same(self.run_operator("softmax", np.array(3, "f4")), np.array(1, "f4"))
        empty = np.ones((2, 0), "f4")
        self.assert_same(self.run_operator("layer_norm", empty, "--mean-out", "mean.npy"), empty)
        self.assert_same(self.load("mean.npy"), np.full((2, 1), np.nan, "f4"))

    def test_mistakes(self):
        self.save("x.npy", self.normal(2, 3))
        self.save("w.npy", self.normal(3, 2))
        self.refuses_each(
            "run {} -o out.npy",
            ("layer_norm x.npy --axis 0 --weight w.npy", "need [2, 3]"),
            ("layer_norm x.npy --mean-out out.npy", "two outputs"),
            ("layer_norm x.npy --mean-out absent/mean.npy", "cannot write"),
            ("rms_norm x.npy --mean-out mean.npy", "--mean-out"),
        )

    def test_softmax(self):
        x = np.asfortranarray(self.normal(2, 3, 19))
        self.assert_close(self.run_operator("softmax", x, "--multiplier", 0.5), softmax(x.astype(float) / 2))
        self.assert_close(self.run_operator("log_softmax", x), np.log(softmax(x.astype(float))))

    def test_masked_rows(self):
        x = np.array([[-np.inf, -np.inf], [0, -np.inf]], "f2")
        self.assert_same(self.run_operator("softmax", x), np.array([[np.nan, np.nan], [1, 0]], "f2"))
        self.assert_same(self.run_operator("softmax", x, "--zero-masked-rows"), np.array([[0, 0], [1, 0]], "f2"))

    def test_norms(self):
        x, weight, bias = self.normal(5, 19), self.normal(19, dtype="f2"), self.normal(19)
        for name, reference in (("layer_norm", layer_norm), ("rms_norm", rms_norm)):
            self.assert_close(self.run_operator(name, x), reference(x.astype(float), 1e-5))
            actual = self.run_operator(name, x, "--weight", weight, "--bias", bias, "--epsilon", 0.5)
            self.assert_close(actual, reference(x.astype(float), 0.5) * weight + bias)


class Quantization(ProgramTest):
    def test_conventions(self):
        ties = np.array([0.5, 1.5, 2.5, -0.5], "f4")
        command = ("quantize", ties, "--scale", 1, "--zero-point", 1, "--output-type", "u8", "--convention")
        for name, codes in (("onnx", [1, 3, 3, 1]), ("tflite", [2, 3, 4, 0]), ("multiplier", [2, 2, 4, 0])):
            self.assert_same(self.run_operator(*command, name), np.array(codes, "u1"))
        command = ("quantize", np.array([1.55], "f4"), "--scale", 0.1)
        self.assertEqual(self.run_operator(*command), 15)
        self.assertEqual(self.run_operator(*command, "--convention", "pytorch"), 16)
        self.assertEqual(self.run_operator(*command, "--output-max", 7), 7)
        self.assertEqual(self.run_operator(*command, "--convention", "multiplier", "--zero-point", 0.4), 1)

    def test_parameters_that_would_ruin_the_codes(self):
        command = ("run", "quantize", self.save("x.npy", self.normal(4)), "-o", "out.npy", "--scale")
        for scale in (0, -1, "nan", 1e-50, 1e50):
            self.refuses("not positive and finite in f32", *command, scale)
        self.refuses("outside s8, the default", *command, 0.1, "--zero-point", 128)

    def test_a_zero_point_is_a_code(self):
        self.save("x.npy", np.zeros(1, "f4"))
        limits = {
            "s8": (-128, 127),
            "u8": (0, 255),
            "s4": (-8, 7),
            "u4": (0, 15),
            "s16": (-32768, 32767),
            "u16": (0, 65535),
        }
        for name, (low, high) in limits.items():
            for inside, outside in ((low, low - 1), (high, high + 1)):
                with self.subTest(name, zero_point=outside):
                    quantize = ("quantize", "x.npy", "--output-type", name, "--scale", 1, "--zero-point")
                    self.assertEqual(self.run_operator(*quantize, inside), inside)
                    self.refuses(f"{outside} is outside {name}", "run", *quantize, outside, "-o", "new.npy")
                    dequantize = ("dequantize", "out.npy", "--input-type", name, "--scale", 1, "--zero-point")
                    self.refuses(f"{outside} is outside {name}", "run", *dequantize, outside, "-o", "new.npy")
                    self.assertEqual(self.run_operator(*dequantize, inside), 0)

    def test_scales_of_the_inputs_rank_name_their_axis(self):
        codes = self.random.integers(-9, 9, (4, 4, 4), "i1")
        for options, shape in (
            *(("--per channel", shape) for shape in ((4, 1, 1), (1, 4, 1), (1, 1, 4), (4, 1))),
            *(("--per token", shape) for shape in ((1, 4, 4), (4, 1, 4), (4, 4, 1))),
            *(("--per group --group-size 3", shape) for shape in ((2, 4, 4), (4, 2, 4), (4, 4, 2))),
        ):
            scales, zero_points = 2.0 ** self.random.integers(-5, 5, shape), self.random.integers(-3, 3, shape)
            step, zero = (x.repeat(3, shape.index(2))[:4, :4, :4] if 2 in shape else x for x in (scales, zero_points))
            for given, x in (
                (("--scale", scales), codes * step),
                (("--scale", scales, "--zero-point", zero_points), (codes - zero) * step),
                (("--scale", 1, "--zero-point", zero_points), codes - zero),
            ):
                with self.subTest(options, shape=shape):
                    self.assert_same(self.run_operator("dequantize", codes, *given, *options.split()), x.astype("f4"))
                    self.assert_same(self.run_operator("quantize", x.astype("f4"), *given, *options.split()), codes)

    def test_axis_overrides_the_shapes_which_must_otherwise_agree(self):
        command = ["dequantize", self.save("q.npy", np.ones((2, 2), "i1")), "--per", "channel"]
        command += ["--scale", self.save("s.npy", np.array([[1.0], [2.0]]))]
        command += ["--zero-point", self.save("z.npy", np.zeros((1, 2), "i1"))]
        self.refuses("s.npy names axis 0, but that of z.npy axis 1", "run", *command, "-o", "out.npy")
        self.assertEqual(self.run_operator(*command, "--axis", 1).tolist(), [[1, 2], [1, 2]])

    def test_granularities_with_f64_scales_and_s64_zero_points(self):
        x = self.normal(3, 7)
        for options, shape, spread in (
            ("--per channel", (7,), lambda s: s),
            ("--per channel --axis 0", (3,), lambda s: s[:, None]),
            ("--per token", (3, 1), lambda s: s),
            ("--per group --group-size 4", (3, 2), lambda s: s.repeat(4, 1)[:, :7]),
        ):
            scales, zero_points = self.random.uniform(0.1, 0.4, shape), self.random.integers(-3, 3, shape)
            step, zero = spread(scales).astype("f4"), spread(zero_points).astype("f4")
            given = ("--scale", scales, "--zero-point", zero_points, *options.split())
            for name, limit in (("s8", 128), ("s4", 8)):
                with self.subTest(options, type=name):
                    codes = self.run_operator("quantize", x, "--output-type", name, *given)
                    self.assert_same(codes, np.clip(np.rint(x / step) + zero, -limit, limit - 1).astype("i1"))
                    restored = self.run_operator("dequantize", codes, "--input-type", name, *given)
                    self.assert_same(restored, (codes - zero) * step)

    def test_fp8(self):
        x = np.array([2, -4, 1e6], "f4")
        codes = self.run_operator("quantize", x, "--scale", 2, "--output-type", "f8e4m3fn", "--saturate")
        self.assert_same(codes, tagged(np.array([0x38, 0xC0, 0x7E], "u1"), "f8e4m3fn"))
        restored = self.run_operator("dequantize", codes, "--scale", 2, "--output-type", "f16")
        self.assert_same(restored, np.array([2, -4, 896], "f2"))

    def test_dynamic_symmetric(self):
        x = np.array([[254, -10, 3], [0, -63.5, 1]], "f4")
        options = ("--per", "token", "--scale-type", "f16", "--scale-out", "s.npy")
        self.assert_same(
            self.run_operator("dynamic_quantize", x, *options), np.array([[127, -5, 2], [0, -127, 2]], "i1")
        )
        self.assert_same(self.load("s.npy"), np.array([2, 0.5], "f2"))

    def test_dynamic_with_zero_points(self):
        x = np.array([[-2, 5.5, 1], [0, 30, 8], [-15, -1, -3]], "f4")
        options = ("--per", "token", "--output-type", "u4", "--scale-out", "s.npy", "--zero-point-out", "z.npy")
        codes = self.run_operator("dynamic_quantize", x, *options)
        self.assert_same(codes, np.array([[0, 15, 6], [0, 15, 4], [0, 14, 12]], "u1"))
        self.assert_same(self.load("s.npy"), np.array([0.5, 2, 1], "f4"))
        self.assert_same(self.load("z.npy"), np.array([4, 0, 15], "u1"))


if __name__ == "__main__":
    main()

"""Every option of `lanewise run attention` reaches the library as meant, against attention written in NumPy."""

import numpy as np
from harness import ProgramTest, from_bf16, main, softmax, to_bf16

KEYS = np.arange(7)


def scores_of(query, key, scale=None):
    key = np.repeat(key.astype(float), query.shape[1] // key.shape[1], axis=1)
    return query.astype(float) @ key.swapaxes(2, 3) * (scale or query.shape[3] ** -0.5)


def weighted(weights, value):
    return weights @ np.repeat(value.astype(float), weights.shape[1] // value.shape[1], axis=1)


def attention(query, key, value, visible=True):
    return weighted(softmax(np.where(visible, scores_of(query, key), -np.inf)), value)


def distances(positions):
    """From each key to each of the three queries, as [batch, 1, queries, keys]."""
    return np.reshape(positions, (-1, 1, 1, 1)) + np.arange(3)[:, None] - KEYS


class Attention(ProgramTest):
    def setUp(self):
        super().setUp()
        self.query, self.key, self.value = self.normal(2, 4, 3, 8), self.normal(2, 2, 7, 8), self.normal(2, 2, 7, 5)
        self.inputs = (self.query, self.key, self.value)

    def attend(self, *options):
        return self.run_operator("attention", *self.inputs, *options)

    def test_defaults_in_either_order_of_storage(self):
        self.assert_close(self.attend(), attention(*self.inputs))
        self.assert_same(self.run_operator("attention", *map(np.asfortranarray, self.inputs)), self.attend())

    def test_scale_softcap_and_added_mask(self):
        bias = self.normal(2, 1, 3, 7)
        scores = 2 * np.tanh(scores_of(self.query, self.key, 0.7) / 2) + bias
        self.assert_close(
            self.attend("--scale", 0.7, "--softcap", 2, "--mask", bias), weighted(softmax(scores), self.value)
        )

    def test_causal_with_counts_positions_and_window(self):
        self.assert_close(self.attend("--causal"), attention(*self.inputs, distances(4) >= 0))
        self.assert_close(self.attend("--key-counts", 2), attention(*self.inputs, KEYS < 2))
        self.assert_close(
            self.attend("--causal", "--key-counts", np.array([3, 6])), attention(*self.inputs, distances([0, 3]) >= 0)
        )
        self.assert_close(
            self.attend("--causal", "--window", 2, "--positions", np.array([0, 2], "u1")),
            attention(*self.inputs, np.isin(distances([0, 2]), (0, 1))),
        )

    def test_bool_mask_and_rows_that_see_nothing(self):
        visible = np.array([KEYS % 2 == 0, KEYS < 0, KEYS > 4])
        with np.errstate(invalid="ignore"):
            expected = attention(*self.inputs, visible)
        self.assert_close(self.attend("--mask", visible), expected)
        self.assert_close(self.attend("--mask", visible, "--zero-masked-rows"), np.nan_to_num(expected))

    def test_sinks_and_log_sums(self):
        sinks = self.normal(4, dtype="f8")
        powers = np.exp(scores_of(self.query, self.key))
        sums = powers.sum(-1) + np.exp(sinks)[:, None]
        output = self.attend("--sinks", sinks, "--log-sums-out", "sums.npy")
        self.assert_close(output, weighted(powers / sums[..., None], self.value))
        self.assert_close(self.load("sums.npy"), np.log(sums))

    def test_int8_cache(self):
        key, value = (self.random.integers(-128, 128, x.shape, "i1") for x in (self.key, self.value))
        scales, zero_points = self.random.uniform(0.005, 0.01, (2, 1, 7)), self.random.integers(-9, 9, (2, 7))
        options = ("--key-scale", scales, "--key-zero-point", -3, "--value-scale", 0.01)
        self.assert_close(
            self.run_operator("attention", self.query, key, value, *options, "--value-zero-point", zero_points),
            attention(self.query, (key + 3.0) * scales[..., None], (value - zero_points[..., None]) * 0.01),
        )

    def test_narrow_floats(self):
        query, key, value = self.query.astype("f2"), to_bf16(self.key), to_bf16(self.value)
        mask = to_bf16(np.where(KEYS == 3, -3e38, 0))["bf16"]
        arguments = (query, key, value["bf16"], "--value-type", "bf16", "--mask", mask, "--mask-type", "bf16")
        output = self.run_operator("attention", *arguments, "--output-type", "f32")
        self.assert_close(output, attention(query, from_bf16(key), from_bf16(value), KEYS != 3))
        self.assert_same(self.run_operator("attention", *arguments), output.astype("f2"))

    def test_empty_tensors(self):
        no_keys = (self.query, self.key[:, :, :0], self.value[:, :, :0])
        self.assert_same(self.run_operator("attention", *no_keys, "--zero-masked-rows"), np.zeros((2, 4, 3, 5), "f4"))
        no_batch = (x[:0] for x in self.inputs)
        self.assert_same(self.run_operator("attention", *no_batch, "--key-counts", 1), np.zeros((0, 4, 3, 5), "f4"))

    def test_mistakes(self):
        files = dict(zip("qkv", self.inputs, strict=True)) | {
            "flat": self.query[0],
            "wide": self.query.astype("f8"),
            "codes": self.key.astype("i1"),
            "three": np.ones(3, "f4"),
            "complex": np.ones(4, "c8"),
        }
        for name, array in files.items():
            self.save(f"{name}.npy", array)
        self.refuses_each(
            "run attention {} -o out.npy --log-sums-out sums.npy",
            ("q.npy k.npy", "value is required"),
            ("flat.npy k.npy v.npy", "flat.npy: has shape [4, 3, 8], but attention needs [batch, heads,"),
            ("wide.npy k.npy v.npy", "lanewise run convert wide.npy"),
            ("q.npy v.npy k.npy", "key has shape [2, 2, 7, 5]"),
            ("k.npy q.npy q.npy", "multiple of the 4 heads"),
            ("q.npy codes.npy v.npy", "need one type"),
            ("q.npy codes.npy codes.npy --key-scale 1", "need --value-scale"),
            ("q.npy codes.npy codes.npy --key-scale 1 --value-scale 1 --key-zero-point 128", "from -128 to 127"),
        )
        self.refuses_each(
            "run attention q.npy k.npy v.npy -o out.npy {}",
            ("--window 2", "--window needs --causal"),
            ("--positions 2", "--positions needs --causal"),
            ("--scale 0", "scale is 0"),
            ("--softcap -1", "softcap is -1"),
            ("--key-counts 8", "must lie in [0, 7]"),
            ("--key-counts 1.5", "--key-counts: takes only integers"),
            ("--sinks three.npy", "--sinks: three.npy has shape [3], which does not broadcast to [4]"),
            ("--sinks complex.npy", "complex numbers"),
            ("--mask three.npy", "mask has shape [3]"),
            ("--mask-type bf16", "--mask-type needs --mask"),
            ("--key-scale 1", "only for int8"),
            ("--output-type s8", "must be one of f32, f16, bf16"),
            ("--log-sums-out absent/sums.npy", "absent/sums.npy"),
        )


if __name__ == "__main__":
    main()

"""examples/encoder on tiny generated weights, against BERT written in NumPy."""

import json
import re

import numpy as np
from harness import ProgramTest, cosine, gelu, layer_norm, main, softmax

HIDDEN, INNER, HEADS, LAYERS = 24, 40, 3, 2
CONFIG = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": HIDDEN,
    "intermediate_size": INNER,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "vocab_size": 50,
    "type_vocab_size": 2,
    "max_position_embeddings": 12,
    "pad_token_id": 0,
    "layer_norm_eps": 1e-3,
}
LAYER_SHAPES = {f"attention.{name}": (HIDDEN, HIDDEN) for name in ("self.query", "self.key", "self.value")} | {
    "attention.output.dense": (HIDDEN, HIDDEN),
    "attention.output.LayerNorm": (HIDDEN,),
    "intermediate.dense": (INNER, HIDDEN),
    "output.dense": (HIDDEN, INNER),
    "output.LayerNorm": (HIDDEN,),
}
# The lengths go up and down, because one set of operators serves them all.
SENTENCES = [[5, 49, 7, 0, 0], list(range(1, 13)), [3]]
WORDS = [",".join(map(str, sentence)) for sentence in SENTENCES]


def through_int8(x):
    step = np.abs(x).max(-1, keepdims=True) / 127
    return np.rint(x / step) * step


def bert(weights, tokens, rounding=lambda x: x):
    w = {name: value.astype(float) for name, value in weights.items()}
    kept = np.array(tokens) != 0

    def linear(x, name):
        return rounding(x) @ rounding(w[f"{name}.weight"]).T + w[f"{name}.bias"]

    def norm(x, name):
        return layer_norm(x, CONFIG["layer_norm_eps"]) * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    word, position, kind = (w[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type"))
    x = norm(word[tokens] + position[: len(tokens)] + kind[0], "embeddings")
    result = {"embeddings": x}
    for i in range(LAYERS):
        layer = f"encoder.layer.{i}"
        q, k, v = (
            linear(x, f"{layer}.attention.self.{name}").reshape(len(tokens), HEADS, -1)
            for name in ("query", "key", "value")
        )
        attention = softmax(np.einsum("qhd,khd->hqk", q, k[kept]) / np.sqrt(HIDDEN / HEADS))
        context = np.einsum("hqk,khd->qhd", attention, v[kept]).reshape(x.shape)
        x = norm(x + linear(context, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        expanded = gelu(linear(x, f"{layer}.intermediate.dense"))
        x = result[f"layer{i}"] = norm(x + linear(expanded, f"{layer}.output.dense"), f"{layer}.output")
    return result | {"pooled": x[kept].mean(0) / np.linalg.norm(x[kept].mean(0))}


class Encoder(ProgramTest):
    trouble = 1

    def setUp(self):
        super().setUp()
        self.weights = {
            f"embeddings.{name}_embeddings.weight": self.normal(rows, HIDDEN)
            for name, rows in (("word", 50), ("position", 12), ("token_type", 2))
        }
        shapes = {f"encoder.layer.{i}.{name}": shape for i in range(LAYERS) for name, shape in LAYER_SHAPES.items()}
        for name, shape in (shapes | {"embeddings.LayerNorm": (HIDDEN,)}).items():
            self.weights[f"{name}.weight"] = self.normal(*shape) / 4 + np.float32(len(shape) == 1)
            self.weights[f"{name}.bias"] = self.normal(shape[0]) / 4

    def save_model(self, weights, **config):
        self.save("model/model.safetensors", weights)
        self.save("model/config.json", json.dumps(CONFIG | config).encode())
        return "model"

    def check_dumps(self, weights, *rounding):
        for i, tokens in enumerate(SENTENCES):
            for name, expected in bert(weights, tokens, *rounding).items():
                with self.subTest(sentence=i, tensor=name):
                    self.assert_close(self.load(f"dump/sentence{i}/{name}.npy"), expected, 1e-5)

    def test_every_layer_in_f32(self):
        self.call(self.save_model(self.weights), *WORDS, "--dump", "dump")
        self.check_dumps(self.weights)

    def test_f16_weights_of_a_model_with_a_head(self):
        halves = {name: value.astype("f2") for name, value in self.weights.items()}
        self.call(self.save_model({f"bert.{name}": x for name, x in halves.items()}), *WORDS, "--dump", "dump")
        self.check_dumps(halves)

    def test_int8_and_the_cosine_that_it_reports(self):
        text = self.call(self.save_model(self.weights), *WORDS, "--int8", "--dump", "dump").stdout
        self.check_dumps(self.weights, through_int8)
        expected = [
            cosine(bert(self.weights, tokens)["layer1"], bert(self.weights, tokens, through_int8)["layer1"])
            for tokens in SENTENCES
        ]
        self.assert_close(np.array(re.findall(r"cosine (\S+)", text), float), np.array(expected), 1e-6)

    def test_bad_sentences(self):
        model = self.save_model(self.weights)
        for words, cause in (("50", "vocabulary"), ("1," * 13, "13 tokens"), ("0,0", "padding"), ("hi", "token id")):
            self.refuses(cause, model, "1,2", words, "--dump", "dump")

    def test_bad_models(self):
        self.refuses("config.json: No such file", "absent", "1")
        for config, cause in (
            ({"hidden_act": "relu"}, "hidden_act must be 'gelu'"),
            ({"num_attention_heads": 0}, "at least 1"),
            ({"num_attention_heads": 5}, "multiple"),
            ({"num_hidden_layers": 3}, "layer.2.attention.self.query.weight: is missing"),
            ({"vocab_size": 51}, "implies [51, 24]"),
        ):
            self.refuses(cause, self.save_model(self.weights, **config), "1")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Generates text with SmolLM2-135M, on stock and with the plug-in, and compares the tokens and their speed."""

import argparse
import math
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime as ort
import onnxruntime_ep_lanewise as lanewise
from huggingface_hub import hf_hub_download
from models import DECODER_FORMS, SMOLLM2, build_for_genai, obtain
from numpy.typing import NDArray
from onnxruntime_ep_lanewise._race import speedup
from onnxruntime_ep_lanewise._sessions import load, session_options
from tokenizers import Tokenizer

# Takes the next tokens of a text, and gives the logits of the one after them.
Decoder = Callable[[list[int]], NDArray[np.float32]]


def plain_loop(model: Path, with_plugin: bool) -> Decoder:
    session = load(model, session_options(1, with_plugin))
    inputs = {entry.name: entry.shape for entry in session.get_inputs()}
    cache = {name: np.zeros((1, dims[1], 0, dims[3]), np.float32) for name, dims in inputs.items() if "past" in name}

    def decode(tokens: list[int]) -> NDArray[np.float32]:
        past = next(iter(cache.values())).shape[2]
        feeds = {"input_ids": np.array([tokens]), "attention_mask": np.ones((1, past + len(tokens)), np.int64)}
        if "position_ids" in inputs:
            feeds["position_ids"] = np.arange(past, past + len(tokens))[None]
        logits, *present = session.run(None, feeds | cache)
        cache.update(zip(list(cache), present, strict=True))
        return np.array(logits[0, -1])

    return decode


def genai(folder: Path, with_plugin: bool, length: int) -> Decoder:
    import onnxruntime_genai as og

    config = og.Config(str(folder))
    entries = '"intra_op_num_threads": 1, "session.set_denormal_as_zero": "1"'
    config.overlay('{"model": {"decoder": {"session_options": {' + entries + "}}}}")
    if with_plugin:
        og.register_execution_provider_library("lanewise", lanewise.get_library_path())
        config.append_provider(lanewise.get_ep_name())
    model = og.Model(config)
    params = og.GeneratorParams(model)
    params.set_search_options(max_length=length + 1)
    generator = og.Generator(model, params)

    def decode(tokens: list[int]) -> NDArray[np.float32]:
        generator.append_tokens(tokens)
        return np.array(generator.get_logits()).ravel()

    return decode


def steps(decode: Decoder, prompt: list[int], forced: Iterator[int] | None) -> Iterator[tuple[int, float, float]]:
    """Each token, its surprise and the time that it took. It is the likeliest one, unless the text is forced."""
    tokens = prompt
    while True:
        start = time.perf_counter()
        logits = decode(tokens)
        seconds = time.perf_counter() - start
        tokens = [next(forced) if forced else int(logits.argmax())]
        yield tokens[0], float(np.logaddexp.reduce(logits, dtype=np.float64) - logits[tokens[0]]), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=[*DECODER_FORMS, "genai-fp32", "genai-int4"])
    parser.add_argument("text", type=Path, help="a file of English, whose start is the prompt")
    parser.add_argument("--prompt", type=int, default=2048, help="its tokens")
    parser.add_argument("--tokens", type=int, default=64, help="how many follow")
    parser.add_argument("--forced", action="store_true", help="follow the file's text, to give its perplexity")
    parser.add_argument("--models", type=Path, default=Path("build/models"), help="the folder that keeps the models")
    arguments = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download(SMOLLM2, "tokenizer.json"))
    text, length = tokenizer.encode(arguments.text.read_text()).ids, arguments.prompt + arguments.tokens
    if arguments.prompt < 1 or arguments.tokens < 2 or len(text) < length:
        parser.error(f"there must be a prompt and two more tokens, within the {len(text)} of the text")

    if arguments.form.startswith("genai-"):
        folder = build_for_genai(arguments.form.removeprefix("genai-"), arguments.models)
        decoders = [genai(folder, with_plugin, length) for with_plugin in (False, True)]
    else:
        ort.register_execution_provider_library("lanewise", lanewise.get_library_path())
        model = obtain(f"smollm2-{arguments.form}", arguments.models)
        decoders = [plain_loop(model, with_plugin) for with_plugin in (False, True)]

    # The two take turns, token by token.
    prompt, rest = text[: arguments.prompt], text[arguments.prompt :]
    stock, ours = (steps(decode, prompt, iter(rest) if arguments.forced else None) for decode in decoders)
    rounds = [(next(stock), next(ours)) for _ in range(arguments.tokens)]
    for name, side in zip(("Stock", "Lanewise"), zip(*rounds, strict=True), strict=True):
        tokens, surprises, seconds = zip(*side, strict=True)
        print(f"{name}: {tokenizer.decode(list(tokens))!r}")
        print(f"  the prompt in {seconds[0]:.2f} s, then {1 / statistics.median(seconds[1:]):.1f} tokens a second")
        print(f"  perplexity {math.exp(statistics.mean(surprises)):.3f}")
    print(f"The same tokens: {all(a[0] == b[0] for a, b in rounds)}")
    print(f"Speedup of a step: {speedup([(a[2], b[2]) for a, b in rounds[1:]]):.2f}")


if __name__ == "__main__":
    main()

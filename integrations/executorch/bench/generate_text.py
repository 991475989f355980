"""Generates text with ExecuTorch's own LLM runner, on the stock kernels and on Lanewise's in turn."""

import argparse
import statistics
from pathlib import Path
from typing import Any

from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch_lanewise._switch import Mode, Switch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from integrations.executorch.bench.__main__ import exported
from integrations.executorch.bench.models import SMOLLM2_SOURCE


def generate(runner: Any, prompt: str, tokens: int) -> tuple[str, float, float]:
    """The likeliest text, and the tokens per second of the prompt and of the steps."""
    from executorch.extension.llm.runner import GenerationConfig

    pieces: list[str] = []
    stats: list[tuple[float, float]] = []

    def record(run: Any) -> None:
        prompt_ms = run.prompt_eval_end_ms - run.inference_start_ms
        steps_ms = run.inference_end_ms - run.prompt_eval_end_ms
        stats.append((1e3 * run.num_prompt_tokens / prompt_ms, 1e3 * run.num_generated_tokens / max(steps_ms, 1)))

    runner.reset()
    runner.generate(prompt, GenerationConfig(echo=False, max_new_tokens=tokens, temperature=0), pieces.append, record)
    return "".join(pieces), *stats[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["smollm2", "smollm2-int8-cache"])
    parser.add_argument("text", type=Path, help="a file of English, whose start is the prompt")
    parser.add_argument("--prompt", type=int, default=2000, help="its tokens")
    parser.add_argument("--tokens", type=int, default=64, help="how many follow")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--models", type=Path, default=Path("build/executorch-models"), help="keeps the exports")
    arguments = parser.parse_args()
    tokenizer_file = hf_hub_download(SMOLLM2_SOURCE, "tokenizer.json")
    tokenizer = Tokenizer.from_file(tokenizer_file)
    prompt = tokenizer.decode(tokenizer.encode(arguments.text.read_text()).ids[: arguments.prompt])

    switch = Switch()
    from executorch.extension.llm.runner import TextLLMRunner

    _unsafe_reset_threadpool(1)
    runner = TextLLMRunner(str(exported(arguments.name, arguments.models)), tokenizer_file)
    runs: dict[Mode, list[tuple[str, float, float]]] = {Mode.STOCK: [], Mode.LANEWISE: []}
    for _ in range(arguments.rounds):
        for mode, results in runs.items():
            switch.to(mode)
            results.append(generate(runner, prompt, arguments.tokens))
    for mode, results in runs.items():
        texts, of_prompt, of_steps = zip(*results, strict=True)
        print(f"{mode.name.title()}: {texts[0]!r}")
        prompt_rate, step_rate = statistics.median(of_prompt), statistics.median(of_steps)
        print(f"  tokens a second: {prompt_rate:.0f} in the prompt, then {step_rate:.1f}")


if __name__ == "__main__":
    main()

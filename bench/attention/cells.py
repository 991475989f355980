"""The shapes that are raced, and their tensors."""

import math
from dataclasses import dataclass, replace

import torch

# A decode step meets each layer's cache cold, so a cell takes turns among caches that add up to this.
COLD_BYTES = 150 << 20
MOST_LAYERS = 2000


@dataclass(frozen=True)
class Cell:
    heads: int
    key_heads: int
    queries: int
    keys: int
    size: int
    is_causal: bool = True

    @property
    def name(self) -> str:
        kind = "decode" if self.queries == 1 else ("prefill" if self.is_causal else "encoder")
        return f"{kind}/{self.heads}x{self.key_heads}x{self.queries}x{self.keys}x{self.size}"

    @property
    def multiply_adds(self) -> int:
        """Of the pairs that are visible."""
        hidden = self.queries * (self.queries - 1) // 2 if self.is_causal else 0
        return self.heads * (self.queries * self.keys - hidden) * 2 * self.size


MODELS = [
    Cell(12, 12, 128, 128, 32, is_causal=False),  # all-MiniLM-L6-v2
    Cell(6, 6, 1500, 1500, 64, is_causal=False),  # whisper-tiny
    Cell(6, 6, 257, 257, 64, is_causal=False),  # dinov2-small
    Cell(9, 3, 512, 512, 64),  # SmolLM2-135M
    Cell(9, 3, 2048, 2048, 64),
    Cell(9, 3, 1, 1024, 64),
    Cell(32, 8, 1, 4096, 128),  # Llama 3 8B
]


def survey() -> list[Cell]:
    """Each real head size and group, at lengths from 8 to 8,192."""
    cells = []
    for size, group in zip((32, 40, 64, 80, 96, 128, 256, 512), (1, 1, 7, 2, 3, 4, 8, 2), strict=True):
        for length in (8, 64, 512, 8192):
            key_heads = 1 if length == 8192 else max(2, 8 // group)
            prefill = Cell(group * key_heads, key_heads, length, length, size)
            cells.append(replace(prefill, queries=1))
            if length < 8192:
                cells += [prefill, replace(prefill, is_causal=False)]
    return [*cells, Cell(2, 1, 8192, 8192, 64), Cell(1, 1, 8192, 8192, 128, is_causal=False)]


class Tensors:
    """Unit normal data. The cache is [layers, keys and values, 1, key heads, keys, size]."""

    def __init__(self, cell: Cell, cache_type: torch.dtype = torch.float32) -> None:
        shape = (2, 1, cell.key_heads, cell.keys, cell.size)
        layer = torch.randn(shape, generator=torch.Generator().manual_seed(1))
        self.query = torch.randn((1, cell.heads, cell.queries, cell.size), generator=torch.Generator().manual_seed(2))
        self.scales = None
        if cache_type == torch.int8:
            scales = layer.abs().amax(-1) / 127
            layer = (layer / scales[..., None]).round()
        layer = layer.to(cache_type)
        layers = min(math.ceil(COLD_BYTES / layer.nbytes), MOST_LAYERS) if cell.queries == 1 else 1
        self.cache = layer.repeat(layers, 1, 1, 1, 1, 1)
        if cache_type == torch.int8:
            self.scales = scales.repeat(layers, 1, 1, 1, 1)

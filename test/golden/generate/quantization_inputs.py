"""Schemes, scales and inputs on which the rounding conventions disagree."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from .case_list import Array, Json


@dataclass(frozen=True)
class Scheme:
    policy: str
    axis: int = 0
    group_size: int = 0

    @property
    def name(self) -> str:
        if self.policy == "per_tensor":
            return self.policy
        return f"{self.policy}{self.group_size or ''}_axis_{str(self.axis).replace('-', 'minus')}"

    def parameters(self, **more: object) -> Json:
        fields = {"policy": self.policy, "axis": self.axis, "group_size": self.group_size}
        return {key: value for key, value in fields.items() if value} | more

    def scale_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if self.policy == "per_tensor":
            return ()
        axis = self.axis % len(shape)
        if self.policy == "per_channel":
            return (shape[axis],)
        groups = () if self.policy == "per_token" else (-(-shape[axis] // self.group_size),)
        return (*shape[:axis], *groups, *shape[axis + 1 :])

    def expand(self, values: Array, shape: tuple[int, ...]) -> Array:
        """Gives each element of a tensor its own scale or zero point."""
        axis = self.axis % len(shape)
        if self.policy == "per_channel":
            values = values.reshape(-1, *[1] * (len(shape) - axis - 1))
        elif self.policy == "per_token":
            values = np.expand_dims(values, axis)
        elif self.policy == "per_group":
            values = values.take(np.arange(shape[axis]) // self.group_size, axis)
        return np.broadcast_to(values, shape)


def random_scales(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return np.asarray(np.exp(rng.uniform(-5, 1, shape)), np.float32)


def random_codes(rng: np.random.Generator, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    limits = ml_dtypes.iinfo(dtype)
    return np.asarray(rng.integers(limits.min, limits.max, shape, endpoint=True), dtype)


def near_ties(rng: np.random.Generator, steps: Array, zero_points: Array, dtype: np.dtype[Any]) -> Array:
    """Values within one F32 ULP of halfway between two codes. A few lie past the ends of the code type."""
    limits = ml_dtypes.iinfo(dtype)
    margin = (limits.max - limits.min) // 10
    codes = rng.integers(limits.min - margin, limits.max + margin, steps.shape)
    ties = ((codes + 0.5 - zero_points.astype(np.float64)) * steps).astype(np.float32)
    moved = np.nextafter(ties, rng.choice(np.array([-np.inf, np.inf], np.float32), ties.shape))
    return np.asarray(np.where(rng.random(ties.shape) < 0.5, ties, moved))

"""Weighted minimax polynomials with F32 or F64 coefficients."""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# The polynomial's argument, its ideal value and its tolerance.
Samples = tuple[Array, Array, Array]


def grid(low: float, high: float) -> Array:
    """Points that crowd toward the ends, as a minimax error's extrema do."""
    return (low + high) / 2 - (high - low) / 2 * np.cos(np.pi * (np.arange(3000) + 0.5) / 3000)


def lawson(basis: Array, target: Array) -> Array:
    """Minimises max |basis @ c - target| by least squares, moving weight to the worst points each round."""
    orthonormal, triangle = np.linalg.qr(basis)
    emphasis = np.ones_like(target)
    for _ in range(400):
        weighted = orthonormal.T * emphasis
        solution = np.linalg.solve(weighted @ orthonormal, weighted @ target)
        emphasis *= np.abs(orthonormal @ solution - target)
        emphasis = emphasis / emphasis.max() + 1e-12
    return np.asarray(np.linalg.solve(triangle, solution), dtype=np.float64)


def fit(
    x: Array, y: Array, tolerance: Array, degree: int, fixed: tuple[float, ...] = (), bits: tuple[int, ...] = ()
) -> tuple[list[float], float]:
    """Returns coefficients, lowest power first, and the largest |p(x) - y| / tolerance.

    The lowest coefficients are `fixed`. The rest are rounded one at a time, so that each refit absorbs the rounding
    of those before it. `bits` gives the significant bits of the lowest ones; the others have F32's 24.
    """
    basis = np.vander(x, degree + 1, increasing=True) / tolerance[:, None]
    coefficients = list(fixed)
    while True:
        known = len(coefficients)
        residual = y / tolerance - basis[:, :known] @ np.array(coefficients)
        if known > degree:
            return coefficients, float(np.abs(residual).max())
        mantissa, exponent = math.frexp(lawson(basis[:, known:], residual)[0])
        kept = bits[known] if known < len(bits) else 24
        coefficients.append(math.ldexp(round(mantissa * 2**kept), exponent - kept))


def fit_ratio(x: Array, y: Array, tolerance: Array, degree: int) -> tuple[list[float], list[float], float]:
    """Returns p and q, with q(0) = 1, and the largest |p(x) / q(x) - y| / tolerance.

    p - y q is linear in the coefficients. Each round weighs it by the q of the round before.
    """
    powers = np.vander(x, degree + 1, increasing=True)
    q = np.eye(degree + 1)[0]
    for _ in range(10):
        weight = 1 / (tolerance * (powers @ q))
        basis = np.hstack([powers, -y[:, None] * powers[:, 1:]]) * weight[:, None]
        solution = lawson(basis, y * weight).astype(np.float32).astype(np.float64)
        p, q = solution[: degree + 1], np.concatenate([[1.0], solution[degree + 1 :]])
    return p.tolist(), q.tolist(), float(np.abs((powers @ p / (powers @ q) - y) / tolerance).max())

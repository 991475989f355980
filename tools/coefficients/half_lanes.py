"""The polynomials of src/core/math/half_lanes.h, which are evaluated in F16 itself."""

import math

import numpy as np
from minimax import Array, Samples, grid

erfc = np.vectorize(math.erfc)

# The spacing of F16 at 1. Rounding errors outweigh the fits', so a tolerance is just this share of the result.
UNIT = 2**-10


def exp() -> Samples:
    """(e^r - 1 - r) / r^2, for r in [0, ln 2]."""
    r = grid(1e-3, 0.7)
    return r, (np.expm1(r) - r) / r**2, UNIT * np.exp(r) / r**2


def expm1() -> Samples:
    """The same, for |r| <= ln(2) / 2."""
    r = grid(-0.35, 0.35)
    return r, (np.expm1(r) - r) / r**2, UNIT * np.abs(np.expm1(r)) / r**2


def decay() -> Samples:
    """2 (e^-r - 1 + r) / r^2, for |r| <= ln(2) / 2."""
    r = grid(-0.35, 0.35)
    return r, 2 * (np.expm1(-r) + r) / r**2, 2 * UNIT * np.exp(-r) / r**2


def log() -> Samples:
    """(log(1 + r) - r) / r^2, for r in [-1/4, 1/2]."""
    r = grid(-0.25, 0.5)
    return r, (np.log1p(r) - r) / r**2, UNIT * np.abs(np.log1p(r)) / r**2


def softplus() -> Samples:
    """log(1 + t / 2) / t, for t in [0, 2]."""
    t = grid(1e-4, 2)
    return t, np.log1p(t / 2) / t, UNIT * np.log1p(t / 2) / t


def sin() -> Samples:
    """(sin(r) - r) / r^3 in r^2, for |r| up to just past pi / 2."""
    r = grid(1e-3, 1.586)
    # With less lift than this, rounding errors leave a cosine near 0 short of 1. With more, the peak passes 1.
    lift = 2.5e-5 * r**2
    return r**2, (np.sin(r) * (1 + lift) - r) / r**3, UNIT * np.sin(r) / r**3


def rise(a: Array, tail: Array, power: int) -> Samples:
    """For a function that is 1 - tail."""
    root = tail ** (1 / power)
    return a, power * (1 - root) / a - 1, power * ((tail + UNIT * (1 - tail)) ** (1 / power) - root) / a


def erf() -> Samples:
    """8 (1 - erfc(a)^(1/8)) / a - 1, for a in [0, 2.75]."""
    a = grid(1e-3, 2.75)
    return rise(a, erfc(a), 8)


def tanh() -> Samples:
    """4 (1 - (1 - tanh(a))^(1/4)) / a - 1, for a in [0, 4]."""
    a = grid(1e-3, 4)
    return rise(a, 1 - np.tanh(a), 4)


def tail_root(a: Array, tail: Array) -> Samples:
    """For a tail that is multiplied by a, where the absolute error counts."""
    slack = UNIT / np.maximum(2 * a, 1)
    return a, tail**0.25, (tail + slack) ** 0.25 - tail**0.25


def gelu() -> Samples:
    """Phi(-a)^(1/4), for a in [0, 4]."""
    a = grid(1e-3, 4)
    return tail_root(a, erfc(a / math.sqrt(2)) / 2)


def gelu_tanh() -> Samples:
    """The same for the tanh form of Phi."""
    a = grid(1e-3, 4)
    return tail_root(a, 1 / (1 + np.exp(math.sqrt(8 / math.pi) * (a + 0.044715 * a**3))))


# The samples, the degree and the fixed coefficients.
POLYNOMIALS = [
    (exp, 1, ()),
    (expm1, 1, ()),
    (decay, 1, ()),
    (log, 2, ()),
    (softplus, 3, ()),
    (sin, 1, ()),
    (erf, 3, ()),
    (tanh, 3, ()),
    (gelu, 3, ()),
    (gelu_tanh, 3, ()),
]
# Each coefficient is an F16 value.
BITS = (11,) * 4

#!/usr/bin/env python3
"""Writes src/core/math/coefficients.h. Needs NumPy.

Most polynomials are fitted twice: for F32 results, and with a lower degree for 16-bit ones. Fast math has a third set,
which is evaluated in F16 itself. A fit's tolerance is the error in the polynomial that costs the final result one unit,
so the printed errors are in ULPs of that result, before the rounding errors of evaluation. lanewise_sweep measures the
total.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import half_lanes
import numpy as np
from minimax import Array, Samples, fit, fit_ratio, grid

LN2 = math.log(2)
erfc = np.vectorize(math.erfc)

# Maps a result to the spacing of the output type there.
Ulp = Callable[[Array], Array]
# The samples, the degree and the fixed coefficients.
PlainPolynomial = tuple[Callable[[], Samples], int, tuple[float, ...]]


def exp(ulp: Ulp) -> Samples:
    """2 e^r, for |r| <= ln(2) / 2."""
    r = grid(-0.3467, 0.3467)
    return r, 2 * np.exp(r), ulp(2 * np.exp(r))


def expm1(ulp: Ulp) -> Samples:
    """(e^r - 1 - r) / r^2, for |r| <= ln(2) / 2."""
    r = grid(-0.3467, 0.3467)
    return r, (np.expm1(r) - r) / r**2, ulp(np.expm1(r)) / r**2


def logistic(ulp: Ulp) -> Samples:
    """Q(r^2) such that 2^r = (Q + r) / (Q - r), for |r| <= 1/2."""
    r = grid(0, 0.5001)
    q = r / np.tanh(r * LN2 / 2)
    return r**2, q, ulp(np.full_like(r, 0.5)) * (q**2 - r**2) / (2 * r)


def tanh(ulp: Ulp) -> Samples:
    """Q(r^2) such that tanh(r) = r / Q, for |r| <= ln(2) / 4."""
    r = grid(0, 0.1734)
    return r**2, r / np.tanh(r), ulp(np.full_like(r, 0.5))


def log(ulp: Ulp) -> Samples:
    """(log(1 + r) - r) / r^2, for r in [-1/4, 1/2]."""
    r = grid(-0.25, 0.5)
    return r, (np.log1p(r) - r) / r**2, ulp(np.log1p(r)) / r**2


def softplus(ulp: Ulp) -> Samples:
    """(log(1 + t) - t) / t^2, for t in [0, 1]."""
    t = grid(1e-4, 1)
    return t, (np.log1p(t) - t) / t**2, ulp(np.log1p(t)) / t**2


def sin(ulp: Ulp) -> Samples:
    """(sin(r) - r) / r^3 in r^2, for |r| up to just past pi / 2."""
    r = grid(1e-3, 1.577)
    # With less sag than this, rounding errors lift F32's peak above 1. With more, sin(pi / 2) is below 1.
    sag = 5.45e-9 * r**2
    return r**2, (np.sin(r) * (1 - sag) - r) / r**3, ulp(np.sin(r)) / r**3


def erf(ulp: Ulp) -> Samples:
    """8 (1 - erfc(a)^(1/8)) / a - 1, for a in [0, 4]."""
    a = grid(1e-4, 4)
    tail = erfc(a)
    # Toward a = 4 the tolerance closes, so that erf reaches exactly 1.
    slack = np.minimum(ulp(1 - tail), 1e3 * tail * np.exp(-3 * a) + np.where(a < 3.8, 1, 0) + 5e-9)
    return a, 8 * (1 - tail**0.125) / a - 1, 8 * ((tail + slack) ** 0.125 - tail**0.125) / a


def tail_root(a: Array, tail: Array, ulp: Ulp) -> Samples:
    """The eighth root of a tail that is multiplied by a. One unit is at least what is left of the absolute bound."""
    rounding = 7e-7 * a * tail + ulp(a * tail) / 2
    slack = np.maximum(ulp(a * tail) / 2, np.minimum(2.2e-7 - rounding, 1e-6 * a)) / a
    return a, tail**0.125, (tail + slack) ** 0.125 - tail**0.125


def gelu(ulp: Ulp) -> Samples:
    """Phi(-a)^(1/8), for a in [0, 5.75]."""
    a = grid(1e-3, 5.75)
    return tail_root(a, erfc(a / math.sqrt(2)) / 2, ulp)


def gelu_tanh(ulp: Ulp) -> Samples:
    """The same for the tanh form of Phi, for a in [0, 5.25]."""
    a = grid(1e-3, 5.25)
    return tail_root(a, 1 / (1 + np.exp(math.sqrt(8 / math.pi) * (a + 0.044715 * a**3))), ulp)


def rsqrt(ulp: Ulp) -> Samples:
    """((1 - e)^(-1/2) - 1) / e, for e in [-0.07, 0.068]."""
    e = grid(-0.07, 0.068)
    return e, ((1 - e) ** -0.5 - 1) / e, ulp(np.full_like(e, 0.5)) / np.abs(e)


def tanh_ratio(ulp: Ulp) -> Samples:
    """tanh(a) / a in a^2, for a up to where the result rounds to about 1."""
    a = grid(1e-3, 8.5 if ulp(np.ones(1))[0] < 1e-6 else 5)
    return a**2, np.tanh(a) / a, ulp(np.tanh(a)) / a


def log2() -> Samples:
    """log2((1 + s) / (1 - s)) / s in s^2, for |s| <= 1/5."""
    s = grid(1e-4, 0.2001)
    ratio = 2 * np.arctanh(s) / (s * LN2)
    return s**2, ratio, ratio * 2**-24 / (128 * LN2)  # pow multiplies the relative error by |t| ln 2, for 2^t.


def exp2() -> Samples:
    """2^r, for |r| <= 1/2."""
    r = grid(-0.5, 0.5)
    return r, np.exp2(r), np.exp2(r) * 2**-24


@dataclass(frozen=True)
class Polynomial:
    """What to fit, and its degree for F32 and for 16-bit results: None where it is not used."""

    samples: Callable[[Ulp], Samples]
    degrees: tuple[int | None, int | None]
    fixed: tuple[float, ...] = ()
    variant: str = ""
    is_ratio: bool = False  # Of two polynomials of that degree.


POLYNOMIALS = [
    Polynomial(exp, (5, 3), fixed=(2.0,)),
    Polynomial(exp, (6, 3), fixed=(2.0, 2.0), variant="Tight"),
    Polynomial(expm1, (4, 2)),
    Polynomial(logistic, (2, 1)),
    Polynomial(tanh, (2, None), fixed=(1.0,)),
    Polynomial(tanh_ratio, (4, 2), is_ratio=True),
    Polynomial(log, (7, 3)),
    Polynomial(softplus, (7, 3)),
    Polynomial(sin, (3, 1)),
    Polynomial(erf, (7, 4)),
    Polynomial(gelu, (7, 6)),
    Polynomial(gelu_tanh, (None, 6)),
    Polynomial(rsqrt, (3, 1)),
]

# Those that pow evaluates in F64, for an F32 result.
WIDE_POLYNOMIALS = [(log2, 4, ()), (exp2, 6, (1.0,))]
# The significant bits of their lowest coefficients. More would gain nothing, and would vary with NumPy's BLAS.
WIDE_BITS = (36, 30)

HEAD = """\
// Written by tools/coefficients/generate.py; do not edit. Lowest power first.
#pragma once

#include "src/core/base/precision.h"

namespace lanewise {

template <Precision>
struct Coefficients;
// clang-format off
"""


def literal(value: float) -> str:
    """The shortest C++ hex literal of a value, with no suffix."""
    mantissa, exponent = value.hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}"


def array(name: str, values: list[float], element: str = "float") -> str:
    """A C++ array of floats or doubles."""
    literals = [literal(value) + ("f" if element == "float" else "") for value in values]
    rows = ",\n".join("      " + ", ".join(literals[i : i + 6]) for i in range(0, len(values), 6))
    return f"  static constexpr {element} {name}[] = {{\n{rows}}};"


def table(precision: str, column: int, mantissa_bits: int) -> str:
    """One specialisation of Coefficients."""

    def ulp(result: Array) -> Array:
        return np.asarray(np.exp2(np.floor(np.log2(np.abs(result))) - mantissa_bits), dtype=np.float64)

    lines = ["", "template <>", f"struct Coefficients<Precision::{precision}> {{"]
    for polynomial in POLYNOMIALS:
        degree = polynomial.degrees[column]
        if degree is None:
            continue
        name = f"k{polynomial.samples.__name__.title().replace('_', '')}{polynomial.variant}"
        lines.append(f"  // {polynomial.samples.__doc__}")
        if polynomial.is_ratio:
            above, below, error = fit_ratio(*polynomial.samples(ulp), degree)
            lines += [array(f"{name}Above", above), array(f"{name}Below", below)]
        else:
            coefficients, error = fit(*polynomial.samples(ulp), degree, polynomial.fixed)
            lines.append(array(name, coefficients))
        print(f"{precision:8} {name:10} {error:.3f}")
    return "\n".join([*lines, "};", ""])


def plain_table(struct: str, polynomials: Sequence[PlainPolynomial], bits: tuple[int, ...], element: str) -> str:
    """A struct of polynomials that have one precision each. `bits` is as for fit()."""
    lines = ["", f"struct {struct} {{"]
    for samples, degree, fixed in polynomials:
        name = f"k{samples.__name__.title().replace('_', '')}"
        coefficients, error = fit(*samples(), degree, fixed, bits)
        lines += [f"  // {samples.__doc__}", array(name, coefficients, element)]
        print(f"{struct.removesuffix('Coefficients'):8} {name:10} {error:.3f}")
    return "\n".join([*lines, "};", ""])


def main() -> None:
    """Fits everything and rewrites the header."""
    tables = table("kSingle", 0, 23) + table("kHalf", 1, 10)
    tables += plain_table("WideCoefficients", WIDE_POLYNOMIALS, WIDE_BITS, "double")
    tables += plain_table("HalfLaneCoefficients", half_lanes.POLYNOMIALS, half_lanes.BITS, "float")
    text = HEAD + tables + "// clang-format on\n\n}  // namespace lanewise\n"
    (Path(__file__).parents[2] / "src/core/math/coefficients.h").write_text(text)


if __name__ == "__main__":
    main()

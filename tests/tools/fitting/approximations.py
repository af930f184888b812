# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fits the polynomial approximations of elementary and special functions in dsp/.

Running this module writes the coefficients into the C sources. Run `./dev format` afterwards.
"""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev, legendre, polynomial
from numpy.typing import NDArray
from scipy import special

from tools import PROJECT_ROOT

Array = NDArray[np.float64]

DSP_DIRECTORY = PROJECT_ROOT / "dsp"
NUMBER_PATTERN = re.compile(r"-?\d[\d.]*(?:e[-+]\d+)?f?")
MAX_ITERATION_COUNT = 1000

# These must equal the SE_ constants of the same names in dsp/gain/supergaussian_fits.h.
FIT_SCALE = 2.5
POSITIVE_TERM_COUNT = 10
NEGATIVE_TERM_COUNT = 18


def make_grid(low: float, high: float) -> Array:
    """Returns ascending Chebyshev nodes. They exclude `low`, `high` and the midpoint."""
    return low + (high - low) * (chebyshev.chebpts1(2000) + 1) / 2


def fit_minimax(x: Array, y: Array, weight: Array, term_count: int) -> Array:
    """Returns coefficients, lowest power first, that minimize the peak weighted error (Remez)."""
    basis = chebyshev.chebvander(np.interp(x, x[[0, -1]], [-1, 1]), term_count - 1)
    signs = (-1.0) ** np.arange(term_count + 1)
    extrema = np.linspace(0, len(x) - 1, term_count + 3).astype(int)[1:-1]
    for _ in range(MAX_ITERATION_COUNT):
        system = np.column_stack([basis[extrema], signs / weight[extrema]])
        *series, ripple = np.linalg.solve(system, y[extrema])
        error = weight * (y - basis @ series)
        worst = np.argmax(abs(error))
        if worst in extrema:
            return np.asarray(Chebyshev(series, x[[0, -1]]).convert(kind=Polynomial).coef)
        # Exchange `worst` for its neighbor in `extrema` whose error has the same sign.
        index = int(np.searchsorted(extrema, worst))
        matches_previous_sign = error[worst] * ripple * (-1) ** index < 0
        removed_index = (index - 1 if matches_previous_sign else index) % (term_count + 1)
        extrema = np.sort(np.append(np.delete(extrema, removed_index), worst))
    raise ArithmeticError(f"Remez exchange did not converge in {MAX_ITERATION_COUNT} iterations")


def fit_exp2() -> Array:
    """Fits 2^x for |x| <= 1/2 in relative error. The constant term is exactly 1."""
    x = make_grid(-1 / 2, 1 / 2)
    return np.append(1.0, fit_minimax(x, (2**x - 1) / x, abs(x) / 2**x, 4))


def fit_log1p() -> Array:
    """Fits ln(1 + x) / x for |x| <= 1/3, minimizing the absolute error of ln(1 + x)."""
    x = make_grid(-1 / 3, 1 / 3)
    return fit_minimax(x, np.log1p(x) / x, abs(x), 6)


def solve_sigmoid_pole() -> Array:
    """Solves (a + f) / (a - f) = 2^f for a at f = ±1/2, for the sigmoid and tanh in vmath.h."""
    return np.array([(2**0.5 + 1) / (2**0.5 - 1) / 2])


def fit_lsa_gain() -> Array:
    """Fits P in nu exp(E1(nu)) = nu + 1 / P(nu), in relative error.

    Above nu = 9, 1 / P is smaller than that error.
    """
    nu = make_grid(0, 9)
    excess = nu * np.expm1(special.exp1(nu))
    previous_fit = 1 / excess
    for _ in range(30):  # The error is linear in P with the previous fit in its denominator.
        fit = fit_minimax(nu, 1 / excess, excess / (previous_fit * (nu + excess)), 6)
        previous_fit = polynomial.polyval(nu, fit)
    return fit


def fit_stsa_gain() -> Array:
    """Fits G^2 gamma / W - nu as a polynomial in 4 / (4 + nu), for the relative error of G^2."""
    x = make_grid(0, 1)
    nu = 4 / x - 4
    power = np.pi / 4 * ((1 + nu) * special.i0e(nu / 2) + nu * special.i1e(nu / 2)) ** 2
    return fit_minimax(x, power - nu, 1 / power, 6)


def compute_scaled_integral(b: float, c: Array) -> Array:
    """Returns J_b(c) / exp(min(c, 0)^2 / 2), by quadrature in sqrt(u) where `exponent` > -40."""
    c = c[:, None]
    low = np.sqrt(np.maximum(-c - 80**0.5, 0))
    high = np.sqrt(np.sqrt(np.maximum(c, 0) ** 2 + 80) - c)
    nodes, weights = legendre.leggauss(80)
    root = low + (high - low) * (nodes + 1) / 2
    exponent = -((root**2 + np.minimum(c, 0)) ** 2) / 2 - np.maximum(c, 0) * root**2
    return np.asarray((high - low) * root ** (2 * b - 1) * np.exp(exponent) @ weights)


def fit_integrals(a: float) -> Array:
    """Fits an SeIntegralFits in relative error, weighted up to 11 times at c = 0, where t = 1."""
    t = make_grid(0, 1)
    c = FIT_SCALE * (1 / t - 1)
    emphasis = 1 + 10 * t**8
    orders = (a, a + 1, a + 2)
    positive = [(compute_scaled_integral(b, c) / t**b, POSITIVE_TERM_COUNT) for b in orders]
    negative = [
        (compute_scaled_integral(b, -c) / t ** (1 - b), NEGATIVE_TERM_COUNT) for b in orders
    ]
    return np.concatenate(
        [fit_minimax(2 * t - 1, y, emphasis / y, n) for y, n in positive + negative]
    )


# The file in dsp/, the text that precedes the coefficients, and the function that fits them.
FITS: list[tuple[str, str, Callable[[], Array]]] = [
    ("simd/vmath.h", "exp2_near_0[] =", fit_exp2),
    ("simd/vmath.h", "log1p_over_x[] =", fit_log1p),
    ("simd/vmath.h", "const float a =", solve_sigmoid_pole),
    ("gain/lsa.c", "fit[] =", fit_lsa_gain),
    ("gain/stsa.c", "fit[] =", fit_stsa_gain),
    ("gain/supergaussian_fits.h", "gamma_fits =", partial(fit_integrals, 0.5)),
    ("gain/supergaussian_fits.h", "laplace_fits =", partial(fit_integrals, 1)),
]


def replace_literals(source: str, anchor: str, numbers: Array) -> str:
    """Returns `source` with the first literals after `anchor` replaced by `numbers`, as floats."""
    before, after = source.split(anchor)
    literals = (str(np.float32(number)) + "f" for number in numbers)
    return before + anchor + NUMBER_PATTERN.sub(lambda _: next(literals), after, count=len(numbers))


if __name__ == "__main__":
    for name, anchor, fit in FITS:
        (DSP_DIRECTORY / name).write_text(
            replace_literals((DSP_DIRECTORY / name).read_text(), anchor, fit())
        )

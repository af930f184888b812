# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that the coefficients in dsp/ equal those that approximations.py computes."""

import re
import unittest

import numpy as np

from tools.fitting.approximations import DSP_DIRECTORY, FITS, NUMBER_PATTERN, fit_minimax, make_grid


class ApproximationsTest(unittest.TestCase):
    def test_the_sources_contain_the_fitted_coefficients(self):
        for name, anchor, fit in FITS:
            with self.subTest(f"{name}: {anchor}"):
                after = (DSP_DIRECTORY / name).read_text().split(anchor)[1]
                initialiser = re.match(r"\s*(\{[^;]*\}|[^,;]*)", after)[1]
                actual = np.float32(
                    [text.rstrip("f") for text in NUMBER_PATTERN.findall(initialiser)]
                )
                # With another libm or LAPACK, a coefficient may round to an adjacent float.
                np.testing.assert_array_max_ulp(actual, np.float32(fit()), maxulp=1)

    def test_remez_exchange_finds_a_known_minimax_polynomial(self):
        x = make_grid(-1, 1)  # x^4 minus its minimax cubic is the Chebyshev polynomial T4 / 8.
        coefficients = fit_minimax(x, x**4, np.ones_like(x), 4)
        np.testing.assert_allclose(coefficients, [-1 / 8, 0, 1, 0], atol=1e-5)

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks the metrics and the mixer against reference values and closed-form results."""

import unittest

import numpy as np
from scipy.signal import welch

from tools.audio import metrics
from tools.audio.files import BUNDLED_SPEECH, read_audio
from tools.audio.mixing import MAX_PEAK, mix_at_snr
from tools.audio.signals import SAMPLE_RATE, generate_colored_noise, generate_white_noise
from tools.audio.stoi import compute_stoi

SPEECH, _ = read_audio(BUNDLED_SPEECH)


class MetricsTest(unittest.TestCase):
    def test_stoi_equals_that_of_pystoi(self):
        # The expected values are from pystoi 0.4.1, on the same mixtures.
        for snr_db, expected in {-5: 0.654431912036, 5: 0.847812622890}.items():
            clean, noisy, _ = mix_at_snr(SPEECH, generate_white_noise(10), snr_db)
            self.assertAlmostEqual(compute_stoi(clean, noisy), expected, delta=1e-9)

    def test_si_sdr_is_the_ratio_to_an_orthogonal_error_at_any_gain(self):
        phase = 2 * np.pi * np.arange(1600) / 16
        degraded = 3 * (np.sin(phase) + 0.1 * np.cos(phase))
        self.assertAlmostEqual(metrics.compute_si_sdr(np.sin(phase), degraded), 20)

    def test_segmental_snr_is_clamped_to_its_range(self):
        clean = generate_white_noise(1)
        for gain, expected_db in {0.9: 20, 1: 35, 100: -10}.items():
            self.assertAlmostEqual(metrics.compute_segmental_snr(clean, gain * clean), expected_db)

    def test_log_spectral_distortion_of_a_gain_is_that_gain(self):
        clean = generate_white_noise(1)
        distortion_db = metrics.compute_log_spectral_distortion(clean, 2 * clean)
        self.assertAlmostEqual(distortion_db, 20 * np.log10(2), delta=0.01)


class MixingTest(unittest.TestCase):
    def test_a_mixture_has_the_requested_snr_and_does_not_clip(self):
        for snr_db in (-30, 0, 15):
            clean, noisy, _ = mix_at_snr(SPEECH, generate_white_noise(1), snr_db)
            noise = noisy - clean
            self.assertAlmostEqual(10 * np.log10(clean @ clean / (noise @ noise)), snr_db)
            self.assertLessEqual(abs(noisy).max(), MAX_PEAK + 1e-12)

    def test_the_power_of_pink_noise_is_inversely_proportional_to_frequency(self):
        noise = generate_colored_noise(np.random.default_rng(0), 10 * SAMPLE_RATE, 0.5, 20)
        frequencies, power = welch(noise, SAMPLE_RATE)
        slope, _ = np.polyfit(np.log(frequencies[4:-1]), np.log(power[4:-1]), 1)
        self.assertAlmostEqual(slope, -1, delta=0.03)

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resampling, filtering and noise generation on mono signals with a full scale of 1."""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

SAMPLE_RATE = 16000  # Hz; the rate of every metric, and of any signal passed without a rate
Signal = NDArray[np.float64]


def db_to_amplitude(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def resample(samples: Signal, input_rate: int, output_rate: int = SAMPLE_RATE) -> Signal:
    return np.asarray(resample_poly(samples, output_rate, input_rate))


def get_bin_frequencies(sample_count: int) -> Signal:
    """Returns the frequency in Hz of each bin of a real FFT of `sample_count` samples."""
    return np.asarray(np.fft.rfftfreq(sample_count, 1 / SAMPLE_RATE), float)


def apply_bin_gains(samples: Signal, gains: Signal) -> Signal:
    """Filters `samples` with zero phase. `gains` has one entry per bin of their real FFT."""
    return np.fft.irfft(np.fft.rfft(samples) * gains, len(samples))


def generate_white_noise(seconds: float, level_db: float = -30, seed: int = 0) -> Signal:
    """Returns Gaussian noise with an RMS level of `level_db` dBFS."""
    sample_count = round(seconds * SAMPLE_RATE)
    return np.random.default_rng(seed).standard_normal(sample_count) * db_to_amplitude(level_db)


def generate_colored_noise(
    rng: np.random.Generator, sample_count: int, exponent: float, corner_hz: float
) -> Signal:
    """Returns Gaussian noise of unit variance, with a flat spectrum below `corner_hz`.

    Above it, the amplitude is proportional to f^-exponent: 0 is white, 0.5 pink and 1 brown.
    """
    gains = get_bin_frequencies(sample_count).clip(corner_hz) ** -exponent
    noise = apply_bin_gains(rng.standard_normal(sample_count), gains)
    return np.asarray(noise / noise.std())

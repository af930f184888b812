# SPDX-License-Identifier: LGPL-2.1-or-later
"""Objective speech quality metrics. `clean` and `degraded` are time-aligned, at 16 kHz.

Equation numbers are those of I. Cohen and S. Gannot, "Spectral Enhancement Methods", 2008.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pesq import pesq

from tools.audio.signals import SAMPLE_RATE, Signal

FRAME_LENGTH, HOP_LENGTH = 512, 128  # 32 ms and 8 ms
EPSILON = 1e-20


def split_into_frames(samples: Signal) -> Signal:
    return sliding_window_view(samples, FRAME_LENGTH)[::HOP_LENGTH]


def compute_wideband_pesq(clean: Signal, degraded: Signal) -> float:
    return float(pesq(SAMPLE_RATE, clean, degraded, "wb"))


def compute_narrowband_pesq(clean: Signal, degraded: Signal) -> float:
    return float(pesq(SAMPLE_RATE, clean, degraded, "nb"))


def compute_si_sdr(clean: Signal, degraded: Signal) -> float:
    """Returns the scale-invariant signal-to-distortion ratio in dB."""
    clean, degraded = clean - clean.mean(), degraded - degraded.mean()
    target = clean * (clean @ degraded) / (clean @ clean)
    return float(10 * np.log10((target @ target) / (np.sum((degraded - target) ** 2) + EPSILON)))


def compute_frame_energies(samples: Signal) -> Signal:
    return np.asarray(np.sum(split_into_frames(samples) ** 2, axis=1)) + EPSILON


def compute_frame_snrs(clean: Signal, degraded: Signal) -> Signal:
    """Returns the SNR of each frame, clamped to the range -10 to 35 dB."""
    ratios = compute_frame_energies(clean) / compute_frame_energies(clean - degraded)
    return np.asarray(np.clip(10 * np.log10(ratios), -10, 35))


def compute_segmental_snr(clean: Signal, degraded: Signal) -> float:
    """Returns the mean SNR of all frames in dB, equation (44.95)."""
    return float(compute_frame_snrs(clean, degraded).mean())


def compute_active_segmental_snr(clean: Signal, degraded: Signal) -> float:
    """Returns the mean SNR of the frames within 30 dB of the 95th-percentile energy of `clean`."""
    energies = compute_frame_energies(clean)
    is_active = energies > 1e-3 * np.percentile(energies, 95)
    return float(compute_frame_snrs(clean, degraded)[is_active].mean())


def compute_log_spectrogram(samples: Signal) -> Signal:
    """Returns magnitudes in dB, indexed by frame and bin, without the DC bin."""
    spectra = np.fft.rfft(split_into_frames(samples) * np.hamming(FRAME_LENGTH))[:, 1:]
    return np.asarray(20 * np.log10(np.abs(spectra) + EPSILON))


def compute_log_spectral_distortion(clean: Signal, degraded: Signal) -> float:
    """Returns the LSD in dB over a dynamic range of 50 dB, equation (44.97)."""
    clean_db, degraded_db = compute_log_spectrogram(clean), compute_log_spectrogram(degraded)
    floor_db = clean_db.max() - 50
    difference = np.maximum(clean_db, floor_db) - np.maximum(degraded_db, floor_db)
    return float(np.sqrt(np.mean(difference**2, axis=1)).mean())

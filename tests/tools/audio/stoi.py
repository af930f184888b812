# SPDX-License-Identifier: LGPL-2.1-or-later
"""Short-time objective intelligibility (Taal, Hendriks, Heusdens and Jensen 2011).

The resampling filter and the framing are those of pystoi 0.4.1, so that scores are comparable
with published ones. Neither Debian nor conda-forge packages pystoi.
"""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import firwin, kaiser_beta, resample_poly

from tools.audio.signals import SAMPLE_RATE, Signal

ANALYSIS_RATE = 10000
FRAME_LENGTH, HOP_LENGTH, FFT_SIZE = 256, 128, 512
SEGMENT_FRAME_COUNT = 30  # 384 ms
DYNAMIC_RANGE_DB = 40
MIN_SDR_DB = -15
EPSILON = 1e-12

WINDOW = np.hanning(FRAME_LENGTH + 2)[1:-1]
# A low-pass filter at 5 kHz with 60 dB of rejection, at the intermediate rate of 80 kHz.
RESAMPLING_FILTER = firwin(581, ANALYSIS_RATE / 2, window=("kaiser", kaiser_beta(60)), fs=80000)
# The edges of 15 one-third-octave bands, of which the lowest is centered on 150 Hz.
BAND_EDGES_HZ = 150 * 2 ** ((2 * np.arange(16) - 1) / 6)
BAND_EDGE_BINS = np.round(BAND_EDGES_HZ * FFT_SIZE / ANALYSIS_RATE).astype(int)


def split_into_windowed_frames(samples: Signal) -> Signal:
    """Omits a frame that ends exactly on the last sample, as pystoi does."""
    return np.asarray(sliding_window_view(samples[:-1], FRAME_LENGTH)[::HOP_LENGTH] * WINDOW)


def compute_band_envelopes(frames: Signal) -> Signal:
    """Overlap-adds `frames`, and returns band magnitudes indexed by band, segment and frame."""
    hops = np.zeros((len(frames) + 1, HOP_LENGTH))
    hops[:-1] += frames[:, :HOP_LENGTH]
    hops[1:] += frames[:, HOP_LENGTH:]
    power = np.abs(np.fft.rfft(split_into_windowed_frames(hops.ravel()), FFT_SIZE)) ** 2
    bands = np.stack([power[:, low:high].sum(1) for low, high in pairwise(BAND_EDGE_BINS)])
    return sliding_window_view(np.sqrt(bands), SEGMENT_FRAME_COUNT, axis=1)


def normalize_segments(envelopes: Signal) -> Signal:
    """Scales each segment of each band to a norm of 1."""
    return np.asarray(envelopes / (np.linalg.norm(envelopes, axis=2, keepdims=True) + EPSILON))


def compute_stoi(clean: Signal, degraded: Signal) -> float:
    """`clean` and `degraded` are time-aligned, at 16 kHz."""
    clean_frames, degraded_frames = (
        split_into_windowed_frames(
            resample_poly(samples, ANALYSIS_RATE, SAMPLE_RATE, window=RESAMPLING_FILTER)
        )
        for samples in (clean, degraded)
    )
    levels_db = 20 * np.log10(np.linalg.norm(clean_frames, axis=1) + EPSILON)
    is_active = levels_db > levels_db.max() - DYNAMIC_RANGE_DB
    reference = normalize_segments(compute_band_envelopes(clean_frames[is_active]))
    estimate = normalize_segments(compute_band_envelopes(degraded_frames[is_active]))
    estimate = np.minimum(estimate, reference * (1 + 10 ** (-MIN_SDR_DB / 20)))
    reference, estimate = (
        normalize_segments(envelopes - envelopes.mean(2, keepdims=True))
        for envelopes in (reference, estimate)
    )
    return float(np.sum(reference * estimate, axis=2).mean())

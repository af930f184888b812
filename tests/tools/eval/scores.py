# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores denoisers on pairs of clean and noisy speech."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from tqdm import tqdm

from tools.audio import metrics
from tools.audio.mixing import Pair
from tools.audio.signals import resample
from tools.audio.stoi import compute_stoi
from tools.denoisers import format_label
from tools.eval.element import denoise_signal
from tools.report import format_table

# Each column's metric, and its number of decimal places.
METRICS = {
    "WB-PESQ": (metrics.compute_wideband_pesq, 3),
    "STOI": (compute_stoi, 4),
    "SI-SDR": (metrics.compute_si_sdr, 2),
    "SegSNR": (metrics.compute_segmental_snr, 2),
    "LSD": (metrics.compute_log_spectral_distortion, 2),
}


def score_pair(denoiser: str, pair: Pair) -> list[float]:
    clean = resample(pair.clean, pair.sample_rate)
    output = denoise_signal(denoiser, pair.noisy, pair.sample_rate)
    return [metric(clean, output) for metric, _ in METRICS.values()]


def score_pairs(denoiser: str, pairs: list[Pair]) -> list[str]:
    """Returns the mean of each of METRICS over `pairs`, formatted as table cells."""
    with ProcessPoolExecutor() as pool:
        scores = pool.map(partial(score_pair, denoiser), pairs)
        progress = tqdm(scores, denoiser or "default", len(pairs), leave=False, disable=None)
        means = np.mean(list(progress), axis=0)
    return [f"{mean:.{digits}f}" for mean, (_, digits) in zip(means, METRICS.values(), strict=True)]


def tabulate_scores(pairs: list[Pair], denoisers: list[str]) -> str:
    rows = ([format_label(denoiser), *score_pairs(denoiser, pairs)] for denoiser in denoisers)
    return format_table(["", *METRICS], rows)

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Differentiable proxies for speech quality measures, on 16 kHz clips.

Power spectra have the shape (clip, frame, bin), and each measure returns one value per clip.
"""

import numpy as np
import torch
from torch import Tensor

from tools.training.framing import BIN_HZ

SAMPLE_RATE = 16000
FFT_SIZE, HOP_SIZE, BIN_COUNT = 512, 256, 257
HANN_ENERGY = 3 * FFT_SIZE / 8

# The bands, thresholds and constants follow the perceptual model of ITU-T P.862, approximately.
BARK_BIN_COUNTS = [1] * 8 + [2, 1, 1, 1, 1, 1, 2, 1, 1] + [2] * 8 + [3, 3, 3, 3, 4, 3, 4, 5, 4, 5]
BARK_BIN_COUNTS += [6, 6, 7, 8, 9, 9, 12, 12, 15, 16, 18, 21, 25, 20]
THRESHOLD_BARKS = [0.3, 0.65, 1, 1.7, 2.4, 3.4, 4.5, 6, 8, 11, 16]
THRESHOLD_DB = [64, 48, 37, 26, 17, 7, 1, -3.4, -6, -6, -3]


def make_band_matrix(edges: list[int]) -> Tensor:
    """Returns a (bin, band) matrix that is 1 where the bin lies between the band's `edges`."""
    bins, limits = torch.arange(BIN_COUNT)[:, None], torch.tensor(edges)
    return ((bins >= limits[:-1]) & (bins < limits[1:])).float()


def aggregate_over_time(disturbance: Tensor) -> Tensor:
    """Returns P.862's L6 norm over intervals of 20 frames, followed by its L2 norm over those."""
    intervals = (disturbance.clamp(max=45) ** 6).unfold(1, 20, 10).mean(2)
    return ((intervals + 1e-6) ** (1 / 3)).mean(1).sqrt()


class PesqProxy:
    """Approximates the disturbance that raw PESQ subtracts from 4.5."""

    def __init__(self) -> None:
        hertz = torch.arange(BIN_COUNT) * BIN_HZ
        bands = make_band_matrix(np.cumsum(BARK_BIN_COUNTS).tolist())
        self.band_width = torch.linspace(0.315, 0.57, bands.shape[1])
        bark = self.band_width.cumsum(0)
        high_pass = 7.9 * hertz**4 / (hertz**4 + 100.0**4)
        self.bins_to_bark = bands * high_pass[:, None] * 6.91e-6 * BIN_HZ / self.band_width
        decibels = np.interp(bark.cpu(), THRESHOLD_BARKS, THRESHOLD_DB)
        self.threshold = torch.tensor(10 ** (decibels / 10), dtype=torch.float32)
        self.zwicker_exponent = 0.23 * (6 / (bark + 2)).clamp(1, 2) ** 0.15
        self.level_weights = ((hertz >= 350) & (hertz <= 3250)) * 2 / (FFT_SIZE * HANN_ENERGY)

    def compute_bark_density(self, power: Tensor) -> Tensor:
        level = (power * self.level_weights).sum(2).mean(1)
        return power @ self.bins_to_bark * (1e7 / (level + 1e-12))[:, None, None]

    def zero_inaudible(self, density: Tensor, margin: float) -> Tensor:
        return density * (density > margin * self.threshold)

    def compute_loudness(self, density: Tensor) -> Tensor:
        growth = torch.exp(self.zwicker_exponent * torch.log(0.5 + 0.5 * density / self.threshold))
        return 0.1866 * (2 * self.threshold) ** self.zwicker_exponent * (growth - 1).relu()

    def __call__(self, clean_power: Tensor, test_power: Tensor) -> Tensor:
        clean, test = self.compute_bark_density(clean_power), self.compute_bark_density(test_power)
        active = self.zero_inaudible(clean, 100).sum(2, keepdim=True) > 1e7
        means = [(self.zero_inaudible(x, 100) * active).mean(1, True) + 1000 for x in (clean, test)]
        clean = clean * (means[1] / means[0]).clamp(0.01, 100)
        clean_total, test_total = (self.zero_inaudible(x, 1).sum(2, True) for x in (clean, test))
        scale = (clean_total + 5e3) / (test_total + 5e3)
        test = test * (0.8 * scale + 0.2 * scale.roll(1, 1)).clamp(3e-4, 5)

        clean_loudness, test_loudness = self.compute_loudness(clean), self.compute_loudness(test)
        dead_zone = 0.25 * torch.minimum(clean_loudness, test_loudness)
        error = ((test_loudness - clean_loudness).abs() - dead_zone).relu() * self.band_width
        asymmetry = torch.exp(1.2 * torch.log((test + 50) / (clean + 50)))
        asymmetry = asymmetry.clamp(max=12) * (asymmetry - 2.5).clamp(0, 1)
        emphasis = ((clean_total[..., 0] + 1e5) / 1e7) ** -0.04
        symmetric = (error.square().sum(2) * self.band_width.sum() + 1e-6).sqrt() * emphasis
        asymmetric = (error * asymmetry).sum(2) * emphasis
        return 0.1 * aggregate_over_time(symmetric) + 0.0309 * aggregate_over_time(asymmetric)


class StoiProxy:
    """Approximates STOI (Taal et al. 2011)."""

    def __init__(self) -> None:
        edges = [round(150 * 2 ** ((2 * i - 1) / 6) / BIN_HZ) for i in range(16)]
        self.third_octave_bands = make_band_matrix(edges)

    def __call__(self, clean_power: Tensor, test_power: Tensor) -> Tensor:
        def normalize_segments(envelope: Tensor) -> Tensor:
            return envelope * (envelope.square().sum(3, keepdim=True) + 1e-12).rsqrt()

        level = clean_power.sum(2, keepdim=True)
        active = (level > 1e-4 * level.amax(1, keepdim=True)).float().unfold(1, 24, 8)
        active_count = active.sum(3, keepdim=True)
        envelopes = (
            (x @ self.third_octave_bands + 1e-10).sqrt() for x in (clean_power, test_power)
        )
        clean, test = (normalize_segments(x.unfold(1, 24, 8) * active) for x in envelopes)
        clean, test = (
            normalize_segments((x - x.sum(3, keepdim=True) / (active_count + 1e-3)) * active)
            for x in (clean, torch.minimum(test, 6.62 * clean))
        )
        weight = active_count[:, :, 0, 0]
        return ((clean * test).sum(3).mean(2) * weight).sum(1) / (weight.sum(1) + 1e-3)


def compute_sdr_db(clean: Tensor, test: Tensor) -> Tensor:
    """Returns the SDR, saturating at 35 dB. It is not scale-invariant, so gain errors count."""
    energy = clean.square().sum(1) + 1e-3
    return -10 * torch.log10((clean - test).square().sum(1) / energy + 3e-4)

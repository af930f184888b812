# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turns mixtures into batches of network inputs and loss targets."""

from typing import NamedTuple

import torch
from torch import Tensor

from tools.training import perceptual
from tools.training.data.mixtures import Mixture
from tools.training.data.signal_ops import CONTROL_HOP_SIZE, SAMPLE_RATE, compute_moving_maximum
from tools.training.framing import BAND_EDGES, LEVEL_FIRST_BAND, Framing, compute_power

HIGH_BANDS = slice(BAND_EDGES.index(perceptual.BIN_COUNT - 1), None)  # above 8 kHz
# A frame is labelled as speech if one within VAD_MARGIN_SAMPLES exceeds the sum of the thresholds.
VAD_RELATIVE_THRESHOLD, VAD_ABSOLUTE_THRESHOLD, VAD_MARGIN_SAMPLES = 0.004, 1e-4, 768


class Batch(NamedTuple):
    """The network's inputs and the loss's targets, scaled so that speech has an RMS near 1."""

    features: Tensor
    noisy_spectra: Tensor  # up to 8 kHz
    target_audio: Tensor  # at 16 kHz
    noisy_high_band_power: Tensor
    target_high_band_power: Tensor
    vad_labels: Tensor

    def select_clips(self, clips: slice) -> "Batch":
        parts = (x[clips] if x is self.target_audio else x[:, clips] for x in self)
        return Batch(*(part.clone(memory_format=torch.contiguous_format) for part in parts))


class BatchBuilder:
    def __init__(self, low_latency: bool) -> None:
        self.framing = Framing(SAMPLE_RATE, low_latency)
        self.loss_framing = Framing(perceptual.SAMPLE_RATE, low_latency)

    def compute_vad_labels(self, target_power: Tensor) -> Tensor:
        level = target_power[..., LEVEL_FIRST_BAND : perceptual.BIN_COUNT].sum(2).T
        is_active = level > VAD_RELATIVE_THRESHOLD * level.mean(1, True) + VAD_ABSOLUTE_THRESHOLD
        margin = VAD_MARGIN_SAMPLES // self.framing.hop_size
        return compute_moving_maximum(is_active.float(), 2 * margin + 1).T

    def build_batch(self, mixture: Mixture) -> Batch:
        framing = self.framing
        band_mask = (framing.upper_edge_hz <= mixture.nyquist_hz).float()
        noisy = framing.compute_stft(mixture.noisy)
        cross_spectra = framing.compute_cross_spectra(noisy)
        scale = mixture.scale[:, :: framing.hop_size // CONTROL_HOP_SIZE].T[..., None]
        scale = scale / (SAMPLE_RATE / perceptual.SAMPLE_RATE) ** 0.5
        noisy_power = cross_spectra[0] * band_mask * scale**2
        linked = framing.compute_cross_spectra(framing.compute_stft(mixture.linked_channel))
        cross_spectra[:, :, : len(mixture.linked_channel)] += linked

        bin_scale = band_mask[:, framing.band_of_bin] * scale
        target = framing.compute_stft(mixture.target) * bin_scale
        target_power = compute_power(target)
        low_bins = slice(perceptual.BIN_COUNT)
        return Batch(
            features=framing.compute_features(cross_spectra, band_mask),
            noisy_spectra=(noisy[..., low_bins] * bin_scale[..., low_bins]).contiguous(),
            target_audio=self.loss_framing.compute_inverse_stft(target[..., low_bins]),
            noisy_high_band_power=noisy_power[..., HIGH_BANDS].contiguous(),
            target_high_band_power=(target_power @ framing.bins_to_bands)[..., HIGH_BANDS].clone(),
            vad_labels=self.compute_vad_labels(target_power),
        )

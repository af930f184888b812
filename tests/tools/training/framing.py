# SPDX-License-Identifier: LGPL-2.1-or-later
"""The element's 32 ms STFT, the grouping of its bins into bands, and the network's features."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

BIN_HZ = 31.25

# Band edges in bins: one bin per band up to 3 kHz, where harmonics matter, then 24 geometrically
# spaced bands up to 8 kHz and 8 up to 24 kHz.
SINGLE_BIN_BAND_COUNT = 96
BAND_EDGES: list[int] = [
    *range(SINGLE_BIN_BAND_COUNT),
    *np.geomspace(SINGLE_BIN_BAND_COUNT, 256, 25)[:-1].round().astype(int).tolist(),
    *np.geomspace(256, 768, 9).round().astype(int).tolist(),
]
BAND_COUNT = len(BAND_EDGES) - 1

FEATURE_COUNT = 8
COMPRESSION_EXPONENT = 0.15  # applied to powers
LEVEL_FIRST_BAND = 3  # The reference level averages the single-bin bands from this index.
RUNNING_MEAN_SECONDS = 1.0
LOG_EPSILON = 0.02
POWER_EPSILON = 1e-30  # far below the rounding noise of any frame that is not silent


def make_sine_ramp(length: int) -> Tensor:
    return torch.sin(torch.pi / 2 * (torch.arange(length) + 0.5) / length)


def compute_power(spectra: Tensor) -> Tensor:
    return spectra.real.square() + spectra.imag.square()


class Framing:
    """The `economy` or `low-latency` STFT, for a `sample_rate` that is a multiple of 500 Hz.

    Audio has the shape (clip, sample), and spectra have the shape (frame, clip, bin).
    """

    def __init__(self, sample_rate: int, low_latency: bool) -> None:
        self.fft_size = size = round(sample_rate / BIN_HZ)
        self.hop_size = hop = size // (8 if low_latency else 2)
        self.hop_seconds = hop / sample_rate
        window = torch.cat([make_sine_ramp(size - hop), make_sine_ramp(hop).flip(0)])
        self.analysis_window = window / (size / 2) ** 0.5
        window_product = torch.cat([make_sine_ramp(hop), make_sine_ramp(hop).flip(0)]).square()
        self.synthesis_window = window_product / self.analysis_window[-2 * hop :]

        bins, edges = torch.arange(size // 2 + 1), torch.tensor(BAND_EDGES)
        self.upper_edge_hz = edges[1:] * BIN_HZ
        self.band_mask = (self.upper_edge_hz <= sample_rate / 2).float()
        membership = ((bins[:, None] >= edges[:-1]) & (bins[:, None] < edges[1:])) * self.band_mask
        self.bins_to_bands = membership / membership.sum(0).clamp(min=1)
        # Bins above the last band that is wholly below the Nyquist frequency take its gain.
        last_band = int(self.band_mask.sum()) - 1
        self.band_of_bin = (torch.bucketize(bins, edges, right=True) - 1).clamp(max=last_band)
        first = SINGLE_BIN_BAND_COUNT
        self.wide_band_weights = self.bins_to_bands[first:, first:].contiguous()
        angle = 2 * torch.pi * (bins * hop % size) / size
        self.phase_advance = angle.cos(), angle.sin()

    def compute_stft(self, audio: Tensor) -> Tensor:
        padded = pad(audio, (self.fft_size - self.hop_size, 0))
        frames = padded.unfold(1, self.fft_size, self.hop_size)
        return torch.fft.rfft(frames.transpose(0, 1) * self.analysis_window)

    def compute_inverse_stft(self, spectra: Tensor) -> Tensor:
        """Returns audio that is aligned with the input of `compute_stft`, and one hop shorter."""
        hop = self.hop_size
        frames = torch.fft.irfft(spectra, self.fft_size)[..., -2 * hop :] * self.synthesis_window
        return (frames[:-1, :, hop:] + frames[1:, :, :hop]).transpose(0, 1).flatten(1)

    def compute_running_mean(self, values: Tensor) -> Tensor:
        """Returns the bias-corrected exponential moving average of `values` along axis 0."""
        lag = torch.arange(len(values))[:, None] - torch.arange(len(values))
        weights = torch.exp(-self.hop_seconds / RUNNING_MEAN_SECONDS * lag.abs()) * (lag >= 0)
        return ((weights / weights.sum(1, True)) @ values.flatten(1)).view_as(values)

    def compute_cross_spectra(self, spectra: Tensor) -> Tensor:
        """Returns band means of shape (7, frame, clip, band), which linked channels sum.

        Index 0 is the power. Indices 1 to 3 are the previous frame's power and the real and
        imaginary parts of the cross-spectrum with it; 4 to 6 are the same for the next higher bin.
        """
        return self.reduce_to_bands(spectra.real, spectra.imag)

    def reduce_to_bands(self, real: Tensor, imag: Tensor) -> Tensor:
        """compute_cross_spectra without complex tensors, which torch.compile does not support."""
        cosine, sine = self.phase_advance
        rotated = real * cosine - imag * sine, real * sine + imag * cosine
        previous_frame = [pad(part[:-1], (0, 0, 0, 0, 1, 0)) for part in rotated]
        next_bin = [pad(part[..., 1:], (0, 1)) for part in (real, imag)]
        parts = [real * real + imag * imag]
        for x, y in (previous_frame, next_bin):
            parts += [x * x + y * y, real * x + imag * y, imag * x - real * y]
        bands = [part[..., SINGLE_BIN_BAND_COUNT:] @ self.wide_band_weights for part in parts]
        single_bins = torch.stack([part[..., :SINGLE_BIN_BAND_COUNT] for part in parts])
        return torch.cat([single_bins, torch.stack(bands)], 3)

    def compute_features(self, cross_spectra: Tensor, band_mask: Tensor) -> Tensor:
        """Returns level-independent features of shape (frame, clip, band, FEATURE_COUNT)."""
        power = cross_spectra[0] + POWER_EPSILON
        magnitude = power**COMPRESSION_EXPONENT
        running_mean = self.compute_running_mean(magnitude)
        level = running_mean[..., LEVEL_FIRST_BAND:SINGLE_BIN_BAND_COUNT].mean(2, keepdim=True)
        log_magnitude = torch.log(magnitude / level + LOG_EPSILON)
        parts = [log_magnitude, 2 * (log_magnitude - torch.log(running_mean / level + LOG_EPSILON))]
        for neighbor_power, real, imaginary in (cross_spectra[1:4], cross_spectra[4:]):
            parts += [2 * part / (power + neighbor_power) for part in (real, imaginary)]
        previous_power = cross_spectra[1]
        parts += [(power - previous_power) / (power + previous_power), torch.ones_like(power)]
        return torch.stack(parts, 3) * band_mask[..., None]

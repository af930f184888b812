# SPDX-License-Identifier: LGPL-2.1-or-later
"""Operations on batches of signals of shape (clip, sample)."""

import math

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, interpolate, max_pool1d

SAMPLE_RATE = 48000
CONTROL_HOP_SIZE = 192  # Gain envelopes have one control point every 4 ms.
LOG_1000 = 6.9  # An amplitude of exp(-LOG_1000 * time / T60) falls by 60 dB in T60.


def db_to_amplitude(decibels: Tensor) -> Tensor:
    return torch.exp(decibels * (math.log(10) / 20))


def compute_rms(audio: Tensor) -> Tensor:
    parts = torch.view_as_real(audio).flatten(1) if audio.is_complex() else audio
    return torch.linalg.vector_norm(parts, dim=1, keepdim=True) / audio.shape[1] ** 0.5 + 1e-9


def interpolate_linear(points: Tensor, length: int) -> Tensor:
    return interpolate(points[:, None], length, mode="linear", align_corners=True)[:, 0]


def sample_random_curve(clip_count: int, knot_count: int, length: int) -> Tensor:
    """Returns piecewise linear curves through `knot_count` standard normal values."""
    return interpolate_linear(torch.randn(clip_count, knot_count), length)


def apply_envelope(audio: Tensor, envelope: Tensor) -> Tensor:
    """Multiplies `audio` by `envelope`, interpolated linearly. Its length divides the audio's."""
    segments = audio.unflatten(1, (envelope.shape[1], -1))
    slope = envelope.diff(append=envelope[:, -1:])[..., None]
    ramp = torch.arange(segments.shape[2]) / segments.shape[2]
    return torch.addcmul(envelope[..., None], slope, ramp).mul_(segments).flatten(1)


def compute_moving_average(values: Tensor, width: int, zero_padded: bool = True) -> Tensor:
    return avg_pool1d(values, width, 1, width // 2, count_include_pad=zero_padded)


def compute_moving_maximum(values: Tensor, width: int) -> Tensor:
    return max_pool1d(values, width, 1, width // 2)


def compute_relative_power(audio: Tensor, point_count: int) -> Tensor:
    """Returns the power averaged over `point_count` control points, over the clip's mean power."""
    power = audio.unflatten(1, (-1, CONTROL_HOP_SIZE)).square().mean(2)
    power = power / (power.mean(1, True) + 1e-18)
    return compute_moving_average(power, point_count, zero_padded=False)

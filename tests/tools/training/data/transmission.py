# SPDX-License-Identifier: LGPL-2.1-or-later
"""Simulates processing upstream of the element: band limits, mutes, gates, AGC and codecs."""

import torch
from torch import Tensor, where
from torch.fft import irfft, rfft
from torch.nn.functional import pad

from tools.training.data.clip_axes import ClipAxes
from tools.training.data.distributions import Bernoulli, LogUniform, Uniform
from tools.training.data.signal_ops import (
    compute_moving_maximum,
    compute_relative_power,
    db_to_amplitude,
    interpolate_linear,
)
from tools.training.framing import compute_power

HAS_LOW_PASS, LOW_PASS_HZ, NO_LOW_PASS_HZ = Bernoulli(0.2), LogUniform(3600, 20000), 30000
LOW_PASS_RELATIVE_TRANSITION = LogUniform(0.002, 0.02)
ANTI_ALIAS_RELATIVE_CUTOFF = Uniform(0.9, 1.1)
STOP_BAND_DB = Uniform(-110, -50)
HAS_HIGH_PASS, HIGH_PASS_HZ, HIGH_PASS_ORDER = Bernoulli(0.2), LogUniform(40, 300), Uniform(2, 6)
IS_TELEPHONE, NARROWBAND_IS_TELEPHONE = Bernoulli(0.03), Bernoulli(0.4)
NARROWBAND_NYQUIST_HZ, TELEPHONE_LOW_HZ, TELEPHONE_HIGH_HZ = 4000, 300, 3400

HAS_MUTE, STARTS_MUTED = Bernoulli(0.24), Bernoulli(0.4)
BEFORE_CLIP_SECONDS, MAX_MUTE_START_FRACTION = -9, 0.7
MUTE_SECONDS, MUTE_FADE_SECONDS = LogUniform(0.03, 3.5), LogUniform(0.002, 0.6)
MUTE_IS_PARTIAL, PARTIAL_MUTE_DB = Bernoulli(0.5), Uniform(-70, -10)

# Widths and delays are in control points.
HAS_GATE, GATE_THRESHOLD, GATE_FLOOR_DB = Bernoulli(0.04), LogUniform(0.2, 1.5), Uniform(-60, -15)
GATE_POWER_WIDTH, GATE_HOLD_WIDTH, GATE_DELAY = 5, 61, 32
HAS_AGC, AGC_EXPONENT = Bernoulli(0.07), Uniform(0.15, 0.45)
AGC_POWER_WIDTH, AGC_DELAY, AGC_POWER_FLOOR = 75, 30, 1e-3

CODEC_HOP_SIZE = 768
CODEC_BAND_WIDTHS = (1, 4, 16)  # in bins
CODEC_USES_WIDTH = Bernoulli(0.45)
CODEC_LOG_THRESHOLD, CODEC_THRESHOLD_JITTER = Uniform(-1.5, 0.7), 0.4
CODEC_HOLE_GAIN = LogUniform(0.003, 0.3)


def sample_channel_response(axes: ClipAxes, nyquist_hz: Tensor) -> Tensor:
    """Returns the band-pass response of the stream's sample rate, a codec or a telephone line."""
    count = len(nyquist_hz)
    high = where(HAS_LOW_PASS.sample(count), LOW_PASS_HZ.sample(count), NO_LOW_PASS_HZ)
    is_narrowband = nyquist_hz == NARROWBAND_NYQUIST_HZ
    is_telephone = IS_TELEPHONE.sample(count)
    is_telephone |= is_narrowband & NARROWBAND_IS_TELEPHONE.sample(count)
    high = where(is_telephone, TELEPHONE_HIGH_HZ, high)
    high = torch.minimum(high, nyquist_hz * ANTI_ALIAS_RELATIVE_CUTOFF.sample(count))
    low = where(HAS_HIGH_PASS.sample(count), HIGH_PASS_HZ.sample(count), 1)
    low = where(is_telephone, TELEPHONE_LOW_HZ, low)
    transition_hz = high * LOW_PASS_RELATIVE_TRANSITION.sample(count)
    low_pass = torch.sigmoid((high - axes.hertz) / transition_hz)
    low_pass = low_pass + db_to_amplitude(STOP_BAND_DB.sample(count))
    return low_pass * (axes.hertz / low).clamp(max=1) ** HIGH_PASS_ORDER.sample(count)


def sample_mute_gain(axes: ClipAxes, count: int) -> Tensor:
    start_seconds = Uniform(0, MAX_MUTE_START_FRACTION * axes.seconds)
    start = where(STARTS_MUTED.sample(count), BEFORE_CLIP_SECONDS, start_seconds.sample(count))
    end = start.relu() + MUTE_SECONDS.sample(count)
    depth = axes.make_trapezoid(start, end, MUTE_FADE_SECONDS.sample(count)) * HAS_MUTE.sample(
        count
    )
    floor = db_to_amplitude(PARTIAL_MUTE_DB.sample(count)) * MUTE_IS_PARTIAL.sample(count)
    return 1 - depth * (1 - floor)


def sample_gate_gain(audio: Tensor) -> Tensor:
    count = len(audio)
    is_loud = compute_relative_power(audio, GATE_POWER_WIDTH) > GATE_THRESHOLD.sample(count)
    is_open = compute_moving_maximum(is_loud.float(), GATE_HOLD_WIDTH).roll(GATE_DELAY, 1)
    floor = db_to_amplitude(GATE_FLOOR_DB.sample(count))
    return 1 - (1 - is_open) * (1 - floor) * HAS_GATE.sample(count)


def sample_agc_gain(audio: Tensor) -> Tensor:
    power = compute_relative_power(audio, AGC_POWER_WIDTH).roll(AGC_DELAY, 1)
    gain = (power + AGC_POWER_FLOOR) ** -AGC_EXPONENT.sample(len(audio))
    return where(HAS_AGC.sample(len(audio)), gain, 1)


def sample_gain_envelope(axes: ClipAxes, audio: Tensor) -> Tensor:
    """Returns the per-sample gain of a random mute, noise gate and automatic gain control."""
    gain = sample_mute_gain(axes, len(audio)) * sample_gate_gain(audio) * sample_agc_gain(audio)
    return interpolate_linear(gain, axes.length)


def simulate_codec(target: Tensor, noisy: Tensor) -> tuple[Tensor, Tensor]:
    """Attenuates each frame's weak bands, as low-bit-rate codecs and phones' suppressors do.

    The bands are chosen from `noisy`, and the same gains are applied to `target`.
    """
    count, hop = len(noisy), CODEC_HOP_SIZE
    window = torch.hann_window(2 * hop).sqrt()
    padded = pad(torch.stack([target, noisy]), (hop, hop))
    spectra = rfft(padded.unfold(2, 2 * hop, hop) * window)[..., :-1]
    power = compute_power(spectra[1]) + 1e-15
    gain = torch.ones_like(power)
    for width in CODEC_BAND_WIDTHS:
        log_power = power.unflatten(2, (-1, width)).mean(3).log()
        threshold = log_power.mean(1, True) + CODEC_LOG_THRESHOLD.sample(count)[..., None]
        is_hole = log_power + CODEC_THRESHOLD_JITTER * torch.randn_like(log_power) < threshold
        is_hole &= CODEC_USES_WIDTH.sample(count)[..., None]
        band_gain = where(is_hole, CODEC_HOLE_GAIN.sample(count)[..., None], 1)
        gain = gain * band_gain.repeat_interleave(width, 2)
    frames = irfft(spectra * gain, 2 * hop) * window
    target, noisy = (frames[:, :, :-1, hop:] + frames[:, :, 1:, :hop]).flatten(2)
    return target, noisy

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Mixes speech and noise into training examples at 48 kHz, on the default device."""

from typing import NamedTuple

import torch
from torch import Tensor, where
from torch.fft import irfft

from tools.training.data.clip_axes import ClipAxes
from tools.training.data.distributions import Bernoulli, LogUniform, Uniform
from tools.training.data.noise import sample_noise
from tools.training.data.signal_ops import (
    apply_envelope,
    compute_moving_average,
    compute_moving_maximum,
    compute_relative_power,
    compute_rms,
    db_to_amplitude,
)
from tools.training.data.sources import Sources
from tools.training.data.speech import sample_speech
from tools.training.data.transmission import (
    sample_channel_response,
    sample_gain_envelope,
    simulate_codec,
)

# The simulated streams' Nyquist frequencies, each repeated in proportion to its probability.
NYQUIST_CHOICES_HZ = [4000] * 2 + [8000] * 8 + [11025, 12000, 16000, 22050] + [24000] * 6
HAS_SPEECH = Bernoulli(0.88)
HAS_LOW_SNR, LOW_SNR_DB, HIGH_SNR_DB = Bernoulli(0.8), Uniform(-5, 22), Uniform(22, 60)
# After a change of talker, the level and the room differ. The SNR is that of the quieter talker.
HAS_TALKER_CHANGE, TALKER_CHANGE_FRACTIONS = Bernoulli(0.2), (0.2, 0.65)
FIRST_TALKER_EXCESS_DB, TALKER_GAP_SECONDS = Uniform(-14, 30), Uniform(0.05, 0.6)
TALKER_FADE_SECONDS = 0.04
HAS_NOISE_STEP, NOISE_STEP_DB, NOISE_FADE_SECONDS = Bernoulli(0.1), Uniform(-25, 15), 0.02
HAS_BURST, BURST_SECONDS, BURST_DB = Bernoulli(0.05), LogUniform(0.05, 1.5), Uniform(5, 35)
HAS_CLIPPING, CLIPPING_CREST_FACTOR, NO_CLIPPING_CREST_FACTOR = (
    Bernoulli(0.04),
    Uniform(1.5, 5),
    1e3,
)
HAS_DITHER, DITHER_DB = Bernoulli(0.8), Uniform(-95, -50)
SPEECH_RMS = 0.05
NOISY_POWER_WEIGHT = 0.1  # in Mixture.scale

# One clip in this many passes through a codec, and one has a second, linked channel.
CLIPS_PER_SPECIAL_CLIP = 12
LINKED_SPEECH_GAIN, LINKED_NOISE_GAIN = Uniform(0.3, 1.4), LogUniform(0.3, 1.4)

# Noise under speech fades into the target over this range of SNRs. Widths are in control points.
MASKED_NOISE_SNR_DB = (30, 42)
ACTIVITY_THRESHOLD, ACTIVITY_WIDTH, ACTIVITY_HOLD_WIDTH, ACTIVITY_DELAY = 1e-3, 5, 37, 12
NOISE_POWER_WIDTH = 13


class Mixture(NamedTuple):
    """A batch of training examples. Every field has one row per clip, except `linked_channel`."""

    target: Tensor
    noisy: Tensor
    linked_channel: Tensor  # a second noisy channel for the first few clips
    nyquist_hz: Tensor
    scale: Tensor  # an envelope that brings the speech's RMS near 1, or the noise's without speech


def compute_ramp(values: Tensor, low: float, high: float) -> Tensor:
    return ((values - low) / (high - low)).clamp(0, 1)


def extract_masked_noise(noise: Tensor, speech: Tensor) -> Tensor:
    """Returns the part of `noise` that active `speech`, of RMS 1, masks.

    It stays in the target: removing it would also remove weak phonemes that recognisers need.
    """
    is_active = (compute_relative_power(speech, ACTIVITY_WIDTH) > ACTIVITY_THRESHOLD).float()
    is_active = compute_moving_maximum(is_active, ACTIVITY_HOLD_WIDTH).roll(ACTIVITY_DELAY, 1)
    noise_power = compute_relative_power(noise, NOISE_POWER_WIDTH).clamp(min=1)
    snr_db = -10 * torch.log10(noise_power * compute_rms(noise) ** 2)
    activity = compute_moving_average(is_active, ACTIVITY_WIDTH)
    return apply_envelope(noise, activity * compute_ramp(snr_db, *MASKED_NOISE_SNR_DB))


def change_talkers(axes: ClipAxes, target: Tensor, speech: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Continues some clips with the previous clip's talker, who has another room and level.

    Returns `target` and `speech` with an RMS near 1, and the envelope of the talkers' levels.
    """
    count, rms = len(speech), compute_rms(speech)
    has_change = HAS_TALKER_CHANGE.sample(count)
    end = Uniform(*TALKER_CHANGE_FRACTIONS).sample(count) * axes.seconds
    is_first = 1 - axes.make_step(end - TALKER_FADE_SECONDS, TALKER_FADE_SECONDS) * has_change
    restart = end + TALKER_GAP_SECONDS.sample(count)
    is_second = axes.make_step(restart, TALKER_FADE_SECONDS) * has_change
    target, speech = (
        apply_envelope(x, is_first / rms) + apply_envelope((x / rms).roll(1, 0), is_second)
        for x in (target, speech)
    )
    excess_db = FIRST_TALKER_EXCESS_DB.sample(count) * has_change
    level_db = excess_db.relu() - excess_db * axes.make_step(end, TALKER_FADE_SECONDS)
    return target, speech, db_to_amplitude(level_db)


def sample_noise_burst(axes: ClipAxes, noise: Tensor, end: Tensor) -> Tensor:
    """Returns a loud excerpt of another clip's `noise` that stops at `end` seconds, or zeros."""
    count = len(noise)
    envelope = axes.make_trapezoid(end - BURST_SECONDS.sample(count), end, NOISE_FADE_SECONDS)
    envelope = envelope * HAS_BURST.sample(count) * db_to_amplitude(BURST_DB.sample(count))
    return apply_envelope((noise / compute_rms(noise)).roll(1, 0), envelope)


def sample_output_gain(axes: ClipAxes, noisy: Tensor) -> Tensor:
    """Returns the per-sample gain that sets the level, and applies clipping, mutes and AGC."""
    count = len(noisy)
    crest_factor = where(
        HAS_CLIPPING.sample(count), CLIPPING_CREST_FACTOR.sample(count), NO_CLIPPING_CREST_FACTOR
    )
    overload = (noisy.abs() / (crest_factor * compute_rms(noisy))).clamp(min=1)
    return SPEECH_RMS * sample_gain_envelope(axes, noisy) / overload


def sample_linked_channel(speech: Tensor, noise: Tensor) -> Tensor:
    """Returns a second microphone's signal: the same `speech`, with time-shifted `noise`."""
    count, length = noise.shape
    shifted_noise = noise.roll(length // 3, 1) * LINKED_NOISE_GAIN.sample(count)
    return speech * LINKED_SPEECH_GAIN.sample(count) + shifted_noise


class MixtureGenerator:
    """Generates clips of `length` samples from PyTorch's global random number generator."""

    def __init__(self, sources: Sources, length: int) -> None:
        self.sources, self.axes = sources, ClipAxes(length)
        self.nyquist_choices = torch.tensor(NYQUIST_CHOICES_HZ)

    def sample_batch(self, count: int) -> Mixture:
        axes, choices = self.axes, self.nyquist_choices
        nyquist_hz = choices[torch.randint(len(choices), (count, 1))]
        response = sample_channel_response(axes, nyquist_hz)
        noise = sample_noise(self.sources, axes, count)
        spectra = (*sample_speech(self.sources, axes, count), noise)
        target, speech, noise = (irfft(spectrum * response) for spectrum in spectra)
        step_time = Uniform(0, axes.seconds).sample(count)
        step_size = db_to_amplitude(NOISE_STEP_DB.sample(count) * HAS_NOISE_STEP.sample(count)) - 1
        noise = apply_envelope(noise, 1 + step_size * axes.make_step(step_time, NOISE_FADE_SECONDS))

        snr_db = where(
            HAS_LOW_SNR.sample(count), LOW_SNR_DB.sample(count), HIGH_SNR_DB.sample(count)
        )
        target, speech, level = change_talkers(axes, target, speech)
        has_speech = HAS_SPEECH.sample(count)
        target, speech, level = (
            target * has_speech,
            speech * has_speech,
            where(has_speech, level, 1),
        )
        # The noise is divided by `level` here, and everything is multiplied by it below.
        noise = apply_envelope(noise, db_to_amplitude(-snr_db) / compute_rms(noise) / level)
        target, noisy = target + extract_masked_noise(noise, speech), speech + noise

        gain = sample_output_gain(axes, noisy)
        dither = SPEECH_RMS * db_to_amplitude(DITHER_DB.sample(count)) * HAS_DITHER.sample(count)
        noisy_power = compute_rms(noisy * gain) ** 2 + dither**2
        scale = (compute_rms(target * gain) ** 2 + NOISY_POWER_WEIGHT * noisy_power).rsqrt() / level
        gain = apply_envelope(gain, level)
        noisy = (noisy + sample_noise_burst(axes, noise, step_time)) * gain
        target, noisy = target * gain, noisy + dither * torch.randn(count, axes.length)

        special_count = max(count // CLIPS_PER_SPECIAL_CLIP, 1)
        coded, linked = slice(-special_count, None), slice(special_count)
        target[coded], noisy[coded] = simulate_codec(target[coded], noisy[coded])
        linked_channel = sample_linked_channel(speech[linked], noise[linked]) * gain[linked]
        return Mixture(target, noisy, linked_channel, nyquist_hz, scale)

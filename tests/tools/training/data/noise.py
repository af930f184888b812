# SPDX-License-Identifier: LGPL-2.1-or-later
"""The noise of a mixture: up to two recordings, plus coloured Gaussian noise."""

import torch
from torch import Tensor, where
from torch.fft import rfft

from tools.training.data.clip_axes import ClipAxes
from tools.training.data.distributions import Bernoulli, LogUniform, Normal, Uniform
from tools.training.data.reverb import sample_rir
from tools.training.data.signal_ops import apply_envelope, compute_rms, db_to_amplitude
from tools.training.data.sources import Sources

HAS_RECORDING, HAS_SECOND_RECORDING = Bernoulli(0.88), Bernoulli(0.55)
HAS_REVERB = Bernoulli(0.4)
COMPONENT_LEVEL_DB = Normal(0, 4)
MODULATION_KNOT_COUNT = 12

RECORDING_SPEED = LogUniform(0.65, 1.5)
RECORDING_LOOP_PROBABILITY = 0.8
RECORDING_ONSET_PROBABILITY = 0.2  # so that some streams start with a door slam or a cough
RECORDING_MODULATION_DB = Uniform(-25, 9)  # A negative value means no modulation.
RECORDING_TILT_DB_PER_OCTAVE, RECORDING_TILT_LOWEST_OCTAVE = Normal(-0.5, 2), -4
RECORDING_EQUALIZER_KNOT_COUNT, RECORDING_EQUALIZER_DB = 14, Uniform(0, 6)

GAUSSIAN_IS_WHITE = Bernoulli(0.08)
GAUSSIAN_IS_WEAK, WEAK_GAUSSIAN_GAIN = Bernoulli(0.65), LogUniform(0.003, 0.3)
GAUSSIAN_CORNER_OCTAVE = Uniform(-5.5, -1.5)  # relative to 1 kHz; the spectrum is flat below it
GAUSSIAN_TILT_DB_PER_OCTAVE = Uniform(-9, 0.5)
GAUSSIAN_EQUALIZER_KNOT_COUNT, GAUSSIAN_EQUALIZER_DB = 24, Uniform(0, 5)
GAUSSIAN_MODULATION_DB = Uniform(-4, 4)  # A negative value means no modulation.


def sample_recorded_noise(sources: Sources, axes: ClipAxes, count: int) -> Tensor:
    audio, bandwidth_hz = sources.noises.sample_excerpts(
        RECORDING_SPEED.sample(count),
        axes.length,
        loop_probability=RECORDING_LOOP_PROBABILITY,
        onset_probability=RECORDING_ONSET_PROBABILITY,
    )
    modulation_db = RECORDING_MODULATION_DB.sample(count).relu()
    audio = apply_envelope(audio, axes.sample_gain_modulation(MODULATION_KNOT_COUNT, modulation_db))
    octaves = axes.octaves.clamp(min=RECORDING_TILT_LOWEST_OCTAVE)
    tilt = db_to_amplitude(octaves * RECORDING_TILT_DB_PER_OCTAVE.sample(count))
    equalizer_db = RECORDING_EQUALIZER_DB.sample(count)
    response = axes.sample_equalizer(RECORDING_EQUALIZER_KNOT_COUNT, equalizer_db) * tilt
    return axes.extend_bandwidth(rfft(audio), bandwidth_hz) * response


def sample_gaussian_noise(axes: ClipAxes, count: int) -> Tensor:
    octaves = torch.maximum(axes.octaves, GAUSSIAN_CORNER_OCTAVE.sample(count))
    tilt = db_to_amplitude(octaves * GAUSSIAN_TILT_DB_PER_OCTAVE.sample(count))
    is_white = GAUSSIAN_IS_WHITE.sample(count)
    equalizer_db = GAUSSIAN_EQUALIZER_DB.sample(count)
    response = tilt * axes.sample_equalizer(GAUSSIAN_EQUALIZER_KNOT_COUNT, equalizer_db)
    modulation_db = GAUSSIAN_MODULATION_DB.sample(count).relu()
    modulation = axes.sample_gain_modulation(MODULATION_KNOT_COUNT, modulation_db)
    audio = apply_envelope(torch.randn(count, axes.length), modulation)
    return rfft(audio) * where(is_white, 1, response)


def sample_noise(sources: Sources, axes: ClipAxes, count: int) -> Tensor:
    """Returns the summed components' spectra, at an arbitrary level."""
    first = sample_recorded_noise(sources, axes, count)
    first = first * rfft(sample_rir(sources.rir_tails, count, HAS_REVERB), axes.length)
    has_recording = HAS_RECORDING.sample(count)
    is_weak = has_recording & GAUSSIAN_IS_WEAK.sample(count)
    gaussian_gain = where(is_weak, WEAK_GAUSSIAN_GAIN.sample(count), 1)
    second = sample_recorded_noise(sources, axes, count)
    has_second = has_recording & HAS_SECOND_RECORDING.sample(count)
    gaussian = sample_gaussian_noise(axes, count)

    gains = torch.cat([has_recording, has_second, gaussian_gain], 1)
    levels = (gains * db_to_amplitude(COMPONENT_LEVEL_DB.sample(3 * count).view(-1, 3))).chunk(3, 1)
    first, second, gaussian = (
        spectra * (level / compute_rms(spectra))
        for spectra, level in zip((first, second, gaussian), levels, strict=True)
    )
    return first + second + gaussian

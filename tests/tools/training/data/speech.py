# SPDX-License-Identifier: LGPL-2.1-or-later
"""The speech of a mixture: excerpts with random speed, pauses, timbre and reverberation."""

import torch
from torch import Tensor, where
from torch.fft import rfft

from tools.training.data.clip_axes import ClipAxes
from tools.training.data.distributions import Bernoulli, LogUniform, Normal, Uniform
from tools.training.data.reverb import sample_rir, shorten_rir
from tools.training.data.signal_ops import (
    SAMPLE_RATE,
    apply_envelope,
    compute_moving_average,
    compute_moving_maximum,
    compute_relative_power,
    db_to_amplitude,
)
from tools.training.data.sources import Sources

HAS_SPEED_CHANGE, SPEED = Bernoulli(0.7), LogUniform(0.85, 1.18)
HAS_EXTREME_SPEED, EXTREME_SPEED = Bernoulli(0.05), LogUniform(0.72, 1.7)
ONSET_PROBABILITY = 0.5  # of an excerpt starting at its recording's first sound
HAS_LEADING_PAUSE = Bernoulli(0.6)
MIN_LEADING_PAUSE_SECONDS, MAX_LEADING_PAUSE_FRACTION = 0.08, 0.45

# An expander removes the recording's own noise from its pauses. Widths are in control points.
EXPANDER_THRESHOLD = LogUniform(1e-4, 1.5e-3)
EXPANDER_POWER_WIDTH, EXPANDER_HOLD_WIDTH, EXPANDER_SMOOTHING_WIDTH = 5, 21, 9
MODULATION_KNOT_COUNT, MODULATION_DB = 5, Uniform(0, 4)

# The first turn ends at a fraction of the clip, and a second follows after a gap.
TURN_END_FRACTIONS = (0.3, 1.5)
TURN_GAP_SECONDS = LogUniform(0.2, 4)
HAS_OVERLAP, OVERLAP_SECONDS = Bernoulli(0.1), 0.8
HAS_SECOND_TALKER, SECOND_TALKER_GAIN = Bernoulli(0.4), LogUniform(0.25, 2)
FIRST_TURN_FADE_SECONDS, SECOND_TURN_FADE_SECONDS = LogUniform(0.006, 0.04), 0.04

HAS_SIBILANT = Bernoulli(0.4)
SIBILANT_LEAD_SECONDS = Uniform(0.05, 0.13)
SIBILANT_OVERLAP_SECONDS, SIBILANT_FADE_SECONDS = 0.02, 0.01
SIBILANT_LEVEL_DB = Uniform(-22, -4)
SIBILANT_LOW_HZ, SIBILANT_LOW_TRANSITION_HZ = Uniform(2500, 5000), 200
SIBILANT_HIGH_HZ, SIBILANT_HIGH_TRANSITION_HZ = Uniform(8000, 15000), 900

TILT_DB_PER_OCTAVE, TILT_OCTAVE_RANGE = Normal(0, 1.5), (-2, 3)
HIGH_PASS_HZ, HIGH_PASS_ORDER = Uniform(30, 70), 4
EQUALIZER_KNOT_COUNT, EQUALIZER_DB = 12, Uniform(0, 5)
HAS_REVERB = Bernoulli(0.5)


def sample_expander_gain(audio: Tensor) -> Tensor:
    power = compute_relative_power(audio, EXPANDER_POWER_WIDTH)
    power = compute_moving_maximum(power, EXPANDER_HOLD_WIDTH)
    power = compute_moving_average(power, EXPANDER_SMOOTHING_WIDTH, zero_padded=False)
    return power / (power + EXPANDER_THRESHOLD.sample(len(audio)))


def split_into_turns(axes: ClipAxes, audio: Tensor, start: Tensor) -> tuple[Tensor, Tensor]:
    """Returns `audio` cut into two turns, the first at `start`, and the second one's start time."""
    count = len(audio)
    end = Uniform(*(fraction * axes.seconds for fraction in TURN_END_FRACTIONS)).sample(count)
    restart = end + TURN_GAP_SECONDS.sample(count) - OVERLAP_SECONDS * HAS_OVERLAP.sample(count)
    second = where(
        HAS_SECOND_TALKER.sample(count), audio.roll(1, 0) * SECOND_TALKER_GAIN.sample(count), audio
    )
    first_envelope = axes.make_trapezoid(start, end, FIRST_TURN_FADE_SECONDS.sample(count))
    second_envelope = axes.make_step(restart, SECOND_TURN_FADE_SECONDS)
    return apply_envelope(audio, first_envelope) + apply_envelope(second, second_envelope), restart


def synthesize_sibilants(axes: ClipAxes, *start_times: Tensor) -> Tensor:
    """Returns spectra of fricative noise before each of `start_times`.

    Excerpts often start in mid-word, whereas real speech after a pause often starts with an /s/.
    """
    count = len(start_times[0])
    envelope = torch.zeros(count, len(axes.time))
    for start in start_times:
        onset = start - SIBILANT_LEAD_SECONDS.sample(count)
        burst = axes.make_trapezoid(onset, start + SIBILANT_OVERLAP_SECONDS, SIBILANT_FADE_SECONDS)
        burst = burst * HAS_SIBILANT.sample(count)
        envelope += burst * db_to_amplitude(SIBILANT_LEVEL_DB.sample(count))
    low, high = SIBILANT_LOW_HZ.sample(count), SIBILANT_HIGH_HZ.sample(count)
    high_pass = torch.sigmoid((axes.hertz - low) / SIBILANT_LOW_TRANSITION_HZ)
    low_pass = torch.sigmoid((high - axes.hertz) / SIBILANT_HIGH_TRANSITION_HZ)
    return rfft(apply_envelope(torch.randn(count, axes.length), envelope)) * (high_pass * low_pass)


def sample_microphone_response(axes: ClipAxes, count: int) -> Tensor:
    tilt_db = axes.octaves.clamp(*TILT_OCTAVE_RANGE) * TILT_DB_PER_OCTAVE.sample(count)
    high_pass = (axes.hertz / HIGH_PASS_HZ.sample(count)).clamp(max=1) ** HIGH_PASS_ORDER
    equalizer = axes.sample_equalizer(EQUALIZER_KNOT_COUNT, EQUALIZER_DB.sample(count))
    return equalizer * db_to_amplitude(tilt_db) * high_pass


def sample_speech(sources: Sources, axes: ClipAxes, count: int) -> tuple[Tensor, Tensor]:
    """Returns the spectra of the target speech, and of the same speech with full reverberation."""
    speed = where(HAS_SPEED_CHANGE.sample(count), SPEED.sample(count), 1)
    speed = where(HAS_EXTREME_SPEED.sample(count), EXTREME_SPEED.sample(count), speed)
    audio, bandwidth_hz = sources.voices.sample_excerpts(
        speed, axes.length, onset_probability=ONSET_PROBABILITY
    )
    pause = LogUniform(MIN_LEADING_PAUSE_SECONDS, MAX_LEADING_PAUSE_FRACTION * axes.seconds)
    start = where(HAS_LEADING_PAUSE.sample(count), pause.sample(count), -1)
    delay = (start.relu() * SAMPLE_RATE).long()
    audio = audio.gather(1, (torch.arange(axes.length) - delay) % axes.length)
    gain = sample_expander_gain(audio)
    gain = gain * axes.sample_gain_modulation(MODULATION_KNOT_COUNT, MODULATION_DB.sample(count))
    audio, restart = split_into_turns(axes, apply_envelope(audio, gain), start)

    response = sample_microphone_response(axes, count)
    spectra = axes.extend_bandwidth(rfft(audio), bandwidth_hz)
    spectra = (spectra + synthesize_sibilants(axes, start, restart)) * response
    rir = sample_rir(sources.rir_tails, count, HAS_REVERB)
    return spectra * rfft(shorten_rir(rir), axes.length), spectra * rfft(rir, axes.length)

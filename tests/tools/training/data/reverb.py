# SPDX-License-Identifier: LGPL-2.1-or-later
"""Random room impulse responses (RIRs), one second long."""

import torch
from torch import Tensor

from tools.training.data.distributions import Bernoulli, LogUniform, Uniform
from tools.training.data.signal_ops import (
    LOG_1000,
    SAMPLE_RATE,
    compute_moving_average,
    compute_rms,
    db_to_amplitude,
)

USE_RECORDED_TAIL = Bernoulli(0.55)
T60_SECONDS = LogUniform(0.15, 1.4)
REVERB_TO_DIRECT_DB = Uniform(-16, 8)

# In a synthetic tail the echo density grows with time, and the high frequencies decay faster.
MIXING_SECONDS = LogUniform(0.01, 0.2)
MIN_ECHO_DENSITY = 0.003
PRE_DELAY_SECONDS = Uniform(0, 0.008)
TREBLE_DECAY_SECONDS = LogUniform(0.03, 1)
LOW_PASS_WIDTHS = (7, 9)  # two moving averages, in samples

# The target keeps the early reflections, and an extra decay shortens the rest.
EARLY_REFLECTION_SECONDS = 0.015
TARGET_T60_SECONDS = 0.1


def make_time_axis() -> Tensor:
    return torch.arange(SAMPLE_RATE) / SAMPLE_RATE


def synthesize_tails(count: int) -> Tensor:
    time = make_time_axis()
    density = (time / MIXING_SECONDS.sample(count)) ** 2 + MIN_ECHO_DENSITY
    echoes = torch.randn(count, len(time)) * (torch.rand(count, len(time)) < density)
    echoes = echoes * density.clamp(max=1).rsqrt() * (time > PRE_DELAY_SECONDS.sample(count))
    low_passed = echoes
    for width in LOW_PASS_WIDTHS:
        low_passed = compute_moving_average(low_passed, width)
    return torch.lerp(low_passed, echoes, torch.exp(-time / TREBLE_DECAY_SECONDS.sample(count)))


def sample_rir(recorded_tails: Tensor, count: int, has_reverb: Bernoulli) -> Tensor:
    """Returns unit impulses, each followed by a recorded or synthetic tail if it `has_reverb`."""
    time = make_time_axis()
    recorded = recorded_tails[torch.randint(len(recorded_tails), (count,))]
    synthetic = synthesize_tails(count)
    tail = torch.where(USE_RECORDED_TAIL.sample(count), recorded, synthetic)
    tail = tail * torch.exp(-LOG_1000 * time / T60_SECONDS.sample(count))
    tail = tail / compute_rms(tail) / len(time) ** 0.5
    tail = tail * db_to_amplitude(REVERB_TO_DIRECT_DB.sample(count))
    return tail * has_reverb.sample(count) + (time == 0)


def shorten_rir(rir: Tensor) -> Tensor:
    """Returns the RIR of the training target."""
    late_time = (make_time_axis() - EARLY_REFLECTION_SECONDS).relu()
    return rir * torch.exp(-LOG_1000 * late_time / TARGET_T60_SECONDS)

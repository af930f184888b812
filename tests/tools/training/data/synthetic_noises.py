# SPDX-License-Identifier: LGPL-2.1-or-later
"""Synthesisers of noises that are rare in the corpus. Each returns `count` clips."""

import torch
from torch import Tensor, where
from torch.fft import irfft, rfft

from tools.training.data.distributions import Bernoulli, LogUniform, Uniform
from tools.training.data.signal_ops import (
    SAMPLE_RATE,
    compute_rms,
    db_to_amplitude,
    interpolate_linear,
    sample_random_curve,
)
from tools.training.data.synthetic_voices import CLIP_LENGTH, make_time_axis


def place_random_events(event: Tensor, event_rate_hz: Tensor) -> Tensor:
    """Repeats `event` at Poisson-distributed times, with normally distributed gains."""
    shape = len(event), CLIP_LENGTH
    impulses = (torch.rand(shape) < event_rate_hz / SAMPLE_RATE) * torch.randn(shape)
    return irfft(rfft(impulses) * rfft(event, CLIP_LENGTH))


def synthesize_impacts(count: int) -> Tensor:
    """Returns noise bursts with up to six decaying resonances: dishes, keys and knocks."""
    audio = 1e-4 * torch.randn(count, CLIP_LENGTH)
    time, event_rate_hz = make_time_axis()[: SAMPLE_RATE // 2], LogUniform(0.2, 5).sample(count)
    for _ in range(4):
        event = torch.randn(count, len(time))
        event *= torch.exp(-time / LogUniform(1e-3, 0.03).sample(count))
        decay_seconds = LogUniform(0.003, 0.1).sample(count)
        for _ in range(6):
            resonance = torch.sin(2 * torch.pi * LogUniform(80, 12000).sample(count) * time)
            resonance *= torch.exp(-time / decay_seconds / Uniform(0.4, 1.5).sample(count))
            event += resonance * Bernoulli(0.4).sample(count)
        audio += place_random_events(event, event_rate_hz)
    return audio


def synthesize_strings(count: int) -> Tensor:
    """Returns diatonic notes with decaying partials of constant frequency: piano and guitar."""
    audio = 1e-4 * torch.randn(count, CLIP_LENGTH)
    time, event_rate_hz = make_time_axis()[: 3 * SAMPLE_RATE], LogUniform(0.1, 0.6).sample(count)
    tonic_hz, rolloff = LogUniform(65, 260).sample(count), Uniform(0.4, 2).sample(count)
    decay_seconds = LogUniform(0.15, 1.2).sample(count)
    inharmonicity = LogUniform(1e-5, 6e-4).sample(count)
    for _ in range(10):
        pitch_hz = tonic_hz * 2 ** ((torch.randint(18, (count, 1)) * 12 / 7).floor() / 12)
        attack = torch.randn(count, len(time)) * torch.exp(-time / 0.006)
        note = attack * LogUniform(0.01, 1).sample(count)
        for k in range(1, 20):
            partial_hz = k * pitch_hz * (1 + inharmonicity * k * k).sqrt()
            amplitude = (0.7 * torch.randn(count, 1)).exp() * k**-rolloff * (partial_hz < 12000)
            envelope = torch.exp(-time / decay_seconds * (1 + partial_hz / 1500))
            note += amplitude * envelope * torch.sin(2 * torch.pi * partial_hz * time)
        release = ((LogUniform(0.2, 3).sample(count) - time) / 0.06).clamp(0, 1)
        audio += place_random_events(note * release, event_rate_hz)
    return audio


def synthesize_hum(count: int) -> Tensor:
    """Returns nearly stationary harmonic series, some gated: mains hum, motors and beeps."""
    drift = sample_random_curve(count, 5, CLIP_LENGTH) * LogUniform(1e-5, 0.005).sample(count)
    fundamental_hz = where(
        Bernoulli(0.8).sample(count),
        LogUniform(50, 250).sample(count),
        LogUniform(250, 7000).sample(count),
    )
    phase = 2 * torch.pi * ((fundamental_hz * (1 + drift)).double() / SAMPLE_RATE).cumsum(1)
    audio = torch.randn(count, CLIP_LENGTH) * LogUniform(1e-3, 0.1).sample(count)
    rolloff, partial_count, log_deviation = (
        Uniform(0, 1.5).sample(count),
        Uniform(1, 40).sample(count),
        Uniform(0, 1).sample(count),
    )
    for k in range(1, 40):
        amplitude = (log_deviation * torch.randn(count, 1)).exp() * k**-rolloff
        amplitude = amplitude * ((k <= partial_count) & (k * fundamental_hz < 2e4))
        audio += amplitude * torch.sin(k * phase + Uniform(0, 6.3).sample(count)).float()
    gate = torch.sin(2 * torch.pi * LogUniform(0.3, 6).sample(count) * make_time_axis()) - Uniform(
        -0.5, 0.6
    ).sample(count)
    return audio * where(
        Bernoulli(0.5).sample(count) & (fundamental_hz > 250), (30 * gate).clamp(0, 1), 1
    )


def synthesize_buzz(count: int) -> Tensor:
    """Returns a periodically repeated full-band noise burst: interference and engines."""
    period = where(Bernoulli(0.4).sample(count), 480 * 2 ** torch.randint(2, (count, 1)), 0)
    period = where(period > 0, period, LogUniform(100, 6000).sample(count).long())
    offset = torch.arange(CLIP_LENGTH) % period
    periodicity = Uniform(0.5, 2).sample(count).clamp(max=1)
    burst = torch.randn(count, 6000).gather(1, offset) * periodicity
    burst = burst + torch.randn(count, CLIP_LENGTH) * (1.01 - periodicity)
    return burst * torch.exp(-offset / period * LogUniform(0.1, 40).sample(count))


def synthesize_wind(count: int) -> Tensor:
    """Returns modulated low-pass noise whose bandwidth grows with its level, soft-clipped."""
    hertz = torch.fft.rfftfreq(CLIP_LENGTH, 1 / SAMPLE_RATE)
    gust_db = sample_random_curve(count, int(LogUniform(5, 30).sample(1)), CLIP_LENGTH) * Uniform(
        2, 8
    ).sample(count)
    gust_db = gust_db + sample_random_curve(
        count, int(LogUniform(60, 300).sample(1)), CLIP_LENGTH
    ) * Uniform(0, 5).sample(count)
    cutoff_hz, audio = LogUniform(15, 200).sample(count), torch.zeros(count, CLIP_LENGTH)
    for band in range(3):
        low_pass = (1 + (hertz / cutoff_hz / 3**band) ** 2) ** Uniform(-1.5, -0.6).sample(count)
        noise = irfft(rfft(torch.randn(count, CLIP_LENGTH)) * low_pass)
        audio += (
            noise
            / compute_rms(noise)
            * db_to_amplitude(gust_db * (1 + band / 3) - band * Uniform(6, 18).sample(count))
        )
    return torch.tanh(audio / compute_rms(audio) * LogUniform(0.02, 0.7).sample(count))


def synthesize_crackle(count: int) -> Tensor:
    """Returns impulsive noise of time-varying density: paper, bags, frying and crunching."""
    density = db_to_amplitude(
        sample_random_curve(count, int(LogUniform(8, 80).sample(1)), CLIP_LENGTH)
        * Uniform(4, 14).sample(count)
    )
    impulses = (
        torch.rand(count, CLIP_LENGTH) < density * LogUniform(20, 2000).sample(count) / SAMPLE_RATE
    )
    impulses = impulses * torch.randn(count, CLIP_LENGTH) ** 3 * density.sqrt()
    time = make_time_axis()[: SAMPLE_RATE // 20]
    impulse_response = torch.randn(count, len(time)) * torch.exp(
        -time / LogUniform(2e-4, 4e-3).sample(count)
    )
    frequency_response = db_to_amplitude(
        interpolate_linear(torch.randn(count, 10) * 5, CLIP_LENGTH // 2 + 1)
    )
    return irfft(rfft(impulses) * rfft(impulse_response, CLIP_LENGTH) * frequency_response)

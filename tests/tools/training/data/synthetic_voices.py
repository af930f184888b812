# SPDX-License-Identifier: LGPL-2.1-or-later
"""Source-filter synthesisers of vocal sounds that are rare in the corpus.

Each returns `count` clips. A spectral envelope has the shape (clip, bin, frame).
"""

import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn.functional import pad

from tools.training.data.distributions import Bernoulli, LogUniform, Uniform
from tools.training.data.packed_dataset import PackedDataset
from tools.training.data.signal_ops import (
    LOG_1000,
    SAMPLE_RATE,
    compute_rms,
    db_to_amplitude,
    interpolate_linear,
    sample_random_curve,
)

CLIP_LENGTH = 8 * SAMPLE_RATE
FFT_SIZE, HOP_SIZE, WIDEBAND_BIN_COUNT = 1536, 384, 257
FRAME_COUNT = CLIP_LENGTH // HOP_SIZE + 1
BANDWIDTH_HZ = 7500


def make_time_axis() -> Tensor:
    return torch.arange(CLIP_LENGTH) / SAMPLE_RATE


def make_frequency_axis() -> Tensor:
    return torch.arange(WIDEBAND_BIN_COUNT)[:, None] * (SAMPLE_RATE / FFT_SIZE)


def compute_stft(audio: Tensor) -> Tensor:
    return torch.stft(
        audio, FFT_SIZE, HOP_SIZE, window=torch.hann_window(FFT_SIZE), return_complex=True
    )


def apply_spectral_envelope(source: Tensor, envelope: Tensor) -> Tensor:
    spectra = compute_stft(source) * pad(
        envelope, (0, 0, 0, FFT_SIZE // 2 + 1 - WIDEBAND_BIN_COUNT)
    )
    return torch.istft(
        spectra, FFT_SIZE, HOP_SIZE, window=torch.hann_window(FFT_SIZE), length=CLIP_LENGTH
    )


def sample_lpc_envelopes(
    speech: PackedDataset, count: int, time_stretch: float, order: int = 16
) -> Tensor:
    """Returns all-pole envelopes of excerpts of `speech`, slowed down by `time_stretch`."""
    audio, _ = speech.sample_excerpts(
        LogUniform(0.92, 1.2).sample(count), int(CLIP_LENGTH / time_stretch)
    )
    pre_emphasis = 1 + make_frequency_axis() / 700
    power = (
        (compute_stft(audio)[:, :WIDEBAND_BIN_COUNT].abs() * pre_emphasis).square().transpose(1, 2)
    )
    power = power + 1e-4 * power.mean(2, True) + 1e-9
    lags = torch.arange(order + 1)
    correlation = irfft(power)[..., : order + 1].double() * torch.exp(-((lags / 45) ** 2))
    toeplitz = correlation[..., (lags[:, None] - lags).abs()]
    predictor = torch.linalg.solve(toeplitz, (lags == 0).double().expand_as(correlation)[..., None])
    envelope = (
        predictor[..., 0, :].sqrt() / rfft(predictor[..., 0], 2 * WIDEBAND_BIN_COUNT - 2).abs()
    )
    envelope = envelope.float().transpose(1, 2) / pre_emphasis
    return interpolate_linear(envelope.flatten(0, 1), FRAME_COUNT).unflatten(0, (count, -1))


def apply_high_pass(envelope: Tensor, cutoff_hz: Tensor) -> Tensor:
    return envelope * (1 + (cutoff_hz[..., None] / (make_frequency_axis() + 1)) ** 4) ** -0.5


def compress_dynamics(envelope: Tensor, exponent: Tensor | float) -> Tensor:
    """Divides each frame by its level to the power `exponent`, with a floor for pauses."""
    level = envelope.square().mean(1, keepdim=True).sqrt()
    return envelope / (level + 0.1 * level.mean(2, True)) ** exponent


def synthesize_plosive_noise(envelope: Tensor) -> Tensor:
    """Returns the low-frequency spectral envelope of airflow on a close microphone."""
    count, level = len(envelope), envelope.square().mean(1).sqrt()
    gain = db_to_amplitude(
        sample_random_curve(count, 70, FRAME_COUNT) * 9 + Uniform(-8, 14).sample(count)
    ) * Bernoulli(0.6).sample(count)
    return (level * gain)[:, None] / (
        1 + (make_frequency_axis() / LogUniform(70, 280).sample(count)[..., None]) ** 2
    )


def synthesize_whispers(speech: PackedDataset, count: int) -> Tensor:
    envelope = sample_lpc_envelopes(
        speech, count, float(LogUniform(1, 1.5).sample(1)), int(Uniform(12, 22).sample(1))
    )
    tilt_gain = (1 + make_frequency_axis() / 1000) ** Uniform(-0.3, 1.2).sample(count)[..., None]
    envelope = apply_high_pass(envelope * tilt_gain, LogUniform(200, 1400).sample(count))
    envelope = envelope + synthesize_plosive_noise(envelope)
    return apply_spectral_envelope(
        torch.randn(count, CLIP_LENGTH),
        compress_dynamics(envelope, Uniform(0, 0.5).sample(count)[..., None]),
    )


def synthesize_breathing(speech: PackedDataset, count: int) -> Tensor:
    """Returns cyclically modulated noise with fixed formants: panting, sweeping and sawing."""
    envelopes = sample_lpc_envelopes(speech, count, 8)
    rate_hz = LogUniform(0.25, 1.6).sample(count) * (
        1 + 0.15 * sample_random_curve(count, 12, CLIP_LENGTH)
    )
    cycle = torch.sin(2 * torch.pi * (rate_hz.double() / SAMPLE_RATE).cumsum(1)).float()
    audio = torch.zeros(count, CLIP_LENGTH)
    for sign, frames in ((1, envelopes[..., :300]), (-1, envelopes[..., -300:])):
        envelope = frames.mean(2, keepdim=True) ** Uniform(0.4, 1).sample(count)[..., None]
        noise = apply_spectral_envelope(
            torch.randn(count, CLIP_LENGTH),
            apply_high_pass(envelope, LogUniform(60, 1500).sample(count)),
        )
        gain = (sign * cycle - Uniform(0, 0.5).sample(count)).relu() ** LogUniform(0.4, 2).sample(
            count
        )
        modulation = db_to_amplitude(
            sample_random_curve(count, 90, CLIP_LENGTH) * Uniform(0, 3).sample(count)
        )
        audio += (
            noise
            / compute_rms(noise)
            * gain
            * modulation
            * db_to_amplitude(torch.randn(count, 1) * 5)
        )
    return audio


def synthesize_voiced_sound(
    envelope: Tensor, fundamental_hz: Tensor, octaves: Tensor, breathiness: Tensor
) -> Tensor:
    """Filters a pulse train with `envelope`. Its drift and jitter set it apart from instruments."""
    count = len(fundamental_hz)
    drift = sample_random_curve(count, 80, CLIP_LENGTH) * LogUniform(0.002, 0.025).sample(count)
    jitter = sample_random_curve(count, 1200, CLIP_LENGTH) * LogUniform(0.001, 0.03).sample(count)
    pitch_hz = fundamental_hz * 2 ** (octaves + drift + jitter)
    phase = torch.pi * ((pitch_hz.double() / SAMPLE_RATE).cumsum(1) % 1).float().clamp(
        1e-5, 1 - 1e-4
    )
    pulses = torch.sin((2 * (16000 / pitch_hz).floor() + 1) * phase) / torch.sin(phase) - 1
    # The lowest tilts simulate humming with a closed mouth.
    tilt = Uniform(-0.5, 1).sample(count) - Uniform(-4, 2.5).sample(count).relu()
    tilt_gain = (1 + make_frequency_axis() / 1000) ** tilt[..., None]
    envelope = (
        envelope * tilt_gain * (make_frequency_axis() / fundamental_hz[..., None]).clamp(max=1) ** 2
    )
    # Real glottal pulses have phase dispersion; without it the network would key on sharp pulses.
    phase_dispersion = (
        sample_random_curve(count, 200, CLIP_LENGTH // 2 + 1) * Uniform(-2, 4).sample(count).relu()
    )
    pulses = irfft(rfft(pulses) * torch.exp(1j * phase_dispersion))
    source = pulses / compute_rms(pulses) + torch.randn(count, CLIP_LENGTH) * breathiness
    return apply_spectral_envelope(source, compress_dynamics(envelope, 0.7))


def synthesize_singing(speech: PackedDataset, count: int) -> Tensor:
    """Returns sustained notes, glides and cries, with fundamentals from 90 Hz to about 2 kHz."""
    notes = torch.randn(count, int(LogUniform(4, 30).sample(1))) * 0.25
    melody = interpolate_linear(
        notes.repeat_interleave(int(LogUniform(1, 12).sample(1)), 1), CLIP_LENGTH
    )
    depth = interpolate_linear(torch.rand(count, 8), CLIP_LENGTH) * LogUniform(0.005, 0.09).sample(
        count
    )
    vibrato = depth * torch.sin(2 * torch.pi * Uniform(3.5, 7).sample(count) * make_time_axis())
    envelope = sample_lpc_envelopes(speech, count, float(LogUniform(1.5, 20).sample(1)))
    breathiness = LogUniform(0.01, 0.4).sample(count)
    fundamental_hz = torch.where(
        Bernoulli(0.7).sample(count),
        LogUniform(90, 500).sample(count),
        Uniform(500, 1700).sample(count),
    )
    return synthesize_voiced_sound(envelope, fundamental_hz, melody + vibrato, breathiness)


def synthesize_sustained_vowels(count: int) -> Tensor:
    """Returns gated vowels with fixed formants, which differ from hum only by their vibrato."""
    center_hz, envelope = LogUniform(300, 900).sample(count)[..., None], torch.zeros(())
    for formant in range(3):
        width_hz = LogUniform(60, 500).sample(count)[..., None]
        gain = (
            (LogUniform(0.01, 0.5).sample(count) * Bernoulli(0.6).sample(count))[..., None]
            if formant
            else 1
        )
        envelope = envelope + gain / (1 + ((make_frequency_axis() - center_hz) / width_hz) ** 2)
        center_hz = center_hz + Uniform(400, 1400).sample(count)[..., None]
    envelope = envelope * (make_frequency_axis() < LogUniform(2500, 12000).sample(count)[..., None])
    vibrato = torch.sin(2 * torch.pi * Uniform(3.5, 7).sample(count) * make_time_axis())
    fundamental_hz, breathiness = (
        LogUniform(90, 400).sample(count),
        LogUniform(0.001, 0.05).sample(count),
    )
    audio = synthesize_voiced_sound(
        envelope.expand(-1, -1, FRAME_COUNT),
        fundamental_hz,
        vibrato * Uniform(0.025, 0.08).sample(count),
        breathiness,
    )
    cycle = torch.sin(2 * torch.pi * LogUniform(0.3, 1.2).sample(count) * make_time_axis())
    return audio * (
        (cycle + Uniform(-0.3, 0.7).sample(count)) * LogUniform(3, 300).sample(count)
    ).clamp(0, 1)


def synthesize_laughter(speech: PackedDataset, count: int) -> Tensor:
    """Returns bouts of 4 to 7 breathy syllables a second, which fall in pitch and level."""
    rate_hz = Uniform(4, 7).sample(count) * (1 + 0.1 * sample_random_curve(count, 30, CLIP_LENGTH))
    syllable_phase = ((rate_hz.double() / SAMPLE_RATE).cumsum(1) % 1).float()
    bout_phase = (make_time_axis() / Uniform(1.2, 3).sample(count)) % 1
    syllable_gain = torch.sin(
        torch.pi * (syllable_phase / Uniform(0.35, 0.8).sample(count)).clamp(max=1)
    ).relu()
    octaves = (
        0.2 * syllable_gain
        - Uniform(0, 0.7).sample(count) * bout_phase
        + 0.12 * sample_random_curve(count, 40, CLIP_LENGTH)
    )
    breathiness = LogUniform(0.1, 1).sample(count) / (syllable_gain + 0.3)
    audio = synthesize_voiced_sound(
        sample_lpc_envelopes(speech, count, 16),
        LogUniform(160, 600).sample(count),
        octaves,
        breathiness,
    )
    bout_gain = db_to_amplitude(-Uniform(3, 20).sample(count) * bout_phase) * (
        40 * (0.85 - bout_phase)
    ).clamp(0, 1)
    return audio * (syllable_gain + 0.1 * Bernoulli(0.5).sample(count)) * bout_gain


def synthesize_babble(speech: PackedDataset, count: int) -> Tensor:
    audio = torch.zeros(count, CLIP_LENGTH)
    for _ in range(int(LogUniform(5, 30).sample(1))):
        talker, _ = speech.sample_excerpts(LogUniform(0.85, 1.2).sample(count), CLIP_LENGTH)
        decay = torch.exp(
            -LOG_1000 * make_time_axis()[:SAMPLE_RATE] / Uniform(0.25, 1.2).sample(count)
        )
        tail = torch.randn(count, SAMPLE_RATE) * decay
        tail[:, :1] += compute_rms(tail) * SAMPLE_RATE**0.5 * LogUniform(0.15, 1.2).sample(count)
        talker = irfft(rfft(talker) * rfft(tail, CLIP_LENGTH))
        audio += talker / compute_rms(talker) * db_to_amplitude(torch.randn(count, 1) * 2.5)
    return audio

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Synthesizers of what the corpus has too little of: jingles, sung lyrics and tonal machines."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d
from scipy.signal import istft, stft

from tools.audio.signals import SAMPLE_RATE, Signal, generate_colored_noise

SCALES = [[0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 2, 4, 7, 9]]  # in semitones
WAVETABLE_SIZE = 4096


def sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sample_curve(rng: Generator, length: int, knots_per_second: float) -> Signal:
    """Returns a linear interpolation of normally distributed knots."""
    knots = rng.standard_normal(2 + int(knots_per_second * length / SAMPLE_RATE))
    return np.interp(np.arange(length), np.linspace(0, length, len(knots)), knots)


def sample_partials(rng: Generator) -> Signal:
    """Returns the amplitudes of a harmonic series, which may have only odd or few partials."""
    numbers = np.arange(1, 1 + int(sample_log_uniform(rng, 1, 30)))
    amplitudes = numbers ** -rng.uniform(0.3, 2) * rng.lognormal(0, rng.random(), len(numbers))
    return np.asarray(amplitudes * (numbers % 2 if rng.random() < 0.25 else 1))


def render_tone(pitch_hz: Signal, partials: Signal) -> Signal:
    """Returns a wavetable oscillator's output, without the partials that would alias."""
    spectrum = np.r_[0, partials[: max(int(SAMPLE_RATE / 2 / pitch_hz.max()), 1)]]
    table = np.fft.irfft(spectrum * np.exp(1j * np.arange(len(spectrum)) ** 2), WAVETABLE_SIZE)
    indices = (np.cumsum(pitch_hz) * (WAVETABLE_SIZE / SAMPLE_RATE)).astype(int)
    return np.asarray((table / table.std())[indices % WAVETABLE_SIZE])


def sample_melody(rng: Generator, scale: list[int], count: int) -> Signal:
    """Returns a bounded random walk on `scale`, in semitones."""
    degrees = np.abs(np.cumsum(rng.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3], count)) % 20 - 10)
    return np.asarray(np.take(scale, degrees % len(scale)) + 12.0 * (degrees // len(scale)))


def render_part(
    rng: Generator, length: int, beat_length: int, pitches_hz: Signal, has_even_rhythm: bool
) -> Signal:
    """Plays one row of `pitches_hz` after another, each as a chord, with one random timbre."""
    partials, decay_seconds = sample_partials(rng), sample_log_uniform(rng, 0.12, 4)
    attack_seconds, sustain = sample_log_uniform(rng, 0.003, 0.06), rng.choice([0.85, 1, 1, 2])
    vibrato_depth = rng.choice([0, 0, 0.003, 0.008])
    output, start = np.zeros(length), 0
    for chord_hz in pitches_hz:
        duration = beat_length * (1 if has_even_rhythm else rng.choice([1, 1, 1, 2, 2, 3]))
        time = np.arange(min(int(duration * sustain), length - start)) / SAMPLE_RATE
        if len(time) == 0:
            break
        envelope = np.exp(-time / decay_seconds) * (time / attack_seconds).clip(0, 1)
        envelope *= (time[::-1] / 0.02).clip(0, 1)
        vibrato = 1 + vibrato_depth * np.sin(2 * np.pi * 5.5 * time)
        for pitch_hz in chord_hz:
            output[start : start + len(time)] += envelope * render_tone(
                pitch_hz * vibrato, partials
            )
        start += duration
    return np.asarray(output / output.std())


def synthesize_jingle(rng: Generator, length: int) -> Signal:
    """Returns a melody, which may have chords, a bass and drums."""
    scale, tonic_hz = SCALES[rng.integers(len(SCALES))], 220 * 2 ** (rng.integers(14) / 12)
    beat_length = int(sample_log_uniform(rng, 0.12, 0.5) * SAMPLE_RATE)
    count = length // beat_length + 1
    melody_hz = tonic_hz * 2 ** (sample_melody(rng, scale, count)[:, None] / 12)
    output = render_part(rng, length, beat_length, melody_hz, rng.random() < 0.5)
    roots = rng.integers(len(scale), size=(count, 1))
    degrees = (roots + np.array([0, 2, 4])) % len(scale)
    chords_hz = tonic_hz * 2 ** (np.array(scale)[degrees] / 12)
    for pitches_hz, beat_count in ((chords_hz / rng.integers(1, 3), 4), (chords_hz[:, :1] / 4, 2)):
        if rng.random() < 0.6:
            part = render_part(rng, length, beat_count * beat_length, pitches_hz, True)
            output += part * sample_log_uniform(rng, 0.3, 2)
    if rng.random() < 0.4:
        time = np.arange(length) % (rng.integers(1, 3) * beat_length) / SAMPLE_RATE
        output += rng.standard_normal(length) * np.exp(-time / 0.03) * rng.uniform(0.3, 2)
        output += np.sin(40 * (1 - np.exp(-12 * time))) * np.exp(-time / 0.08) * rng.uniform(0, 4)
    return output


def synthesize_singing(rng: Generator, speech: Signal) -> Signal:
    """Resynthesizes slowed `speech` on a melody, with a channel vocoder."""
    length, beat_length = len(speech), int(rng.uniform(0.15, 0.4) * SAMPLE_RATE)
    count = length // beat_length + 1
    notes = sample_melody(rng, SCALES[rng.integers(len(SCALES))], count) + rng.integers(-2, 14)
    semitones = np.repeat(notes, beat_length * rng.choice([1, 1, 2, 2, 3, 5], count))[: length + 1]
    glide_length = int(rng.uniform(0.04, 0.2) * SAMPLE_RATE)
    sums = np.cumsum(np.pad(semitones[:length], (glide_length, 0), "edge"))
    semitones = (sums[glide_length:] - sums[:-glide_length]) / glide_length
    vibrato = np.sin(2 * np.pi * rng.uniform(4.5, 6.5) * np.arange(length) / SAMPLE_RATE)
    semitones += vibrato * rng.uniform(0, 0.35) * sample_curve(rng, length, 2).clip(0)
    semitones += rng.uniform(0.05, 0.3) * sample_curve(rng, length, 8)
    source = render_tone(110 * 2 ** (semitones / 12), np.ones(60))
    source += sample_log_uniform(rng, 0.03, 0.3) * rng.standard_normal(length)
    spectra = stft(source, nperseg=512)[2]
    cepstra = np.fft.irfft(np.log(abs(stft(speech, nperseg=512)[2]) + 1e-5), axis=0)
    cepstra[26:-25] = 0
    indices = (np.arange(spectra.shape[1]) / rng.uniform(1.3, 3.5)).astype(int)
    envelopes = np.exp(np.fft.rfft(cepstra, axis=0).real)[:, indices]
    levels = np.linalg.norm(envelopes, axis=0)
    envelopes /= (levels + 0.15 * levels.mean()) ** rng.uniform(0.4, 0.9)
    return np.asarray(istft(spectra * envelopes)[1][:length])


def stretch_voice(rng: Generator, speech: Signal) -> Signal:
    """Slows `speech` and raises its pitch, so that it has long notes that glide.

    This is waveform similarity overlap-add (WSOLA), with a rate that varies.
    """
    length, hop_size, tolerance = len(speech), 256, 128
    positions = np.arange(0, length, sample_log_uniform(rng, 1, 1.6))
    source = np.pad(np.interp(positions, np.arange(length), speech), (tolerance, length))
    rates = 2 ** (0.5 * sample_curve(rng, length, 3)[::hop_size]) / rng.uniform(2.2, 5)
    window, output, start = np.hanning(2 * hop_size), np.zeros(length + 2 * hop_size), 0
    for index, nominal_start in enumerate((hop_size * np.cumsum(rates.clip(max=0.7))).astype(int)):
        continuation = source[start + hop_size : start + 3 * hop_size]
        candidates = source[nominal_start : nominal_start + 2 * (hop_size + tolerance)]
        start = nominal_start + int(np.correlate(candidates, continuation).argmax())
        output[index * hop_size :][: len(window)] += window * source[start:][: len(window)]
    output = output[:length]
    envelope = np.sqrt(uniform_filter1d(output**2, SAMPLE_RATE // 8).clip(0))
    return np.asarray(output / (envelope + 0.3 * output.std()) ** rng.uniform(0.3, 0.9))


def synthesize_alarm(rng: Generator, time: Signal) -> Signal:
    """Returns a repeated pattern of beeps on up to three pitches, or a two-tone telephone ring."""
    beep_seconds, slot_count = sample_log_uniform(rng, 0.08, 1), rng.integers(1, 7)
    pitches_hz = sample_log_uniform(rng, 350, 3200) * rng.uniform(0.65, 1, rng.choice([1, 1, 2, 3]))
    slots = (time / beep_seconds).astype(int) % (slot_count + rng.integers(4))
    gate = (slots < slot_count) & (time / beep_seconds % 1 < rng.choice([0.3, 0.5, 0.7, 1]))
    pitch_hz, partials = pitches_hz[slots % len(pitches_hz)], sample_partials(rng)
    tone = render_tone(pitch_hz, partials)
    if rng.random() < 0.2:
        tone += render_tone(pitch_hz * rng.uniform(1.03, 1.4), partials)
    return np.asarray(tone * gate)


def synthesize_siren(rng: Generator, time: Signal) -> Signal:
    phase = time * sample_log_uniform(rng, 0.1, 6) + rng.random()
    sweep = phase % 1 if rng.random() < 0.3 else np.sin(np.pi * phase) ** 2
    pitch_hz = rng.uniform(350, 1500) * 2 ** (sweep * rng.uniform(0.3, 1.3))
    return render_tone(pitch_hz, sample_partials(rng))


def synthesize_motor(rng: Generator, time: Signal) -> Signal:
    """Returns hum, a fan, an engine or a printer: harmonic series in modulated noise."""
    length = len(time)
    octaves = sample_curve(rng, length, rng.uniform(0.2, 2)) * sample_log_uniform(rng, 1e-4, 0.4)
    if rng.random() < 0.15:
        octaves += rng.uniform(-1, 1, 3)[(time / rng.uniform(0.15, 1.5)).astype(int) % 3]
    output = generate_colored_noise(rng, length, rng.random(), 50)
    output *= sample_log_uniform(rng, 0.01, 2)
    for _ in range(rng.integers(1, 4)):
        pitch_hz = rng.choice([50, 60, 100, 120, *rng.uniform(25, 250, 5), rng.uniform(250, 2000)])
        output += rng.random() * render_tone(pitch_hz * 2**octaves, sample_partials(rng))
    modulation = np.sin(2 * np.pi * sample_log_uniform(rng, 0.5, 25) * time)
    return np.asarray(output * (1 + modulation * rng.uniform(-1, 0.9) * (rng.random() < 0.5)))


def synthesize_machine(rng: Generator, length: int) -> Signal:
    synthesizers = [synthesize_alarm] * 3 + [synthesize_siren] + [synthesize_motor] * 3
    return synthesizers[rng.integers(len(synthesizers))](rng, np.arange(length) / SAMPLE_RATE)

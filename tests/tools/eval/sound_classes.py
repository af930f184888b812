# SPDX-License-Identifier: LGPL-2.1-or-later
"""Attenuation and speech detection for each class of voice or noise, and for the high band."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal import butter, sosfiltfilt

from tools.audio.files import list_audio_files, read_audio
from tools.audio.mixing import Pair, add_noise
from tools.audio.signals import (
    SAMPLE_RATE,
    Signal,
    db_to_amplitude,
    generate_colored_noise,
    resample,
)
from tools.denoisers import format_label
from tools.eval.element import collect_message_fields, denoise_signal, run_element
from tools.report import format_table

HOP_SECONDS = 0.016
CLIP_LEVEL_DB, CLIP_SNR_DB = -26, 20
LEAD_IN_SECONDS, MAX_CLIP_SECONDS = 1, 15
SILENCE_LEVEL_DB = -140
SPEECH_THRESHOLD = 0.5  # the default of the speech-threshold property
CROSSOVER_HZ = 8000


def compute_hop_levels(samples: Signal, sample_rate: int = SAMPLE_RATE) -> Signal:
    """Returns the level in dBFS of each complete hop."""
    hop_length = round(HOP_SECONDS * sample_rate)
    hops = samples[: len(samples) // hop_length * hop_length].reshape(-1, hop_length)
    return np.asarray(10 * np.log10(hops.var(1) + 1e-15))


def mix_with_pink_noise(path: Path) -> Pair:
    """Mixes the clip at CLIP_SNR_DB, after LEAD_IN_SECONDS of noise alone."""
    amplitude = db_to_amplitude(CLIP_LEVEL_DB)
    clip = resample(*read_audio(path))[: MAX_CLIP_SECONDS * SAMPLE_RATE]
    clip = np.pad(clip / clip.std() * amplitude, (LEAD_IN_SECONDS * SAMPLE_RATE, SAMPLE_RATE // 4))
    noise = generate_colored_noise(np.random.default_rng(0), len(clip), exponent=0.5, corner_hz=20)
    return Pair(clip, add_noise(clip, noise * amplitude, CLIP_SNR_DB))


def detect_speech(denoiser: str, noisy: Signal) -> NDArray[np.bool_]:
    """Returns, for each hop, whether its speech probability exceeds SPEECH_THRESHOLD."""
    fields = ["timestamp", "speech-probability"]
    timestamps_ns, probabilities = collect_message_fields(denoiser, noisy, fields)
    centers_ns = (np.arange(len(compute_hop_levels(noisy))) + 0.5) * HOP_SECONDS * 1e9
    return probabilities[np.searchsorted(timestamps_ns, centers_ns) - 1] > SPEECH_THRESHOLD


def measure_voice_loss(denoiser: str, pair: Pair) -> tuple[float, float]:
    """Returns the percentages of active hops attenuated by over 6 dB, and detected as speech.

    A hop is active if its level is within 10 dB of the 95th percentile of `pair.clean`.
    """
    levels = compute_hop_levels(pair.clean)
    is_active = levels > np.percentile(levels[levels > SILENCE_LEVEL_DB], 95) - 10
    is_attenuated = levels - compute_hop_levels(denoise_signal(denoiser, pair.noisy)) > 6
    is_speech = detect_speech(denoiser, pair.noisy)
    return 100 * float(is_attenuated[is_active].mean()), 100 * float(is_speech[is_active].mean())


def measure_noise_attenuation(denoiser: str, pair: Pair) -> tuple[float, float]:
    """Returns the attenuation in dB, and the percentage of hops detected as speech."""
    attenuation_db = 10 * np.log10(pair.noisy.var() / denoise_signal(denoiser, pair.noisy).var())
    is_speech = detect_speech(denoiser, pair.noisy)[round(LEAD_IN_SECONDS / HOP_SECONDS) :]
    return attenuation_db, 100 * float(is_speech.mean())


def tabulate_classes(
    metric: Callable[[str, Pair], tuple[float, float]], directory: Path, denoisers: list[str]
) -> str:
    """Tabulates the mean of `metric` over the clips in each subdirectory of `directory`."""
    pairs_by_class = {
        subdirectory.name: [mix_with_pink_noise(path) for path in list_audio_files(subdirectory)]
        for subdirectory in sorted(directory.iterdir())
    }

    def compute_row(denoiser: str) -> list[str]:
        means = (
            np.mean([metric(denoiser, pair) for pair in pairs], axis=0)
            for pairs in pairs_by_class.values()
        )
        return [format_label(denoiser), *("{:.0f} / {:.0f}".format(*mean) for mean in means)]

    header = ["", *(f"{name} ({len(pairs)})" for name, pairs in pairs_by_class.items())]
    return format_table(header, map(compute_row, denoisers))


def measure_band_levels(denoiser: str, pairs: list[Pair], filter_type: str) -> Signal:
    """Returns four rows of hop levels (speech, noise, input, output), concatenated over `pairs`.

    `filter_type` is "lowpass" or "highpass", for the band below or above CROSSOVER_HZ.
    """
    levels = []
    for clean, noisy, sample_rate in pairs:
        sections = butter(10, CROSSOVER_HZ, filter_type, output="sos", fs=sample_rate)
        signals = (clean, noisy - clean, noisy, run_element(denoiser, noisy, sample_rate))
        levels.append([compute_hop_levels(sosfiltfilt(sections, x), sample_rate) for x in signals])
    return np.concatenate(levels, axis=1)


def tabulate_high_band(pairs: list[Pair], denoisers: list[str]) -> str:
    """Tabulates median attenuations. A band is speech above 10 dB SNR, and noise below -10 dB."""

    def compute_row(denoiser: str) -> list[str]:
        speech, noise, noisy, output = measure_band_levels(denoiser, pairs, "highpass")
        low_speech, low_noise, low_noisy, low_output = measure_band_levels(
            denoiser, pairs, "lowpass"
        )
        is_noise, is_pause = speech < noise - 10, low_speech < low_noise - 10
        attenuations = (
            (speech - output)[speech > noise + 10],
            (noisy - output)[is_noise & ~is_pause],
            (noisy - output)[is_noise & is_pause],
            (low_noisy - low_output)[is_noise & is_pause],
        )
        return [format_label(denoiser), *(f"{np.median(values):.1f}" for values in attenuations)]

    header = ["", "Speech", "Noise during speech", "Noise in pauses", "The same, below 8 kHz"]
    return format_table(header, map(compute_row, denoisers))

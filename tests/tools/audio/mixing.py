# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pairs of clean and noisy speech, read from a data set or mixed at a given SNR."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from tools.audio.files import list_audio_files, read_audio
from tools.audio.signals import SAMPLE_RATE, Signal, db_to_amplitude, resample

MAX_PEAK = 0.99


class Pair(NamedTuple):
    clean: Signal
    noisy: Signal
    sample_rate: int = SAMPLE_RATE


def read_pairs(directory: Path) -> list[Pair]:
    """Reads each file in `directory`/clean with the file of the same name in `directory`/noisy."""
    pairs = []
    for clean_path in list_audio_files(directory / "clean"):
        noisy_path = directory / "noisy" / clean_path.relative_to(directory / "clean")
        clean, clean_rate = read_audio(clean_path)
        noisy, noisy_rate = read_audio(noisy_path)
        if (len(clean), clean_rate) != (len(noisy), noisy_rate):
            raise SystemExit(
                f"{noisy_path}: {len(noisy)} samples at {noisy_rate} Hz, but "
                f"{clean_path} has {len(clean)} samples at {clean_rate} Hz"
            )
        pairs.append(Pair(clean, noisy, clean_rate))
    return pairs


def add_noise(clean: Signal, noise: Signal, snr_db: float) -> Signal:
    """Adds `noise`, attenuated by `snr_db`. The caller scales `noise` to the level of 0 dB SNR."""
    return clean + noise * db_to_amplitude(-snr_db)


def mix_at_snr(clean: Signal, noise: Signal, snr_db: float, sample_rate: int = SAMPLE_RATE) -> Pair:
    """Mixes at `snr_db`, measured over the whole of `clean`, looping `noise` if it is shorter.

    Both signals of the pair are attenuated equally if the mixture would exceed MAX_PEAK.
    """
    noise = np.resize(noise, len(clean))
    noisy = add_noise(clean, noise * np.sqrt(clean @ clean / (noise @ noise)), snr_db)
    gain = min(1, MAX_PEAK / abs(noisy).max())
    return Pair(clean * gain, noisy * gain, sample_rate)


def mix_files(speech_path: Path, noise_path: Path, snrs_db: list[float]) -> list[Pair]:
    """Mixes each speech file at each SNR, cycling through the noise files at random offsets."""
    noises = [read_audio(path) for path in list_audio_files(noise_path)]
    rng = np.random.default_rng(0)
    pairs: list[Pair] = []
    for clean, sample_rate in map(read_audio, list_audio_files(speech_path)):
        for snr_db in snrs_db:
            noise, noise_rate = noises[len(pairs) % len(noises)]
            excerpt = np.roll(noise, rng.integers(len(noise)))
            excerpt = excerpt[: len(clean) * noise_rate // sample_rate + 1]
            excerpt = resample(excerpt, noise_rate, sample_rate)
            pairs.append(mix_at_snr(clean, excerpt, snr_db, sample_rate))
    return pairs

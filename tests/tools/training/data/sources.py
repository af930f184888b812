# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recorded and synthetic sounds that mixtures are made from, and their sampling weights."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tools.training.data import synthetic_events as events
from tools.training.data import synthetic_noises as noises
from tools.training.data import synthetic_voices as voices
from tools.training.data.packed_dataset import PackedDataset, WeightedDatasets
from tools.training.data.signal_ops import SAMPLE_RATE

VOICE_WEIGHTS = {"speech": 79, "voices": 7, "synthetic-voices": 14}
NOISE_WEIGHTS = {"music": 12, "synthetic-music": 7, "noise": 48, "synthetic-noise": 33}
RIR_FILE_NAME = "rooms.npy"
SYNTHESIS_BATCH_SIZE = 8


class Sources(NamedTuple):
    voices: WeightedDatasets
    noises: WeightedDatasets
    rir_tails: Tensor


class SyntheticSound(NamedTuple):
    synthesize: Callable[[int], Tensor]
    weight: float
    size_factor: int = 1  # multiplies the number of clips
    bandwidth_hz: float = voices.BANDWIDTH_HZ


def pack_synthetic_sounds(sounds: list[SyntheticSound], clip_count: int) -> PackedDataset:
    def pack_sound(sound: SyntheticSound) -> PackedDataset:
        batches = torch.arange(clip_count * sound.size_factor).split(SYNTHESIS_BATCH_SIZE)
        clips = (sound.synthesize(len(batch)) for batch in batches)
        parts = [(PackedDataset.from_clips(batch, sound.bandwidth_hz), 1) for batch in clips]
        return PackedDataset.concatenate(parts)

    return PackedDataset.concatenate([(pack_sound(sound), sound.weight) for sound in sounds])


def write_synthetic_datasets(directory: Path, clip_count: int) -> None:
    """Writes at least `clip_count` clips of each sound. `directory` must already have speech."""
    torch.manual_seed(0)
    speech, nyquist_hz = PackedDataset.load(directory, "speech"), SAMPLE_RATE / 2
    voice_sounds = [
        SyntheticSound(partial(voices.synthesize_whispers, speech), weight=7, size_factor=3),
        SyntheticSound(partial(voices.synthesize_singing, speech), weight=6, size_factor=2),
        SyntheticSound(voices.synthesize_sustained_vowels, weight=4),
        SyntheticSound(partial(voices.synthesize_laughter, speech), weight=1),
    ]
    pack_synthetic_sounds(voice_sounds, clip_count).save(directory, "synthetic-voices")
    full_band_sound = partial(SyntheticSound, bandwidth_hz=nyquist_hz)
    noise_sounds = [
        SyntheticSound(partial(voices.synthesize_babble, speech), weight=12, size_factor=2),
        SyntheticSound(partial(voices.synthesize_breathing, speech), weight=3),
        full_band_sound(noises.synthesize_impacts, weight=6, size_factor=2),
        full_band_sound(noises.synthesize_hum, weight=9, size_factor=2),
        full_band_sound(noises.synthesize_buzz, weight=3),
        full_band_sound(noises.synthesize_wind, weight=4),
        full_band_sound(noises.synthesize_crackle, weight=5),
        full_band_sound(events.synthesize_creaks, weight=2),
        full_band_sound(events.synthesize_radio_bursts, weight=2),
        full_band_sound(events.synthesize_chirps, weight=3),
    ]
    pack_synthetic_sounds(noise_sounds, clip_count).save(directory, "synthetic-noise")
    music_sounds = [
        full_band_sound(noises.synthesize_strings, weight=5, size_factor=2),
        full_band_sound(events.synthesize_bowed_strings, weight=2),
    ]
    pack_synthetic_sounds(music_sounds, clip_count).save(directory, "synthetic-music")


def load_sources(directory: Path) -> Sources:
    def load_categories(weights: dict[str, int]) -> WeightedDatasets:
        return WeightedDatasets(
            [(PackedDataset.load(directory, name), weight) for name, weight in weights.items()]
        )

    return Sources(
        voices=load_categories(VOICE_WEIGHTS),
        noises=load_categories(NOISE_WEIGHTS),
        rir_tails=torch.as_tensor(np.load(directory / RIR_FILE_NAME)).float(),
    )

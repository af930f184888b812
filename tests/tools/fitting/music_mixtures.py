# SPDX-License-Identifier: LGPL-2.1-or-later
"""Generates the mixtures that the music detector is fitted and validated on.

In each mixture, speech alternates with events: music to keep, or other sounds to remove.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray
from scipy.ndimage import binary_closing, binary_dilation, uniform_filter1d
from scipy.signal import butter, oaconvolve, sosfilt

from tools.audio.files import list_audio_files
from tools.audio.signals import SAMPLE_RATE, Signal, db_to_amplitude
from tools.fitting import music_synthesis as synthesis

HOP_SIZE = 1024  # SE_MUSIC_HOP_SECONDS at SAMPLE_RATE
FRAME_COUNT = 384
LENGTH = FRAME_COUNT * HOP_SIZE
SPEECH_RMS = 0.05

# Names of rows in corpus.tsv. These are single notes, ringtones, and libraries of samples that mix
# instruments with noises, so their class is ambiguous.
EXCLUDED_SOURCES = {"salamander-piano", "lomiri-ringtones", "sonic-pi", "berklee"}
HELD_OUT_MUSIC = {"supertuxkart", "librosa", "max-music", "asterisk-hold"}
HELD_OUT_INTERVAL = 4  # Of the other kinds, every fourth source in alphabetical order is held out.
SUNG_SOURCE = "vocalset"

MUSIC_EVENTS = ["recorded music", "synthetic jingle", "song on a scale", "song with glides"]
BACKGROUND_EVENT = "background music in a pause"  # in mixtures that have music throughout
OTHER_EVENTS = ["recorded noise", "synthetic machine", "solo voice"]
BACKGROUND_PROBABILITY = 0.22


class Distribution(NamedTuple):
    seed: int
    event_weights: list[float]  # the relative frequencies of MUSIC_EVENTS and OTHER_EVENTS
    background_range_db: tuple[float, float]
    max_event_seconds: float


TYPICAL = Distribution(0, [30, 6, 14, 0, 32, 13, 5], (-20, -2), 11)
# The sounds that are most often confused, in shorter events so that there are more of them.
DIFFICULT = Distribution(2, [6, 16, 2, 28, 14, 34, 0], (-8, 2), 7)


class Event(NamedTuple):
    kind: str
    start: float  # seconds
    end: float


class Mixture(NamedTuple):
    samples: Signal
    targets: NDArray[np.float32]  # per frame: music and speech, as 0, 1, or NaN for no target
    events: list[Event]


@cache
def list_source_files(directory: Path) -> list[Path]:
    return list_audio_files(directory)


def normalize_level(samples: Signal, level_db: float = 0) -> Signal:
    return np.asarray(samples * (db_to_amplitude(level_db) / (samples.std() + 1e-9)))


def measure_frame_powers(samples: Signal) -> Signal:
    return np.asarray(samples.reshape(-1, HOP_SIZE).var(1))


class MixtureGenerator:
    """Levels are in dB relative to the speech."""

    def __init__(
        self, corpus_directory: Path, distribution: Distribution, is_held_out: bool
    ) -> None:
        self.distribution = distribution
        self.rng = np.random.default_rng(distribution.seed + is_held_out)
        self.sung_directory = corpus_directory / "voices" / SUNG_SOURCE
        self.sources: dict[str, list[Path]] = {}
        for kind in ("music", "noise", "speech", "voices"):
            paths = sorted((corpus_directory / kind).iterdir())
            self.sources[kind] = [
                path
                for index, path in enumerate(paths)
                if path.name not in EXCLUDED_SOURCES
                and is_held_out
                == (
                    path.name in HELD_OUT_MUSIC
                    if kind == "music"
                    else not index % HELD_OUT_INTERVAL
                )
            ]

    def read_excerpt(self, path: Path, length: int, speed: float) -> Signal:
        """Returns at most `length` samples from a random position."""
        with soundfile.SoundFile(path) as file:
            input_rate = file.samplerate * speed
            input_length = int((length + 2) * input_rate / SAMPLE_RATE)
            file.seek(self.rng.integers(max(file.frames - input_length, 1)))
            excerpt = file.read(input_length, "float32", always_2d=True)
        mono = excerpt @ np.ones(excerpt.shape[1], np.float32)
        return np.asarray(soxr.resample(mono, input_rate, SAMPLE_RATE, "LQ")[:length], float)

    def sample_recordings(self, directory: Path, length: int, is_looped: bool = False) -> Signal:
        """Concatenates files of one source, or with `is_looped` repeats one of them."""
        paths, speed = list_source_files(directory), 2 ** self.rng.uniform(-0.2, 0.2)
        samples = np.zeros(0)
        while len(samples) < length:
            path = paths[self.rng.integers(len(paths))]
            # The corpus has a few damaged files.
            with suppress(soundfile.LibsndfileError):
                excerpt = self.read_excerpt(path, length - len(samples), speed)
                samples = np.r_[samples, normalize_level(np.r_[excerpt, 0])]
            if is_looped and len(samples) > SAMPLE_RATE // 4:
                break
        return np.resize(samples, length)

    def sample_kind(self, kind: str, length: int) -> Signal:
        """Each source is equally likely, but for music, where each file is."""
        sources = self.sources[kind]
        weights = np.array([len(list_source_files(s)) if kind == "music" else 1 for s in sources])
        directory = sources[self.rng.choice(len(sources), p=weights / weights.sum())]
        is_looped = kind == "music" or (kind == "noise" and self.rng.random() < 0.3)
        return self.sample_recordings(directory, length, is_looped)

    def sample_singing(self, length: int) -> Signal:
        if self.rng.random() < 0.3:
            return self.sample_recordings(self.sung_directory, length)
        return synthesis.synthesize_singing(self.rng, self.sample_kind("speech", length))

    def sample_event(self, kind: str, length: int) -> Signal:
        match kind:
            case "recorded music":
                return self.sample_kind("music", length)
            case "synthetic jingle":
                return synthesis.synthesize_jingle(self.rng, length)
            case "song with glides":
                voice = synthesis.stretch_voice(self.rng, self.sample_kind("speech", length))
                voice = self.apply_room(voice, self.rng.uniform(-5, 5))
                return voice + normalize_level(self.sample_kind("music", length))
            case "song on a scale":
                voice = self.apply_room(self.sample_singing(length), self.rng.uniform(-3, 9))
                return voice + normalize_level(self.sample_kind("music", length))
            case "recorded noise":
                return self.sample_kind("noise", length)
            case "synthetic machine":
                return synthesis.synthesize_machine(self.rng, length)
        is_sung = self.rng.random() < 0.5
        return self.sample_singing(length) if is_sung else self.sample_kind("voices", length)

    def apply_room(self, samples: Signal, level_db: float) -> Signal:
        """Applies a random reverberation and filter, and sets the level."""
        if self.rng.random() < 0.4:
            time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
            tail = self.rng.standard_normal(len(time)) * 1e-3 ** (time / self.rng.uniform(0.15, 1))
            tail *= db_to_amplitude(self.rng.uniform(-15, 5)) / np.linalg.norm(tail)
            samples = samples + oaconvolve(samples, tail)[: len(samples)]
        if self.rng.random() < 0.35:
            edges_hz = [synthesis.sample_log_uniform(self.rng, 60, 400), self.rng.uniform(2e3, 7e3)]
            sections = butter(2, edges_hz, "bandpass", output="sos", fs=SAMPLE_RATE)
            samples = sosfilt(sections, samples + 1e-9)
        return normalize_level(samples, level_db)

    def sample_layer(self, kinds: list[str], min_db: float, max_db: float) -> Signal:
        """Returns an event of one of `kinds` that lasts for the whole mixture."""
        samples = self.sample_event(kinds[self.rng.integers(len(kinds))], LENGTH)
        return self.apply_room(samples, self.rng.uniform(min_db, max_db))

    def sample_mixture(self) -> Mixture:
        rng, has_background = self.rng, self.rng.random() < BACKGROUND_PROBABILITY
        voice, music, noise = np.zeros((3, LENGTH))
        if has_background:
            music_kinds = ["recorded music"] * 5 + ["synthetic jingle"]
            music += self.sample_layer(music_kinds, *self.distribution.background_range_db)
        if rng.random() < 0.75:
            noise += self.sample_layer(["recorded noise"] * 4 + ["synthetic machine"], -40, -6)
        kinds, weights = MUSIC_EVENTS + OTHER_EVENTS, np.array(self.distribution.event_weights)
        events, start, is_speech = [], int(rng.integers(SAMPLE_RATE // 2)), rng.random() < 0.6
        while start < LENGTH - 3 * SAMPLE_RATE:
            max_seconds = 6 if is_speech or has_background else self.distribution.max_event_seconds
            end = min(start + int(rng.uniform(3, max_seconds) * SAMPLE_RATE), LENGTH)
            fade = (np.arange(end - start)[::-1] / (0.03 * SAMPLE_RATE)).clip(0, 1)
            if is_speech:
                voice[start:end] = fade * self.apply_room(self.sample_kind("speech", len(fade)), 0)
            elif has_background:
                events.append(Event(BACKGROUND_EVENT, start / SAMPLE_RATE, end / SAMPLE_RATE))
            else:
                kind = kinds[rng.choice(len(kinds), p=weights / weights.sum())]
                layer = music if kind in MUSIC_EVENTS else voice if kind == "solo voice" else noise
                samples = self.apply_room(self.sample_event(kind, len(fade)), rng.uniform(-5, 5))
                layer[start:end] += fade * samples
                events.append(Event(kind, start / SAMPLE_RATE, end / SAMPLE_RATE))
            start, is_speech = end + max(int(rng.uniform(-0.3, 1) * SAMPLE_RATE), 0), not is_speech
        samples = SPEECH_RMS * (voice + music + noise)
        return Mixture(samples, compute_targets(voice, music, noise), events)


def compute_targets(voice: Signal, music: Signal, noise: Signal) -> NDArray[np.float32]:
    """Music has no target where it is below the noise, or 15 dB below the voice."""
    voice_power, music_power, noise_power = map(measure_frame_powers, (voice, music, noise))
    is_speech = binary_dilation(voice_power > db_to_amplitude(-22) ** 2)
    is_speech |= binary_closing(is_speech, np.ones(4))
    masker_power = noise_power + db_to_amplitude(-15) ** 2 * voice_power
    is_masked = uniform_filter1d(music_power - masker_power, 9) < 0
    music_target = np.where(music_power > 0, np.where(is_masked, np.nan, 1), 0)
    return np.stack([music_target, is_speech], 1).astype(np.float32)

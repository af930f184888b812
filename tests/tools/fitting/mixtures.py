# SPDX-License-Identifier: LGPL-2.1-or-later
"""Generates the clips that the fused estimator is fitted on.

The noises are continuous, because a statistical estimator cannot remove transient ones.
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from tools.audio.files import list_audio_files
from tools.audio.mixing import add_noise
from tools.audio.signals import (
    SAMPLE_RATE,
    Signal,
    apply_bin_gains,
    db_to_amplitude,
    generate_colored_noise,
    get_bin_frequencies,
)
from tools.training.perceptual import HOP_SIZE

CLIP_LENGTH = 4 * SAMPLE_RATE
MIN_RECORDING_SECONDS = 3
BURST_FRAME_INDICES = [start + i for start in (80, 160, 240) for i in range(5)]

# Names of rows in corpus.tsv.
SPEECH_SOURCES = ["librispeech-mini", "librispeech-testclean", "vctk-againvc", "vctk-autovc"]
NOISE_SOURCES = [
    "ambie",
    "ambient-sound",
    "ambientsounds",
    "commons-ambience",
    "noisekun",
    "noixer",
    "ovos-room-tone",
    "tampere-bus-tram",
]


def list_long_recordings(directory: Path) -> list[Path]:
    paths = list_audio_files(directory)
    return [path for path in paths if soundfile.info(path).duration > MIN_RECORDING_SECONDS]


class ClipGenerator:
    """Speech and noise are normalized to unit variance before they are mixed."""

    def __init__(self, corpus_directory: Path) -> None:
        self.rng = np.random.default_rng(0)
        self.speech_paths = [
            list_long_recordings(corpus_directory / "speech" / name) for name in SPEECH_SOURCES
        ]
        self.noise_paths = [
            list_long_recordings(corpus_directory / "noise" / name) for name in NOISE_SOURCES
        ]

    def sample_excerpt(
        self, paths_by_source: list[list[Path]], is_from_start: bool = False, speed: float = 1
    ) -> Signal:
        """Reads about CLIP_LENGTH samples from a random file of a random source."""
        paths = paths_by_source[self.rng.integers(len(paths_by_source))]
        with soundfile.SoundFile(paths[self.rng.integers(len(paths))]) as file:
            input_rate = file.samplerate * speed
            length = int(CLIP_LENGTH * input_rate / SAMPLE_RATE)
            file.seek(0 if is_from_start else self.rng.integers(max(file.frames - length, 1)))
            excerpt = file.read(length, always_2d=True)[:, 0]
        samples = soxr.resample(excerpt, input_rate, SAMPLE_RATE)
        return np.asarray(samples / (samples.std() + 1e-9))

    def sample_stationary_noise(self) -> Signal:
        """Returns Gaussian noise with a random spectral slope, from white to brown."""
        exponent = self.rng.uniform(0, 1)
        return generate_colored_noise(self.rng, CLIP_LENGTH, exponent, corner_hz=50)

    def sample_rumble(self) -> Signal:
        """Returns low-pass noise with a random level envelope, as from wind or traffic.

        It is synthesized because most published recordings are high-pass filtered.
        """
        corner_hz, exponent = 10 ** self.rng.uniform(1, 1.8), self.rng.uniform(0.7, 1.5)
        gains = (1 + (get_bin_frequencies(CLIP_LENGTH) / corner_hz) ** 2) ** -exponent
        rumble = apply_bin_gains(self.rng.standard_normal(CLIP_LENGTH), gains)
        knots_db = self.rng.normal(0, self.rng.uniform(1, 6), 16)
        knot_positions = np.linspace(0, CLIP_LENGTH, len(knots_db))
        rumble *= 10 ** (np.interp(np.arange(CLIP_LENGTH), knot_positions, knots_db) / 20)
        return np.asarray(rumble / rumble.std())

    def sample_bursts(self, cutoff_hz: float, min_db: float, max_db: float) -> Signal:
        """Returns stationary noise with a boost above `cutoff_hz` during BURST_FRAME_INDICES.

        The boost is drawn from `min_db` to `max_db`.
        """
        noise = self.sample_stationary_noise()
        high_pass = (get_bin_frequencies(CLIP_LENGTH) >= cutoff_hz).astype(float)
        is_in_burst = np.isin(np.arange(CLIP_LENGTH) // HOP_SIZE, BURST_FRAME_INDICES)
        gain = db_to_amplitude(self.rng.uniform(min_db, max_db))
        return np.asarray(noise + is_in_burst * apply_bin_gains(noise, high_pass) * (gain - 1))

    def sample_noise(self) -> Signal:
        """Returns a recorded or stationary noise. 35% have rumble added after normalization."""
        if self.rng.random() < 0.25:
            noise = self.sample_stationary_noise()
        else:
            noise = np.resize(self.sample_excerpt(self.noise_paths), CLIP_LENGTH)
        noise += 1e-3 * self.sample_stationary_noise()  # A floor at -60 dB removes digital silence.
        if self.rng.random() < 0.35:
            noise += self.sample_rumble() * db_to_amplitude(self.rng.uniform(-5, 10))
        return noise

    def sample_pair(self) -> tuple[Signal, Signal]:
        """Returns clean and noisy speech. 25% start during speech, and 20% are over 25 dB SNR."""
        pause_length = int(SAMPLE_RATE * self.rng.uniform(0.2, 0.8)) * (self.rng.random() > 0.25)
        # A speed below 1 lowers the pitch, which gives voices that overlap the band of rumble.
        speed = self.rng.uniform(0.75, 1.05)
        speech = self.sample_excerpt(self.speech_paths, is_from_start=pause_length > 0, speed=speed)
        clean = np.pad(speech, (pause_length, CLIP_LENGTH))[:CLIP_LENGTH]
        noise = self.sample_noise()
        snr_db = self.rng.uniform(*((25, 50) if self.rng.random() < 0.2 else (0, 20)))
        return clean, add_noise(clean, noise, snr_db)

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds and reads audio files."""

from pathlib import Path

import soundfile

from tools import PROJECT_ROOT
from tools.audio.signals import Signal

TEST_DATA_DIRECTORY = PROJECT_ROOT / "tests" / "data"
BUNDLED_SPEECH = TEST_DATA_DIRECTORY / "speech.wav"
BUNDLED_NOISY_SPEECH = TEST_DATA_DIRECTORY / "noisy.flac"
AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")


def list_audio_files(path: Path) -> list[Path]:
    """Returns the sorted audio files at any depth under `path`, or `path` if it is one."""
    candidates = [path] if path.is_file() else sorted(path.rglob("*"))
    audio_paths = [entry for entry in candidates if entry.suffix.lower() in AUDIO_SUFFIXES]
    if not audio_paths:
        raise SystemExit(f"{path}: no audio files ({', '.join(AUDIO_SUFFIXES)})")
    return audio_paths


def read_audio(path: Path) -> tuple[Signal, int]:
    """Returns the first channel and the sample rate."""
    samples, sample_rate = soundfile.read(path, always_2d=True)
    return samples[:, 0], sample_rate

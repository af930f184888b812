# SPDX-License-Identifier: LGPL-2.1-or-later
"""Test audio, and the element as the reference for the library's wrappers."""

import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np

from support import COLLECTING_SINK, ROOT, Pipeline

RATE = 16000


def make_noisy_speech(frame_count, channel_count=1, noise_level=0.02):
    """Returns float32 audio of shape (frame_count, channel_count)."""
    with wave.open(str(ROOT / "tests/data/speech.wav")) as file:
        speech = np.frombuffer(file.readframes(frame_count), "<i2") / 32768
    noise = np.random.default_rng(1).normal(0, noise_level, (frame_count, channel_count))
    return (speech[:, None] + noise).astype(np.float32)


def run_element(audio, sample_rate, options=""):
    """Returns the element's output for float32 `audio`, and the structures of its speech events."""
    channel_count = audio.shape[1]
    with tempfile.TemporaryDirectory() as directory:
        audio.tofile(path := Path(directory, "input.raw"))
        pipeline = Pipeline(
            f"filesrc location={path} ! rawaudioparse pcm-format=f32le sample-rate={sample_rate}"
            f" num-channels={channel_count} ! capssetter caps=audio/x-raw,channel-mask=(bitmask)"
            f"{3 if channel_count == 2 else 0} ! specenhance {options} ! {COLLECTING_SINK}"
        )
        output = np.array(pipeline.run()).reshape(-1, channel_count)
    events = [
        m.get_structure().copy() for m in pipeline.messages if m.has_name("specenhance-speech")
    ]
    return output, events


def run_program(*command, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, check=True, timeout=200, **options
    ).stdout

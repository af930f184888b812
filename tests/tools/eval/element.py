# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a denoiser's GStreamer element on a signal, in a gst-launch process, or the command."""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from tools.audio.signals import SAMPLE_RATE, Signal, resample
from tools.bench.timing import COMMAND_PATH
from tools.denoisers import UNPROCESSED, WEBRTC, format_element

# A denoiser that starts with this word is the specenhance command, and the rest is its options.
COMMAND = "command"
WEBRTC_DELAY = 96  # samples at 16 kHz by which the output of webrtcdsp lags its input
S16_FULL_SCALE = 32768


def convert_to_s16(samples: Signal) -> NDArray[np.int16]:
    pcm = np.round(samples * S16_FULL_SCALE).clip(-S16_FULL_SCALE, S16_FULL_SCALE - 1)
    return np.asarray(pcm, "<i2")


def run_command(options: str, samples: Signal, sample_rate: int) -> Signal:
    """Returns the command's output for an S16 file of `samples`."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "input.wav"
        soundfile.write(path, convert_to_s16(samples), sample_rate)
        subprocess.run([COMMAND_PATH, path, "--quiet", *shlex.split(options)], check=True)
        return np.asarray(soundfile.read(path.with_suffix(".clean.wav"))[0])


def run_pipeline(option: str, downstream: str, samples: Signal, sample_rate: int) -> bytes:
    """Feeds `samples` as S16 to the elements in `downstream`, and returns gst-launch's stdout."""
    source = f"fdsrc ! rawaudioparse pcm-format=s16le sample-rate={sample_rate} num-channels=1"
    command = shlex.split(f"gst-launch-1.0 {option} {source} ! {downstream}")
    return subprocess.check_output(command, input=convert_to_s16(samples).tobytes())


def run_element(denoiser: str, samples: Signal, sample_rate: int) -> Signal:
    """Returns the element's output at `sample_rate`, with no delay compensation."""
    if denoiser.startswith(COMMAND):
        return run_command(denoiser.removeprefix(COMMAND), samples, sample_rate)
    pcm = run_pipeline("-q", f"{format_element(denoiser)} ! fdsink", samples, sample_rate)
    return np.frombuffer(pcm, "<i2") / S16_FULL_SCALE


def denoise_signal(denoiser: str, noisy: Signal, sample_rate: int = SAMPLE_RATE) -> Signal:
    """Returns the output of `denoiser` at 16 kHz, time-aligned with `noisy`."""
    if denoiser == UNPROCESSED:
        return resample(noisy, sample_rate)
    if denoiser != WEBRTC:
        return resample(run_element(denoiser, noisy, sample_rate), sample_rate)
    noisy = resample(noisy, sample_rate)  # webrtcdsp accepts only 8, 16, 32 and 48 kHz.
    output = run_element(WEBRTC, noisy, SAMPLE_RATE)[WEBRTC_DELAY:]
    return np.pad(output, (0, len(noisy) - len(output)))


def collect_message_fields(
    properties: str, noisy: Signal, fields: Sequence[str], sample_rate: int = SAMPLE_RATE
) -> list[Signal]:
    """Returns an array for each of `fields`, indexed by message and, for a spectrum, by bin."""
    if properties.startswith(COMMAND):
        properties = "@preset=recording"  # The command detects speech with this preset.
    downstream = f"specenhance post-messages=true {properties} ! fakesink"
    log = run_pipeline("-m", downstream, noisy, sample_rate).decode()
    messages = "\n".join(line for line in log.splitlines() if "(element): specenhance," in line)

    def parse_field(field: str) -> Signal:
        # GstStructure serializes a field as `name=(type)value` or `name=(type)< value, ... >`.
        matches = re.findall(rf" {field}=\(\w+\)(?:< (.*?) >|([^,;]+))", messages)
        if not matches:
            raise ValueError(f"no message has the field {field!r} with properties {properties!r}")
        values = [(array or scalar).split(",") for array, scalar in matches]
        return np.array(values, float).squeeze()

    return [parse_field(field) for field in fields]

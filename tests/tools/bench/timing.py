# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures the CPU time of a denoising process, minus that of the same process with no denoiser."""

import os
import platform
import resource
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from tqdm import tqdm

from tools import PROJECT_ROOT
from tools.audio.files import BUNDLED_SPEECH, read_audio
from tools.audio.mixing import mix_at_snr
from tools.audio.signals import resample
from tools.denoisers import WEBRTC, format_element

SPEEX = "SpeexDSP"
AFFTDN = "afftdn"
BUILD_DIRECTORY = PROJECT_ROOT / "build"
DRIVER_PATH = BUILD_DIRECTORY / "tests" / "tools" / "bench" / "drive"
COMMAND_PATH = BUILD_DIRECTORY / "gst" / "tools" / "specenhance"
# The value of SPECENHANCE_CPU for the headline figures. Most x86 laptops have AVX2 and no more.
PRIMARY_CPU_PATH = "avx2" if platform.machine() == "x86_64" else ""
SPEECH, HALF_PAUSES = "noisy speech", "half pauses"
CONTENT_GAINS = {SPEECH: 1, HALF_PAUSES: 1, "silence": 0, "subnormals": 1e-39}
WAV_SUBTYPES = {"S16": "PCM_16", "S32": "PCM_32", "F32": "FLOAT", "F64": "DOUBLE"}
STARTUP_SECONDS = 1  # the input with which a command's start-up cost is measured


@dataclass(frozen=True)
class Stream:
    sample_rate: int = 16000
    channel_count: int = 1
    sample_format: str = "S16"  # a key of WAV_SUBTYPES
    buffer_length: int = 0  # in audio frames; 0 keeps the buffers that wavparse produces
    interface: str = "gst-launch"  # or "appsrc"
    content: str = SPEECH  # a key of CONTENT_GAINS
    total_seconds: int = 300  # the duration multiplied by channel_count
    has_separate_talkers: bool = False  # Otherwise all channels have the same speech.


@dataclass(frozen=True)
class Job:
    denoiser: str  # SPEEX, AFFTDN, WEBRTC or specenhance properties
    stream: Stream
    cpu_path: str = ""  # the value of SPECENHANCE_CPU


@cache
def get_input_directory() -> tempfile.TemporaryDirectory[str]:
    """Returns a directory that is deleted when the process exits."""
    return tempfile.TemporaryDirectory(prefix="specenhance-bench-")


def prepare_input_file(stream: Stream) -> Path:
    """Returns a WAV file of speech in white noise at 10 dB SNR, writing it on first use.

    Each channel has other noise. With HALF_PAUSES, each repetition of the speech is followed by the
    noise alone for as long.
    """
    file_key = hash(replace(stream, buffer_length=0, interface=""))
    path = Path(get_input_directory().name) / f"{abs(file_key)}.wav"
    if not path.exists():
        clean = resample(*read_audio(BUNDLED_SPEECH), stream.sample_rate)
        pair = mix_at_snr(clean, np.random.default_rng(0).standard_normal(len(clean)), 10)
        speech = pair.clean
        if stream.content == HALF_PAUSES:
            speech = np.concatenate([speech, np.zeros_like(speech)])
        frame_count = round(stream.total_seconds * stream.sample_rate / stream.channel_count)
        samples = np.empty((stream.channel_count, frame_count), "f4")
        for channel in range(stream.channel_count):
            shift = channel * len(clean) // stream.channel_count
            noise = np.resize(np.roll(pair.noisy - pair.clean, shift), len(speech))
            period = np.roll(speech, shift * stream.has_separate_talkers) + noise
            samples[channel] = np.resize(CONTENT_GAINS[stream.content] * period, frame_count)
        soundfile.write(path, samples.T, stream.sample_rate, WAV_SUBTYPES[stream.sample_format])
    return path


def run_driver(mode: str, stream: Stream, cpu_path: str, *arguments: str) -> list[str]:
    """Returns the words that drive.c prints in `mode`."""
    command = [str(DRIVER_PATH), mode, str(prepare_input_file(stream)), *arguments]
    environment = os.environ | {"SPECENHANCE_CPU": cpu_path}
    return subprocess.check_output(command, env=environment, text=True).split()


def format_command(job: Job, is_baseline: bool = False) -> str:
    """Returns the command line of `job`. The baseline reads the same input without denoising."""
    path = shlex.quote(str(prepare_input_file(job.stream)))
    driver = shlex.quote(str(DRIVER_PATH))
    if job.denoiser == SPEEX:
        return f"{driver} {'read' if is_baseline else 'speex'} {path}"
    if job.denoiser == AFFTDN:
        audio_filter = "anull" if is_baseline else "afftdn=tn=1"
        return f"ffmpeg -nostdin -v error -i {path} -af {audio_filter} -f null -"
    element = "identity" if is_baseline else format_element(job.denoiser)
    buffer_length, sample_rate = job.stream.buffer_length, job.stream.sample_rate
    # With buffers under 10 ms, webrtcdsp produces no output, and identity would push many more
    # buffers than specenhance, which pushes one per hop.
    if buffer_length and (is_baseline or job.denoiser == WEBRTC):
        buffer_length = max(buffer_length, sample_rate // 100)
    if job.stream.interface == "appsrc":
        return f"{driver} appsrc {path} '{element}' {buffer_length}"
    if buffer_length:
        splitter = f"audiobuffersplit output-buffer-duration={buffer_length}/{sample_rate}"
        element = f"{splitter} ! {element}"
    return f"gst-launch-1.0 -q filesrc location={path} ! wavparse ! {element} ! fakesink"


def measure_cpu_seconds(command: str, cpu_path: str = "") -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.check_output(shlex.split(command), env=os.environ | {"SPECENHANCE_CPU": cpu_path})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def list_signed_runs(job: Job) -> list[tuple[int, tuple[str, str]]]:
    """Returns the arguments of measure_cpu_seconds whose signed times add up to the cost of `job`.

    The baseline removes the cost of reading the input. The same pair on STARTUP_SECONDS of input
    removes that of loading the denoiser.
    """
    startup_job = replace(job, stream=replace(job.stream, total_seconds=STARTUP_SECONDS))
    return [
        (1, (format_command(job), job.cpu_path)),
        (-1, (format_command(job, is_baseline=True), "")),
        (-1, (format_command(startup_job), job.cpu_path)),
        (1, (format_command(startup_job, is_baseline=True), "")),
    ]


def measure_costs(jobs: Iterable[Job], round_count: int) -> dict[Job, float]:
    """Returns each job's CPU microseconds per second of one channel.

    Each round runs every command once, and a command's time is its minimum over the rounds.
    """
    runs_by_job = {job: list_signed_runs(job) for job in jobs}
    min_seconds = {run: np.inf for runs in runs_by_job.values() for _, run in runs}
    for run in tqdm(list(min_seconds) * round_count, "timing", leave=False, disable=None):
        min_seconds[run] = min(min_seconds[run], measure_cpu_seconds(*run))
    costs = {}
    for job, runs in runs_by_job.items():
        cpu_seconds = sum(sign * min_seconds[run] for sign, run in runs)
        costs[job] = 1e6 * cpu_seconds / (job.stream.total_seconds - STARTUP_SECONDS)
    return costs


def measure_cost_relative_to_webrtc(denoisers: list[str]) -> list[float]:
    reference = Job(WEBRTC, Stream())
    jobs = [Job(denoiser, Stream()) for denoiser in denoisers]
    costs = measure_costs([reference, *jobs], round_count=3)
    return [costs[job] / costs[reference] for job in jobs]

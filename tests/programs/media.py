# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the command, and the ffmpeg programs that create and check its files."""

import functools
import json
import os
import re
import shlex
import struct
import subprocess
from array import array
from pathlib import Path

COMMAND = os.environ["COMMAND"]
IS_SOAK = bool(os.environ.get("SPECENHANCE_SOAK"))
VIDEO_SOURCE = "-f lavfi -i testsrc=s=64x48:r=30000/1001:d=3.3,format=yuv420p"
# Silence with a tone burst at 2 s, whose time can be measured after any codec.
TONE_BURST = "-f lavfi -i 'aevalsrc=0.5*sin(2*PI*900*t)*exp(-pow((t-2)*200\\,2)):s=48000:d=3.3217'"
NOISE_SOURCE = "-f lavfi -i anoisesrc=d=3.3:a=0.1:c=pink:seed=1"
# The element returns its input with these options, using its fastest estimator.
UNITY = ("--preset", "light", "--reduction", "0")


def run_command(*arguments, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "timeout": 600} | options
    command = [COMMAND, *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, errors="replace", **options)


def run_successfully(*arguments):
    """Asserts an exit status of 0 with no warning, and returns standard output."""
    result = run_command(*arguments)
    assert (result.returncode, result.stderr) == (0, ""), result
    return result.stdout


def run_at_unity(path, output=None):
    output = output or f"out{Path(path).suffix}"
    run_successfully(path, "-o", output, "--force", *UNITY)
    return output


def run_ffmpeg(arguments):
    command = ["ffmpeg", "-nostdin", "-hide_banner", "-y", *shlex.split(arguments)]
    result = subprocess.run(command, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result


def create_files(inputs, outputs):
    """Writes all of `outputs`, a dict from name to options, with one ffmpeg process."""
    run_ffmpeg(inputs + "".join(f" {options} {name}" for name, options in outputs.items()))


def cache_by_content(function):
    """Runs `function` once for each content of its path argument, to start fewer processes."""
    results = {}

    @functools.wraps(function)
    def get_result(path, *arguments):
        with Path(path).open("rb") as file:
            key = (hash(file.read(1 << 24)), Path(path).stat().st_size, *arguments)
        if key not in results:
            results[key] = function(path, *arguments)
        return results[key]

    return get_result


@cache_by_content
def run_ffprobe(path, *options):
    command = ["ffprobe", "-v", "quiet", "-of", "json", *options, path]
    return json.loads(subprocess.check_output(command))


def probe_file(path):
    sections = ("-show_streams", "-show_format", "-show_chapters", "-show_packets")
    return run_ffprobe(path, *sections, "-show_data_hash", "md5")


def probe_audio(path):
    return next(s for s in probe_file(path)["streams"] if s["codec_type"] == "audio")


@cache_by_content
def decode_track(path, track):
    """Returns interleaved samples, and each frame's time, channel count, rate and length."""
    options = f"-map 0:a:{track} -af ashowinfo -f f32le -"
    result = run_ffmpeg(f"-copyts -i {shlex.quote(str(path))} {options}")
    pattern = rb"pts_time:(\S+).*channels:(\d+).*rate:(\d+) nb_samples:(\d+)"
    frames = [(float(time), *map(int, rest)) for time, *rest in re.findall(pattern, result.stderr)]
    return array("f", result.stdout), frames


def decode_samples(path, track=0):
    return decode_track(path, track)[0]


def find_centroid(samples):
    """Returns the index of the energy centroid of `samples`."""
    powers = [x * x for x in samples]
    return sum(i * power for i, power in enumerate(powers)) / sum(powers)


def measure_burst_time(path, track=0):
    """Returns the time of the tone burst, by the timestamp of the frame that contains it."""
    samples, frames = decode_track(path, track)
    index = find_centroid(samples[:: frames[0][1]])
    for time, _, rate, length in frames:
        if index < length:
            return time + index / rate
        index -= length
    raise AssertionError("the burst is in no frame")


def list_packets(path, kind):
    """Returns the PTS in ms, the flags and the MD5 of each packet whose type starts with `kind`.

    The two-byte packets that clear an MP4's subtitles are omitted."""
    return sorted(
        (
            round(1000 * float(p.get("pts_time") or p.get("dts_time", 0)), 1),
            p["flags"],
            p["data_hash"],
        )
        for p in probe_file(path)["packets"]
        if p["codec_type"].startswith(kind) and int(p["size"]) > 2
    )


def read_tags(path):
    """Returns the tags of the file and of its first stream, where Ogg stores them."""
    description = probe_file(path)
    tags = description["streams"][0].get("tags", {}) | description["format"].get("tags", {})
    return {name.lower(): value for name, value in tags.items()}


def pack_wav(*chunks):
    body = b"".join(n + struct.pack("<I", len(d)) + d + bytes(len(d) % 2) for n, d in chunks)
    return b"RIFF" + struct.pack("<I", 4 + len(body)) + b"WAVE" + body


def make_format_chunk(channel_count, bit_depth=16):
    frame_size = channel_count * bit_depth // 8
    fields = (1, channel_count, 16000, 16000 * frame_size, frame_size, bit_depth)
    return b"fmt ", struct.pack("<HHIIHH", *fields)

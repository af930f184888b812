# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures the wall time, CPU time and peak memory of the specenhance command on long inputs."""

import os
import subprocess
import tempfile
from pathlib import Path

import soundfile

from tools.bench.timing import COMMAND_PATH, Stream, prepare_input_file
from tools.report import format_table

# Each row's label, minutes per file and file count.
WORKLOADS = [("One minute", 1, 1), ("One hour", 60, 1), ("20 files of 3 minutes", 3, 20)]


def write_stereo_file(path: Path, minute_count: int) -> None:
    source_path = prepare_input_file(Stream(48000, channel_count=2, total_seconds=120))
    one_minute, sample_rate = soundfile.read(source_path, dtype="int16")
    with soundfile.SoundFile(path, "w", sample_rate, channels=2) as file:
        for _ in range(minute_count):
            file.write(one_minute)


def measure_workload(label: str, minute_count: int, file_count: int) -> list[str]:
    with tempfile.TemporaryDirectory() as directory:
        for index in range(file_count):
            write_stereo_file(Path(directory) / f"{index}.wav", minute_count)
        # GNU time starts the command, because a direct child's peak RSS would include Python's.
        paths = sorted(Path(directory).iterdir())
        command = ["time", "-f", "%e %U %S %M", str(COMMAND_PATH), *map(str, paths)]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    wall, user, system, peak_kilobytes = map(float, report.splitlines()[-1].split())
    return [label, f"{wall:.1f}", f"{user + system:.1f}", f"{peak_kilobytes / 1000:.0f}"]


def tabulate_command_speed() -> str:
    wall_column = f"Seconds, with {os.cpu_count()} cores"
    header = ["48 kHz stereo WAV", wall_column, "CPU seconds", "Peak MB"]
    return format_table(header, [measure_workload(*workload) for workload in WORKLOADS])

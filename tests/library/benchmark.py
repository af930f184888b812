# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints the CPU time of the library, the LADSPA plugin and Python, relative to the element's."""

import argparse
import subprocess
import time
import wave
from pathlib import Path

import numpy as np

import specenhance

RATE = 48000
PRESET_INDICES = {"voice": 5, "light": 2}  # the values of the LADSPA control


def measure_in_c(program: Path, *arguments: object) -> list[float]:
    """Returns the three values that measure.c prints for `arguments`."""
    return list(map(float, subprocess.check_output([program, *map(str, arguments)]).split()))


def measure_python(preset: str, channel_count: int, block_size: int, seconds: float) -> float:
    """Returns the CPU seconds of Enhancer.process, for input like that of measure.c."""
    with wave.open(str(Path(__file__).parents[1] / "data/speech.wav")) as file:
        speech = np.frombuffer(file.readframes(64000), "<i2").repeat(RATE // 16000) / 32768
    length = -(-int(seconds * RATE) // block_size) * block_size
    audio = np.random.default_rng(1).random((length, channel_count), np.float32) * 0.06 - 0.03
    audio += np.resize(speech, (length, 1))
    blocks = list(audio.reshape(-1, block_size, channel_count))
    enhancer = specenhance.Enhancer(RATE, channel_count, preset=preset)
    start = time.process_time()
    for block in blocks:
        enhancer.process(block)
    return (time.process_time() - start) * seconds * RATE / length


def print_row(
    program: Path,
    preset: str,
    channel_count: int,
    block_size: int,
    seconds: float,
    repeat_count: int,
) -> None:
    setup = (RATE, channel_count, block_size, seconds, 1)
    runs = [
        [
            measure_in_c(program, "element", f"@preset={preset}", *setup)[1],
            measure_in_c(program, "library", f"preset={preset}", *setup)[1],
            measure_in_c(program, "ladspa", PRESET_INDICES[preset], *setup)[1]
            if channel_count <= 2
            else np.nan,
            measure_python(preset, channel_count, block_size, seconds),
        ]
        for _ in range(repeat_count)
    ]
    element, *others = np.min(runs, axis=0)
    ratios = ["" if np.isnan(value) else f"{value / element:.2f}" for value in others]
    cells = [f"`{preset}`", channel_count, block_size, seconds, f"{1000 * element / seconds:.2f}"]
    print("|", " | ".join(map(str, cells + ratios)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the build's tests/library/measure")
    parser.add_argument("--repeat-count", type=int, default=3, help="the fastest run is reported")
    parser.add_argument("--long-seconds", type=int, default=120, help="the long stream's duration")
    arguments = parser.parse_args()
    program = arguments.program
    print("| Preset | Channels | Block | Seconds | Element, ms/s | Library | LADSPA | Python |")
    for preset in PRESET_INDICES:
        for case in [
            (1, 16, 8),
            (1, 480, 8),
            (1, 65536, 8),
            (2, 480, 4),
            (64, 480, 1),
            (1, 480, 1),
        ]:
            print_row(program, preset, *case, arguments.repeat_count)
    print_row(program, "light", 1, 480, arguments.long_seconds, arguments.repeat_count)

    print("\n1,000 streams at 8 kHz, in blocks of 20 ms")
    for preset in PRESET_INDICES:
        for interface in ("element", "library"):
            setup = (interface, f"@preset={preset}", 8000, 1, 160, 0.5, 1000)
            creation, processing, size = measure_in_c(program, *setup)
            print(
                f"{interface}, {preset}: {size / 1e6:.0f} MB,"
                f" {processing / 0.5:.2f} cores, created in {creation:.2f} s"
            )


if __name__ == "__main__":
    main()

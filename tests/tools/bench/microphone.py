# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measure the delay, dropouts and CPU time of `specenhance --microphone`, on an isolated server."""

import argparse
import os
import select
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import soundfile
from scipy.signal import correlate

from support.sound_server import RATE, PipeWire, PulseAudio, get_cpu_seconds, wait_until
from tools.bench.timing import COMMAND_PATH

SETTLING_SECONDS = 2
BLOCK_LENGTH = RATE // 100
# A dropout in the output is attributed to one in the input if at most this many blocks apart.
MATCH_BLOCK_COUNT = 5
IDLE_SECONDS = 10
# The rates and quanta that PipeWire is forced to in turn, and the duration of each recording.
CLOCKS = ((48000, 256), (48000, 2048), (44100, 1024), (96000, 512), (16000, 256), (48000, 1024))
CLOCK_SECONDS = 3
# One second of noise, which is played repeatedly into the input source.
TEST_SIGNAL = np.random.default_rng(0).uniform(-0.3, 0.3, RATE)


class Route(NamedTuple):
    """The command's option and real device, and where its input and its output are recorded."""

    option: str
    device: str
    input_sink: str
    sources: tuple[str, str]
    ports: tuple[str, str]


MICROPHONE = Route(
    "--microphone",
    "desk",
    "desk_input",
    ("desk", "specenhance"),
    ("desk:capture_MONO", "specenhance:capture_MONO"),
)
SPEAKERS = Route(
    "--speakers",
    "output",
    "specenhance_speakers",
    ("specenhance_speakers.monitor", "output.monitor"),
    ("specenhance_speakers:monitor_FL", "specenhance_speakers_output:output_FL"),
)


def find_block_offsets(samples: npt.NDArray[np.float32]) -> npt.NDArray[np.int64]:
    """Returns each block's position in TEST_SIGNAL minus its position in `samples`, modulo RATE.

    The offset is -1 for a block that matches no part of TEST_SIGNAL.
    """
    reference = np.tile(TEST_SIGNAL, 2)

    def is_match(block: npt.NDArray[np.float32], position: int) -> bool:
        return np.allclose(block, reference[position % RATE :][:BLOCK_LENGTH], atol=1e-3)

    offsets, offset = [], 0
    for start in range(SETTLING_SECONDS * RATE, len(samples) - BLOCK_LENGTH, BLOCK_LENGTH):
        block = samples[start : start + BLOCK_LENGTH]
        if not is_match(block, start + offset):
            offset = (int(correlate(reference, block, "valid").argmax()) - start) % RATE
        offsets.append(offset if is_match(block, start + offset) else -1)
    return np.array(offsets)


def find_dropouts(offsets: npt.NDArray[np.int64]) -> list[int]:
    """Returns the index of the last intact block before each discontinuity in `offsets`."""
    return [int(i) for i in np.flatnonzero((offsets[1:] != offsets[:-1]) & (offsets[:-1] >= 0))]


def measure_delay_ms(recorded: list[npt.NDArray[np.float32]]) -> float:
    """Returns the lag of the second recording in its last half second, even if it was resampled."""
    earlier, later = (samples[-RATE // 2 :] for samples in recorded)
    lag = int(correlate(later, earlier).argmax()) - (len(earlier) - 1)
    return lag * 1000 / RATE


def record_with_shared_clock(
    server: PipeWire, route: Route, seconds: int
) -> list[npt.NDArray[np.float32]]:
    recorder = server.record_ports(server.directory / "recorded.wav", route.ports)
    time.sleep(seconds)
    recorder.terminate()
    recorder.wait()
    return list(soundfile.read(server.directory / "recorded.wav", dtype="float32")[0].T)


def record_with_arrival_times(
    server: PulseAudio, route: Route, seconds: int
) -> list[npt.NDArray[np.float32]]:
    """Aligns two recordings by the arrival times of their samples, as a stream has one source."""
    recorders = [server.record(source, latency_ms=5) for source in route.sources]
    received = {r.stdout.fileno(): bytearray() for r in recorders if r.stdout}
    start_estimates: dict[int, list[float]] = {pipe: [] for pipe in received}
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for pipe in select.select(received, [], [], 1)[0]:
            received[pipe] += os.read(pipe, 1 << 16)
            start_estimates[pipe].append(time.monotonic() * RATE - len(received[pipe]) / 4)
    for recorder in recorders:
        recorder.kill()
    start = {pipe: int(np.median(times)) for pipe, times in start_estimates.items()}
    recordings = [
        np.frombuffer(data, "f4", len(data) // 4)[max(start.values()) - start[pipe] :]
        for pipe, data in received.items()
    ]
    return [samples[: min(map(len, recordings))] for samples in recordings]


def print_delay_and_dropouts(recorded: list[npt.NDArray[np.float32]]) -> None:
    input_offsets, output_offsets = map(find_block_offsets, recorded)
    is_intact = (input_offsets >= 0) & (output_offsets >= 0)
    delay_ms = np.median(((input_offsets - output_offsets) % RATE)[is_intact]) * 1000 / RATE
    input_dropouts = find_dropouts(input_offsets)
    added_count = sum(
        all(abs(index - input_index) > MATCH_BLOCK_COUNT for input_index in input_dropouts)
        for index in find_dropouts(output_offsets)
    )
    recorded_seconds = len(input_offsets) * BLOCK_LENGTH / RATE
    print(f"{recorded_seconds:.0f} s recorded. The median delay is {delay_ms:.1f} ms.")
    print(f"{added_count} dropouts, excluding {len(input_dropouts)} that the input also has.")


def print_cpu_usage(state: str, process_id: int, action: Callable[[], object]) -> None:
    """Prints the CPU time that the process uses during `action`."""
    start_time, start_cpu_seconds = time.monotonic(), get_cpu_seconds(process_id)
    action()
    usage = (get_cpu_seconds(process_id) - start_cpu_seconds) / (time.monotonic() - start_time)
    print(f"{state}, the command uses {usage:.3%} of a core.")


def run_benchmark(server: PipeWire | PulseAudio, route: Route, seconds: int) -> None:
    signal_path = server.directory / "noise.wav"
    soundfile.write(signal_path, np.tile(TEST_SIGNAL.astype("f4"), seconds + 120), RATE)
    server.launch()
    server.add_microphone(MICROPHONE.device, "Desk")
    server.add_sink(SPEAKERS.device)
    # With --reduction 0 the network runs but output equals input, so dropouts are detectable.
    command = server.start(COMMAND_PATH, route.option, "--device", route.device, "--reduction", "0")
    wait_until(
        lambda: set(route.sources) <= set(server.list_names("sources")), f"{route.sources} exist"
    )
    player = server.play(signal_path, route.input_sink)

    recorded: list[npt.NDArray[np.float32]] = []
    print_cpu_usage(
        "With a client",
        command.pid,
        lambda: recorded.extend(
            record_with_shared_clock(server, route, seconds)
            if isinstance(server, PipeWire)
            else record_with_arrival_times(server, route, seconds)
        ),
    )
    print_delay_and_dropouts(recorded)
    print(f"Load average {os.getloadavg()[1]:.1f} over five minutes, on {os.cpu_count()} cores.")
    if isinstance(server, PipeWire):
        for rate, quantum in CLOCKS:
            server.force_clock(rate, quantum)
            delay_ms = measure_delay_ms(record_with_shared_clock(server, route, CLOCK_SECONDS))
            print(f"At {rate} Hz with a quantum of {quantum}, the delay is {delay_ms:.1f} ms.")
    player.kill()
    time.sleep(SETTLING_SECONDS)
    print_cpu_usage("With no client", command.pid, lambda: time.sleep(IDLE_SECONDS))


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench-microphone", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument(
        "--pulseaudio", action="store_true", help="use PulseAudio instead of PipeWire"
    )
    parser.add_argument("--speakers", action="store_true", help="measure --speakers instead")
    arguments = parser.parse_args()
    server = PulseAudio() if arguments.pulseaudio else PipeWire()
    with server:
        route = SPEAKERS if arguments.speakers else MICROPHONE
        run_benchmark(server, route, arguments.seconds + SETTLING_SECONDS)


if __name__ == "__main__":
    main()

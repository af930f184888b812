# SPDX-License-Identifier: LGPL-2.1-or-later
"""A test case with its own sound server, which the environment variable SOUND_SERVER selects."""

import functools
import math
import os
import random
import subprocess
import tempfile
import threading
import unittest
import wave
from array import array
from pathlib import Path

from media import COMMAND
from sound_server import RATE, PipeWire, PulseAudio, wait_until
from support import measure_level_db, require_programs

SERVER_CLASS = {"pipewire": PipeWire, "pulseaudio": PulseAudio}[os.environ["SOUND_SERVER"]]
# Each microphone carries a tone of its own level, so a level identifies the one in use.
LEVELS_DB = {"desk": -12, "headset": -24}
# The headset's description has the metacharacters of PipeWire's configuration and of printf.
DESCRIPTIONS = {"desk": "Desk microphone", "headset": "Headset} a={ #b, $c; %s"}
SILENCE_DB = -120
TONE_HZ = 997
WINDOW_LENGTH = RATE // 20
READ_SIZE = 4096  # bytes
SIGNAL_SECONDS = 120
SIGNAL_DIRECTORY = tempfile.TemporaryDirectory()


def write_signal(name, period, seconds=SIGNAL_SECONDS):
    """Writes a WAV file that repeats the samples of `period`, and returns its path."""
    path = Path(SIGNAL_DIRECTORY.name) / f"{name}.wav"
    data = array("h", (round(32767 * sample) for sample in period)).tobytes()
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(data * (seconds * RATE // len(period)))
    return path


@functools.cache
def create_tone(level_db):
    amplitude = math.sqrt(2) * 10 ** (level_db / 20)
    period = [amplitude * math.sin(2 * math.pi * TONE_HZ * i / RATE) for i in range(RATE)]
    return write_signal(f"tone{level_db}", period)


@functools.cache
def create_noise(level_db, seconds=SIGNAL_SECONDS):
    generator = random.Random(0)
    period = [generator.gauss(0, 10 ** (level_db / 20)) for _ in range(RATE)]
    return write_signal(f"noise{level_db}-{seconds}", period, seconds)


class Recorder:
    """Stays connected to a source, as a call does, and collects its `samples`."""

    def __init__(self, server, source):
        self.samples = array("f")
        self.process = server.record(source, latency_ms=25)
        self.thread = threading.Thread(target=self.collect_samples)
        self.thread.start()

    def collect_samples(self):
        while len(data := self.process.stdout.read(READ_SIZE)) == READ_SIZE:
            self.samples.frombytes(data)

    def stop(self):
        self.process.kill()
        self.thread.join()

    def read_next(self, sample_count):
        start = len(self.samples)
        wait_until(lambda: len(self.samples) >= start + sample_count, "the source delivers audio")
        return self.samples[start : start + sample_count]

    def wait_for_level(self, expected_db, tolerance_db=1):
        """Waits for two consecutive windows at `expected_db`, so that one dropout cannot match."""
        levels = []

        def has_level():
            levels.append(max(measure_level_db(self.read_next(WINDOW_LENGTH)), SILENCE_DB))
            return len(levels) > 1 and all(abs(x - expected_db) < tolerance_db for x in levels[-2:])

        try:
            wait_until(has_level, f"the level is {expected_db} dB")
        except TimeoutError as error:
            error.add_note(f"The last levels were {levels[-5:]} dB.")
            raise


class LiveTestCase(unittest.TestCase):
    def setUp(self):
        require_programs(self, *SERVER_CLASS.programs)
        self.server = self.enterContext(SERVER_CLASS())
        self.server.launch()
        self.modules = {}
        self.players = {}

    def plug_in(self, name, properties=""):
        """Adds the microphone `name`, with its tone."""
        self.modules[name] = self.server.add_microphone(name, DESCRIPTIONS[name], properties)
        if name not in self.players:
            self.play(create_tone(LEVELS_DB[name]), name)

    def play(self, path, microphone):
        """Replaces the signal of `microphone`."""
        if microphone in self.players:
            self.players[microphone].kill()
        self.players[microphone] = self.server.play(path, f"{microphone}_input")

    def unplug(self, name):
        self.server.run("pactl", "unload-module", self.modules.pop(name)).check_returncode()

    def set_default(self, device_type, name):
        """`device_type` is "source" or "sink"."""

        def is_set():
            self.server.run("pactl", f"set-default-{device_type}", name)
            return self.server.run("pactl", f"get-default-{device_type}").stdout.strip() == name

        wait_until(is_set, f"{name} is the default {device_type}")

    def move_stream(self, stream_type, device):
        """Moves the command's "source-output" or "sink-input", with the call of pavucontrol."""
        device_type = stream_type.split("-")[0]
        indices = {x["name"]: x["index"] for x in self.server.list_objects(f"{device_type}s")}

        # pipewire-pulse can lose a request from a client that disconnects at once, as pactl does.
        def is_moved():
            for stream in self.server.list_objects(f"{stream_type}s"):
                if "specenhance.stream-id" in stream["properties"]:
                    if stream[device_type] == indices[device]:
                        return True
                    self.server.run("pactl", f"move-{stream_type}", str(stream["index"]), device)
            return False

        wait_until(is_moved, f"the stream is on {device}")

    def get_state(self, object_type, name):
        states = {x["name"]: x["state"] for x in self.server.list_objects(object_type)}
        return states.get(name)

    def wait_for_virtual_devices(self, *expected_names):
        def list_virtual_devices():
            names = self.server.list_names("sources") + self.server.list_names("sinks")
            return {name for name in names if "specenhance" in name and ".monitor" not in name}

        wait_until(
            lambda: list_virtual_devices() == set(expected_names),
            f"the virtual devices are {expected_names}",
        )

    def start_command(self, *arguments, **options):
        """Returns the process, whose `first_line` is the first line of its standard output."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = self.server.start(COMMAND, *arguments, **options)
        process.first_line = process.stdout.readline().decode()
        if not process.first_line:
            self.fail(f"the command ended with status {process.wait()}: {process.communicate()[1]}")
        self.assertRegex(process.first_line, '^"Clean (microphone|speakers)"')
        name = "specenhance" if "--microphone" in arguments else "specenhance_speakers.monitor"
        wait_until(lambda: name in self.server.list_names("sources"), f"source {name} exists")
        return process

    def change_command(self, *arguments):
        result = self.server.run(COMMAND, *arguments)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertIn("Changed", result.stdout)

    def record(self, source="specenhance"):
        recorder = Recorder(self.server, source)
        self.addCleanup(recorder.stop)
        return recorder

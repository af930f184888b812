# SPDX-License-Identifier: LGPL-2.1-or-later
"""The work and the delay in PipeWire's real-time thread. Under PulseAudio the command has none."""

import os
import struct
import unittest
from array import array

from live_fixture import SERVER_CLASS, LiveTestCase, create_tone, write_signal

from media import UNITY
from sound_server import RATE, PipeWire, wait_until

CLICK_INTERVAL = RATE // 4
MAX_DELAY_SECONDS = 0.05
BYTES_PER_FRAME = 8


def measure_delay_seconds(path):
    """Returns the lag of the last click in the right channel of a WAV file that is being written.

    The result is None if either channel lacks a click.
    """
    data = path.read_bytes()
    data = data[data.find(b"data") + 8 :]
    end = len(data) // BYTES_PER_FRAME * BYTES_PER_FRAME
    samples = array("f", data[:end][-CLICK_INTERVAL * BYTES_PER_FRAME :])
    left, right = samples[0::2], samples[1::2]
    if min(max(left), max(right)) < 0.1:
        return None
    return (right.index(max(right)) - left.index(max(left))) % CLICK_INTERVAL / RATE


@unittest.skipUnless(SERVER_CLASS is PipeWire, "the server is not PipeWire")
class RealTime(LiveTestCase):
    @unittest.skipIf(os.environ.get("SANITIZED"), "the sanitizers replace the allocator")
    def test_the_real_time_thread_neither_allocates_nor_locks(self):
        self.plug_in("desk")
        self.server.add_sink("output")
        self.set_default("sink", "output")
        path = self.server.directory / "counters"
        path.write_bytes(bytes(24))
        probe = {"LD_PRELOAD": os.environ["REAL_TIME_PROBE"], "PROBE_COUNTERS": str(path)}
        self.start_command("--microphone", "--speakers", env=self.server.environment | probe)
        self.wait_for_virtual_devices("specenhance", "specenhance_speakers")
        self.server.play(create_tone(-12), "specenhance_speakers")
        call = self.record()
        for change in (("--set", "bypass=true"), ("--preset", "light"), ("--reduction", "15")):
            self.change_command("--microphone", "--speakers", *change)
            call.read_next(RATE // 2)
        buffer_count, allocation_count, lock_count = struct.unpack("3Q", path.read_bytes())
        self.assertGreater(buffer_count, 100)
        self.assertEqual((allocation_count, lock_count), (0, 0))

    def test_the_delay_stays_short_after_changes_of_rate_and_quantum(self):
        self.server.add_microphone("desk", "Desk microphone")
        self.play(write_signal("clicks", [0.9] + [0] * (CLICK_INTERVAL - 1)), "desk")
        self.start_command("--microphone", *UNITY)  # This preset has 32 ms of latency.
        path = self.server.directory / "recorded.wav"
        self.server.record_ports(path, ("desk:capture_MONO", "specenhance:capture_MONO"))
        for rate, quantum in ((48000, 4096), (44100, 1024), (48000, 256)):
            with self.subTest(rate=rate, quantum=quantum):
                self.server.force_clock(rate, quantum)
                size = path.stat().st_size + 3 * CLICK_INTERVAL * BYTES_PER_FRAME
                wait_until(lambda size=size: path.stat().st_size > size, "three clicks pass")
                wait_until(
                    lambda: 0.03 < (measure_delay_seconds(path) or 0) < MAX_DELAY_SECONDS,
                    f"the delay is under {MAX_DELAY_SECONDS} s",
                )

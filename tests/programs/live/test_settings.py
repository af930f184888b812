# SPDX-License-Identifier: LGPL-2.1-or-later
"""The settings, at the start and when a second command changes them."""

import math
import os
import pty
import socket
import stat

from live_fixture import LEVELS_DB, TONE_HZ, LiveTestCase, create_noise

from media import COMMAND, UNITY
from sound_server import RATE, wait_until

NOISE_DB = -30
DESK_DB = LEVELS_DB["desk"]
# A loaded machine causes dropouts of its own, so a change has this many attempts to be seamless.
ATTEMPT_COUNT = 10


def measure_discontinuity(samples):
    """Returns the largest error of the recurrence of a sine at TONE_HZ, relative to its peak."""
    coefficient = 2 * math.cos(2 * math.pi * TONE_HZ / RATE)
    triples = zip(samples, samples[1:], samples[2:], strict=False)
    return max(abs(a - coefficient * b + c) for a, b, c in triples) / max(samples)


class Settings(LiveTestCase):
    def setUp(self):
        super().setUp()
        self.plug_in("desk")

    def test_noise_is_removed_and_changes_accumulate(self):
        self.play(create_noise(NOISE_DB), "desk")
        self.start_command("--microphone", "--preset", "light", "--reduction", "10")
        descriptions = [source["description"] for source in self.server.list_objects("sources")]
        self.assertIn("Clean microphone", descriptions)
        call = self.record()
        call.wait_for_level(NOISE_DB - 10, tolerance_db=2)
        self.change_command("--microphone", "--reduction", "15")
        call.wait_for_level(NOISE_DB - 15, tolerance_db=2)
        self.change_command("--microphone", "--set", "bypass=true")
        call.wait_for_level(NOISE_DB)
        self.change_command("--microphone", "--preset", "call", "--set", "bypass=false")
        call.wait_for_level(NOISE_DB - 15, tolerance_db=2)

    def test_a_change_leaves_no_gap(self):
        self.start_command("--microphone", "--preset", "light", "--reduction", "6")
        call = self.record()

        def is_seamless(*arguments):
            start = len(call.samples)
            self.change_command("--microphone", *arguments)
            call.read_next(RATE // 2)  # A new configuration takes over after 0.3 s.
            return measure_discontinuity(call.samples[start:]) < 0.02

        wait_until(lambda: max(call.read_next(RATE // 10)) > 0, "the tone starts")
        # Each pair is the initial setting and a different one, which the attempts alternate.
        for changes in (
            (("--set", "bypass=false"), ("--set", "bypass=true")),
            (("--preset", "light"), ("--preset", "call")),
        ):
            results = (is_seamless(*changes[1 - i % 2]) for i in range(ATTEMPT_COUNT))
            self.assertTrue(any(results), changes)
            self.change_command("--microphone", *changes[0])

    def test_a_noise_profile_limits_what_is_removed(self):
        self.play(create_noise(NOISE_DB), "desk")
        paths = {level: create_noise(level, 1) for level in (NOISE_DB, -70)}
        self.start_command("--microphone", "-p", "light", "-r", "12", "--noise-from", paths[-70])
        call = self.record()
        call.wait_for_level(NOISE_DB)
        call.read_next(RATE // 2)
        call.wait_for_level(NOISE_DB)
        self.change_command("--microphone", "--noise-from", paths[NOISE_DB])
        call.wait_for_level(NOISE_DB - 12, tolerance_db=2)

    def test_the_meter_shows_the_level_and_speech(self):
        master_fd, slave_fd = pty.openpty()
        self.addCleanup(os.close, master_fd)
        self.addCleanup(os.close, slave_fd)
        os.set_blocking(master_fd, False)
        terminal = self.enterContext(os.fdopen(master_fd, "rb", closefd=False))
        self.start_command("--microphone", *UNITY, "--set", "speech-threshold=0", stderr=slave_fd)
        self.record()

        def wait_for_text(text):
            wait_until(lambda: text.encode() in (terminal.read() or b""), f"the meter has {text}")

        wait_for_text(f"[{'#' * 24:30}]  {DESK_DB} dBFS  speech")
        self.change_command("--microphone", "--set", "speech-threshold=1")
        wait_for_text(f"room noise {DESK_DB} dBFS")

    def test_the_control_channel_is_private_and_survives_bad_requests(self):
        self.start_command("--microphone", *UNITY)
        directory = self.server.directory / "specenhance"
        for path in (directory, *directory.iterdir()):
            self.assertEqual(stat.S_IMODE(path.stat().st_mode) & 0o077, 0, path)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
            client.connect(str(directory / "microphone.socket"))
            client.send(b"not a request")
            self.assertIn(b"malformed", client.recv(4096))
        for arguments, status, message in (
            ((), 1, "Another specenhance"),
            (("--reduction", "99"), 2, "reduction takes"),
        ):
            result = self.server.run(COMMAND, "--microphone", *arguments)
            self.assertEqual(result.returncode, status)
            self.assertIn(message, result.stderr)
        self.record().wait_for_level(DESK_DB)

        directory.chmod(0o750)
        self.assertIn("mode 700", self.server.run(COMMAND, "--speakers").stderr)

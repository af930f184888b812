# SPDX-License-Identifier: LGPL-2.1-or-later
"""The start and the end of the command, idleness, and a restart of the sound server."""

import signal
import unittest
from pathlib import Path

from live_fixture import LEVELS_DB, SERVER_CLASS, LiveTestCase, create_tone

from media import COMMAND, UNITY
from sound_server import RATE, PulseAudio, wait_until

DESK_DB = LEVELS_DB["desk"]


def count_context_switches(process):
    """Returns how often the threads of `process` have been scheduled."""
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[2]) for task in tasks)


def is_asleep_while_recording(process, recorder):
    count = count_context_switches(process)
    recorder.read_next(RATE // 2)
    return count_context_switches(process) == count


class Lifetime(LiveTestCase):
    def test_the_devices_are_removed_when_it_ends(self):
        self.plug_in("desk")
        killed = self.start_command("--microphone", "--speakers")
        killed.kill()
        killed.wait()
        for signal_number in (signal.SIGTERM, signal.SIGHUP):
            process = self.start_command("--microphone", "--speakers", *UNITY)
            self.wait_for_virtual_devices("specenhance", "specenhance_speakers")
            self.record().wait_for_level(DESK_DB)
            process.send_signal(signal_number)
            self.assertEqual(process.wait(30), 0)
            self.wait_for_virtual_devices()

    def test_it_keeps_its_settings_through_a_restart_of_the_server(self):
        self.start_command("--microphone", "--preset", "light", "--set", "residual=true")
        self.change_command("--microphone", "--set", "residual=false", "--reduction", "0")
        self.server.kill_daemons()
        self.server.launch()
        self.plug_in("desk")
        self.wait_for_virtual_devices("specenhance")
        self.record().wait_for_level(DESK_DB)

    def test_without_a_client_it_releases_the_microphone_and_sleeps(self):
        self.server.add_microphone("desk", "Desk microphone")
        self.server.add_sink("output")
        process = self.start_command("--microphone", "--speakers", "--device", "desk", *UNITY)
        self.change_command("--speakers", "--device", "output")
        self.assertNotEqual(self.get_state("sources", "desk"), "RUNNING")
        call = self.record()
        player = self.server.play(create_tone(DESK_DB), "specenhance_speakers")
        devices = (("sources", "desk"), ("sinks", "output"))
        for device in devices:
            wait_until(lambda d=device: self.get_state(*d) == "RUNNING", f"{device} is in use")
        self.assertFalse(is_asleep_while_recording(process, call))
        call.stop()
        player.kill()
        for device in devices:
            wait_until(lambda d=device: self.get_state(*d) != "RUNNING", f"{device} is released")

        # It also sleeps while other programs use the real devices.
        self.server.play(create_tone(DESK_DB), "output")
        other_call = self.record("desk")
        wait_until(lambda: is_asleep_while_recording(process, other_call), "no thread runs")

    @unittest.skipUnless(SERVER_CLASS is PulseAudio, "only PulseAudio is given a path")
    def test_the_runtime_directory_is_only_text_in_a_module_argument(self):
        self.plug_in("desk")
        directory = self.server.directory / "a' rate=1 \"b\\"
        environment = self.server.environment | {"XDG_RUNTIME_DIR": str(directory)}
        self.start_command("--microphone", *UNITY, env=environment)
        self.record().wait_for_level(DESK_DB)


class WithNoServer(unittest.TestCase):
    def test_the_error_names_both_servers(self):
        with SERVER_CLASS() as stopped_server:
            for option in ("--microphone", "--speakers", "--list-devices"):
                result = stopped_server.run(COMMAND, option)
                self.assertEqual(result.returncode, 1)
                self.assertIn("PipeWire or PulseAudio", result.stderr)

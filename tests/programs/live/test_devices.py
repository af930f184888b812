# SPDX-License-Identifier: LGPL-2.1-or-later
"""The choice of the real microphone, while one client keeps recording from the clean one."""

from live_fixture import DESCRIPTIONS, LEVELS_DB, SILENCE_DB, LiveTestCase

from media import COMMAND, UNITY
from sound_server import RATE

DESK_DB, HEADSET_DB = LEVELS_DB["desk"], LEVELS_DB["headset"]


class DeviceChoice(LiveTestCase):
    def test_the_source_waits_for_a_microphone_and_outlives_it(self):
        self.server.add_sink("output")  # Its monitor is a source, but not a microphone.
        process = self.start_command("--microphone", *UNITY)
        self.assertIn("silent until there is a microphone", process.first_line)
        self.set_default("source", "specenhance")
        call = self.record("@DEFAULT_SOURCE@")
        call.wait_for_level(SILENCE_DB)
        self.plug_in("desk")
        call.wait_for_level(DESK_DB)
        self.unplug("desk")
        call.wait_for_level(SILENCE_DB)
        self.plug_in("desk")
        call.wait_for_level(DESK_DB)
        self.plug_in("headset", "device.bus=usb")  # The bus gives it a higher priority.
        call.wait_for_level(HEADSET_DB)

    def test_it_follows_the_default_but_never_itself_and_can_be_moved(self):
        self.plug_in("desk")
        self.plug_in("headset")
        self.set_default("source", "desk")
        self.start_command("--microphone", *UNITY)
        call = self.record()

        def check_return_to_headset():
            call.wait_for_level(HEADSET_DB)
            self.unplug("headset")
            call.wait_for_level(DESK_DB)
            self.plug_in("headset")
            call.wait_for_level(HEADSET_DB)

        call.wait_for_level(DESK_DB)
        self.move_stream("source-output", "headset")
        check_return_to_headset()
        self.move_stream("source-output", "desk")
        call.wait_for_level(DESK_DB)
        self.set_default("source", "headset")
        call.wait_for_level(HEADSET_DB)
        self.set_default("source", "specenhance")
        check_return_to_headset()

    def test_a_named_device_is_never_replaced_by_another(self):
        self.plug_in("desk")
        self.set_default("source", "desk")
        description = DESCRIPTIONS["headset"]
        process = self.start_command("--microphone", "--device", description, *UNITY)
        self.assertIn(f"named {description}. See --list-devices", process.first_line)
        call = self.record()
        for _ in range(2):
            call.wait_for_level(SILENCE_DB)
            self.plug_in("headset")
            call.wait_for_level(HEADSET_DB)
            self.unplug("headset")
        call.read_next(RATE // 4)
        # The peaks are 3 dB above the levels, so only the desk's tone can exceed this.
        self.assertLess(max(call.samples), 10 ** ((HEADSET_DB + 8) / 20))

        self.change_command("--microphone", "--device", "default")
        call.wait_for_level(DESK_DB)
        self.change_command("--microphone", "--device", "headset_input.monitor")
        call.wait_for_level(HEADSET_DB)

    def test_only_real_devices_are_listed(self):
        self.server.add_microphone("desk", "Desk microphone")
        self.start_command("--microphone", "--speakers", *UNITY)
        self.wait_for_virtual_devices("specenhance", "specenhance_speakers")
        sources = self.server.run(COMMAND, "--list-devices").stdout
        self.assertIn("desk\tDesk microphone\n", sources)
        self.assertNotIn("specenhance\t", sources)
        sinks = self.server.run(COMMAND, "--list-devices", "--speakers").stdout
        self.assertRegex(sinks, r"\Adesk_input\t.*\n\Z")

# SPDX-License-Identifier: LGPL-2.1-or-later
"""The clean speakers, as the monitor of a null sink receives them."""

from live_fixture import LEVELS_DB, LiveTestCase, create_noise, create_tone

from media import UNITY
from sound_server import TIMEOUT_SECONDS

NOISE_DB = -30
TONE_DB = LEVELS_DB["headset"]


class Speakers(LiveTestCase):
    def test_they_wait_for_an_output_and_clean_it_beside_the_microphone(self):
        self.plug_in("desk")
        self.start_command("--microphone", *UNITY)
        self.start_command("--speakers", "--device", "output", "-p", "light", "-r", "10")
        # Without an output the sink discards its input, so a player does not stall.
        short_player = self.server.play(create_noise(NOISE_DB, 1), "specenhance_speakers")
        self.assertEqual(short_player.wait(TIMEOUT_SECONDS), 0)

        self.server.play(create_noise(NOISE_DB), "specenhance_speakers")
        self.server.add_sink("output")
        output, call = self.record("output.monitor"), self.record()
        output.wait_for_level(NOISE_DB - 10, tolerance_db=2)
        self.change_command("--speakers", "--reduction", "15")
        output.wait_for_level(NOISE_DB - 15, tolerance_db=2)
        call.wait_for_level(LEVELS_DB["desk"])

    def test_they_follow_the_default_and_can_be_moved(self):
        self.modules = {name: self.server.add_sink(name) for name in ("first", "second")}
        self.set_default("sink", "first")
        self.start_command("--speakers", *UNITY)
        self.server.play(create_tone(TONE_DB), "specenhance_speakers")
        first, second = self.record("first.monitor"), self.record("second.monitor")
        first.wait_for_level(TONE_DB)
        self.set_default("sink", "second")
        second.wait_for_level(TONE_DB)
        self.set_default("sink", "specenhance_speakers")
        second.wait_for_level(TONE_DB)
        self.move_stream("sink-input", "first")
        first.wait_for_level(TONE_DB)
        first.stop()
        self.unplug("first")
        second.wait_for_level(TONE_DB)

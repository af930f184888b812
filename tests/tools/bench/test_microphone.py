# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks the microphone benchmark's analysis on recordings with a known delay and dropouts."""

import unittest

import numpy as np

from support.sound_server import RATE
from tools.bench.microphone import TEST_SIGNAL, find_block_offsets, find_dropouts, measure_delay_ms


class DropoutDetectionTest(unittest.TestCase):
    def test_a_delay_is_a_constant_offset(self):
        offsets = find_block_offsets(np.roll(np.tile(TEST_SIGNAL, 3), 384))
        self.assertEqual(set(offsets), {RATE - 384})
        self.assertEqual(find_dropouts(offsets), [])

    def test_muted_and_deleted_samples_are_one_dropout_each(self):
        recording = np.tile(TEST_SIGNAL, 3)
        recording[2 * RATE + 4900 : 2 * RATE + 6000] = 0
        recording = np.delete(recording, slice(2 * RATE + 24100, 2 * RATE + 24200))
        self.assertEqual(find_dropouts(find_block_offsets(recording)), [9, 49])

    def test_a_delay_is_measured_through_a_low_pass_filter(self):
        recording = np.tile(TEST_SIGNAL, 3)
        filtered = np.convolve(recording, [0.25, 0.5, 0.25], "same")
        self.assertEqual(measure_delay_ms([recording, np.roll(filtered, 384)]), 8)

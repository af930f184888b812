# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python recipes in docs/examples."""

import sys
import unittest

import numpy as np

from reference import run_program
from support import ROOT, TemporaryDirectoryTestCase, require_programs


class Recipes(TemporaryDirectoryTestCase):
    def test_transcribe(self):
        require_programs(self, "pocketsphinx_continuous")
        # The last sentence is "he was not an ill disposed young man".
        run_program(
            *["ffmpeg", "-v", "error", "-ss", "7.1", "-i"], ROOT / "tests/data/speech.wav", "a.wav"
        )
        output = run_program(sys.executable, ROOT / "docs/examples/transcribe.py", "a.wav").decode()
        self.assertRegex(output, r"^ +\d\.\d\d +\d\.\d\d ")
        expected_words = {"he", "was", "not", "an", "ill", "disposed", "young", "man"}
        self.assertGreaterEqual(len(expected_words & set(output.split())), 3, output)

    def test_save_messages(self):
        run_program(*["ffmpeg", "-v", "error", "-t", "0.48", "-i", "noisy.flac", "a.wav"])
        run_program(sys.executable, ROOT / "docs/examples/save_messages.py", "a.wav", "a.npz")
        with np.load("a.npz") as arrays:
            np.testing.assert_allclose(np.diff(arrays["time"][1:]), 0.016)
            self.assertGreaterEqual(len(arrays["time"]), 30)
            self.assertEqual(arrays["frequency"][-1], 8000)
            for name in ("presence", "noise", "prior_snr", "gain"):
                self.assertEqual(arrays[name].shape, (len(arrays["time"]), 257))
            self.assertTrue(0 < arrays["gain"].mean() < 1)


if __name__ == "__main__":
    unittest.main()

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tests of the evaluation. They use statistical estimators, so the weights do not affect them."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import soundfile
from pesq import pesq

from tools.audio.files import BUNDLED_SPEECH, read_audio
from tools.audio.mixing import mix_at_snr
from tools.audio.signals import SAMPLE_RATE, generate_white_noise
from tools.denoisers import TEXTBOOK
from tools.eval.element import collect_message_fields
from tools.eval.recognition import count_word_errors

LIGHT, GENTLE, TRANSPARENT = "@preset=light", "snr-estimator=fused reduction=6", "bypass=true"


def parse_table(text):
    """Returns the cells of the Markdown table in `text`, indexed by row label and column name."""
    lines = (line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("|"))
    header, _, *rows = lines
    return {
        label.strip("`"): dict(zip(header[1:], map(float, cells), strict=True))
        for label, *cells in rows
    }


class EndToEndTest(unittest.TestCase):
    """Runs the evaluation once, on the bundled speech in white noise at 5 dB SNR."""

    @classmethod
    def setUpClass(cls):
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.pair = mix_at_snr(read_audio(BUNDLED_SPEECH)[0], generate_white_noise(10), 5)
        for name, samples in {"clean": cls.pair.clean, "noisy": cls.pair.noisy}.items():
            (cls.directory / name).mkdir()
            soundfile.write(cls.directory / name / "a.wav", samples, SAMPLE_RATE, "DOUBLE")
        command = [sys.executable, "-m", "tools.eval", cls.directory, "--images", cls.directory]
        command += ["-e", LIGHT, "-e", GENTLE, "-e", TRANSPARENT, "--command=--preset light"]
        cls.scores = parse_table(subprocess.check_output(command, text=True))

    def test_the_unprocessed_row_has_the_reference_scores(self):
        scores = self.scores["unprocessed"]
        expected_pesq = pesq(SAMPLE_RATE, self.pair.clean, self.pair.noisy, "wb")
        self.assertAlmostEqual(scores["WB-PESQ"], expected_pesq, delta=0.001)
        self.assertEqual(scores["STOI"], 0.8478)  # from pystoi 0.4.1
        self.assertAlmostEqual(scores["SI-SDR"], 5, delta=0.05)

    def test_a_bypassed_element_has_the_unprocessed_scores(self):
        for name, expected in self.scores["unprocessed"].items():
            self.assertAlmostEqual(self.scores[TRANSPARENT][name], expected, delta=0.01, msg=name)

    def test_the_delay_of_webrtcdsp_is_compensated(self):
        self.assertGreater(self.scores["webrtcdsp"]["SI-SDR"], self.scores["unprocessed"]["SI-SDR"])

    def test_light_scores_higher_than_webrtcdsp(self):
        for name in ("WB-PESQ", "STOI"):
            self.assertGreater(self.scores[LIGHT][name], self.scores["webrtcdsp"][name], name)

    def test_a_reduction_of_6_db_improves_stoi(self):
        self.assertGreater(self.scores[GENTLE]["STOI"], self.scores["unprocessed"]["STOI"])

    def test_the_command_has_the_scores_of_the_element_with_the_same_preset(self):
        for name, expected in self.scores[LIGHT].items():
            actual = self.scores["command --preset light"][name]
            self.assertAlmostEqual(actual, expected, delta=0.02, msg=name)

    def test_the_spectrograms_are_written(self):
        self.assertEqual((self.directory / "spectrograms.png").read_bytes()[1:4], b"PNG")


class MessageParsingTest(unittest.TestCase):
    def test_scalar_and_array_fields_are_parsed(self):
        properties = f"{TEXTBOOK} framing=economy message-details=prior-snr"
        fields = ["timestamp", "noise-level", "prior-snr"]
        noise = generate_white_noise(2, level_db=-30)
        timestamps_ns, levels, prior_snr = collect_message_fields(properties, noise, fields)
        self.assertEqual(np.median(np.diff(timestamps_ns)), 16e6)
        self.assertAlmostEqual(levels[-1], -30, delta=1)
        self.assertEqual(prior_snr.shape, (len(timestamps_ns), 257))

    def test_a_missing_field_is_an_error(self):
        with self.assertRaisesRegex(ValueError, "prior-snr"):
            collect_message_fields(TEXTBOOK, generate_white_noise(0.2), ["prior-snr"])


class WordErrorTest(unittest.TestCase):
    def test_substitutions_insertions_and_deletions_are_counted(self):
        reference = ["a", "b", "c", "d"]
        for hypothesis, expected in {"a b c d": 0, "a x c d": 1, "b c d e f": 3, "": 4}.items():
            self.assertEqual(count_word_errors(reference, hypothesis.split()), expected)

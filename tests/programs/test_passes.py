# SPDX-License-Identifier: LGPL-2.1-or-later
"""The command's two primed passes of the network."""

import math
import os
import struct
import unittest
from array import array
from pathlib import Path

from media import decode_samples, pack_wav, run_command, run_ffmpeg, run_successfully
from support import ROOT, TemporaryDirectoryTestCase, measure_level_db


def measure_error_db(expected, actual):
    errors = [a - b for a, b in zip(expected, actual, strict=True)]
    return measure_level_db(errors) - measure_level_db(expected)


def write_float_wav(path, samples):
    format_chunk = (b"fmt ", struct.pack("<HHIIHH", 3, 1, 16000, 64000, 4, 32))
    Path(path).write_bytes(pack_wav(format_chunk, (b"data", array("f", samples).tobytes())))


def read_float_wav(path):
    return array("f", Path(path).read_bytes().partition(b"data")[2][4:])


@unittest.skipUnless(os.environ["WITH_LEARNED"] == "1", "the build has no network")
class Passes(TemporaryDirectoryTestCase):
    def test_clean_speech_is_not_shifted(self):
        # A shift of one sample would give an error of -4 dB in this differentiated speech.
        run_ffmpeg(f"-t 2.3 -i {ROOT}/tests/data/speech.wav -ar 11025 a.wav")
        run_successfully("a.wav")
        dry, wet = (
            [b - a for a, b in zip(samples, samples[1:], strict=False)]
            for samples in map(decode_samples, ("a.wav", "a.clean.wav"))
        )
        self.assertLess(measure_error_db(dry, wet), -12)

    def test_a_second_thread_does_not_change_the_output(self):
        run_ffmpeg("-t 1.5 -i noisy.flac -c:a pcm_f32le a.wav")
        for job_count in "12":
            run_successfully("a.wav", "--jobs", job_count, "-o", f"{job_count}.wav")
        self.assertTrue(read_float_wav("1.wav") == read_float_wav("2.wav"))

    def test_reduction_limits_the_total_attenuation(self):
        run_ffmpeg("-f lavfi -i anoisesrc=d=1:a=0.1:r=16000:seed=1 -c:a pcm_f32le a.wav")
        for reduction in (6, 25):
            run_successfully("a.wav", "-f", "--reduction", str(reduction))
            dry, wet = map(read_float_wav, ("a.wav", "a.clean.wav"))
            attenuation = measure_level_db(dry) - measure_level_db(wet)
            self.assertLessEqual(attenuation, reduction + 0.01)
            self.assertGreater(attenuation, reduction - 1)

    def test_bypass_and_a_reduction_of_0_are_exact(self):
        run_ffmpeg("-t 0.5 -i noisy.flac a.wav")
        for options in (["--reduction", "0"], ["--set", "bypass=true", "--set", "residual=true"]):
            run_successfully("a.wav", "-f", *options)
            self.assertTrue(decode_samples("a.clean.wav") == decode_samples("a.wav"), options)

    def test_the_output_and_the_residual_sum_to_the_input(self):
        run_ffmpeg("-t 0.7 -i noisy.flac -c:a pcm_f64le a.wav")
        run_successfully("a.wav")
        run_successfully("a.wav", "-o", "residual.wav", "--set", "residual=true")
        dry, wet, residual = map(decode_samples, ("a.wav", "a.clean.wav", "residual.wav"))
        sums = [a + b for a, b in zip(wet, residual, strict=True)]
        self.assertLess(measure_error_db(dry, sums), -120)
        self.assertGreater(measure_level_db(residual), measure_level_db(dry) - 20)

    def test_short_inputs_keep_their_length_and_invalid_samples_leave_no_trace(self):
        inputs = {"one": [0.5], "hop": [0.1, -0.1] * 128, "nan": [0.1, math.nan, math.inf] * 400}
        for name, samples in inputs.items():
            write_float_wav(f"{name}.wav", samples)
        result = run_command(*(f"{name}.wav" for name in inputs))
        self.assertEqual((result.returncode, result.stderr.count("warning")), (0, 1), result)
        for name, samples in inputs.items():
            output = read_float_wav(f"{name}.clean.wav")
            self.assertEqual(len(output), len(samples))
            self.assertTrue(all(abs(sample) <= 1 for sample in output))


if __name__ == "__main__":
    unittest.main()

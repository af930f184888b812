# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python module, and through it the library's agreement with the element."""

import os
import sys
import tempfile
import threading
import unittest
from datetime import timedelta

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import specenhance
from reference import RATE, make_noisy_speech, run_element, run_program
from support import ROOT, require_programs

STEREO = make_noisy_speech(9001, 2)
EXPECTED = specenhance.enhance(STEREO, RATE)


class Element(unittest.TestCase):
    def test_audio_equals_the_elements(self):
        profile = np.linspace(-70.5, -80, 100)
        profile_text = f'noise-profile="<{",".join(map(str, profile))}>" freeze-noise=true'
        presets = ("call", "light", "recording", "textbook")
        for sample_rate, channel_count, options, text in [
            (8000, 1, {}, ""),
            (48000, 2, {}, ""),
            (RATE, 3, {}, ""),
            *((44100, 1, {"preset": name}, f"@preset={name}") for name in presets),
            (RATE, 1, {"@preset": "textbook", "reduction": 9}, "@preset=textbook reduction=9"),
            (RATE, 2, {"link_channels": False, "residual": True}, "link-channels=false residual=1"),
            (RATE, 1, {"noise_window": timedelta(seconds=0.2)}, "noise-window=200000000"),
            (RATE, 1, {"noise_profile": profile, "freeze_noise": np.True_}, profile_text),
        ]:
            with self.subTest(text[:50], sample_rate=sample_rate, channel_count=channel_count):
                audio = make_noisy_speech(20001, channel_count)
                output = specenhance.enhance(audio, sample_rate, **options)
                assert_array_equal(output, run_element(audio, sample_rate, text)[0])

    def test_segments_equal_the_elements(self):
        audio = make_noisy_speech(9 * RATE, noise_level=0.003)
        _, events = run_element(
            audio, RATE, "@preset=light post-speech-events=1 speech-hold=50000000"
        )
        segments = specenhance.detect_speech(audio, RATE, preset="light", speech_hold=5e7)
        self.assertGreater(len(segments), 1)
        assert_allclose(np.ravel(segments), [e.get_value("timestamp") / 1e9 for e in events])
        self.assertEqual(specenhance.detect_speech(np.zeros(RATE), RATE), [])
        self.assertEqual(specenhance.detect_speech([], RATE), [])


class Arrays(unittest.TestCase):
    def test_each_dtype_is_scaled_to_full_scale_and_back(self):
        for name, scale, offset, tolerance in [
            ("uint8", 128, 128, 0.501), ("int16", 2**15, 0, 0.501), (">i2", 2**15, 0, 0.501),
            ("int32", 2**31, 0, 0.501), ("float16", 1, 0, 1e-3), ("float64", 1, 0, 0),
        ]:  # fmt: skip
            with self.subTest(name):
                audio = (STEREO.astype(float) * scale + offset).astype(name)
                floats = ((audio.astype(float) - offset) / scale).astype(np.float32)
                expected = specenhance.enhance(floats, RATE).astype(float) * scale + offset
                output = specenhance.enhance(audio, RATE)
                self.assertEqual(output.dtype, audio.dtype)
                assert_allclose(output, expected, rtol=0, atol=tolerance)

    def test_integers_saturate(self):
        square_wave = np.arange(RATE) // 40 % 2 * 2 - 1.0
        options = {"noise_profile": [-250] * 20 + [0] * 237, "freeze_noise": True}
        expected = specenhance.enhance(square_wave, RATE, **options)
        self.assertGreater(expected.max(), 1.05)
        for dtype in (np.int16, np.int32):
            scale = np.iinfo(dtype).max
            output = specenhance.enhance((square_wave * scale).astype(dtype), RATE, **options)
            assert_allclose(output / scale, expected.clip(-1, 1), atol=1e-2)

    def test_each_layout_gives_the_same_audio_and_leaves_the_input_unchanged(self):
        for audio in (np.asfortranarray(STEREO), np.repeat(STEREO, 2, axis=0)[::2]):
            assert_array_equal(specenhance.enhance(audio, RATE), EXPECTED)
            assert_array_equal(specenhance.enhance(audio.T, RATE), EXPECTED.T)
            assert_array_equal(audio, STEREO)
        mono = specenhance.enhance(STEREO[:, :1], RATE)
        assert_array_equal(specenhance.enhance(STEREO[:, 0], RATE), mono[:, 0])
        self.assertEqual(specenhance.enhance(STEREO[:3].T, RATE, channel_axis=0).shape, (2, 3))

    def test_each_length_keeps_its_alignment(self):
        for shape in [0, (0, 2), (2, 0), 1, (1, 2), 511, 513, 65537, (1100, 64)]:
            with self.subTest(shape):
                audio = np.random.default_rng(1).integers(-9999, 9999, shape, np.int16)
                output = specenhance.enhance(audio, RATE, preset="light", reduction=0)
                assert_array_equal(output, audio, strict=True)

    def test_errors_and_warnings_name_their_cause(self):
        for error, pattern, audio, sample_rate, options in [
            (ValueError, "sample_rate.*4000", [], 4000, {}),
            (ValueError, "sample_rate.*4294983296", STEREO, 2**32 + RATE, {}),
            (ValueError, 'reduction.*"a" b"', STEREO, RATE, {"reduction": 'a" b'}),
            (ValueError, "channel_count.*9001", STEREO, RATE, {"channel_axis": 0}),
            (ValueError, r"\(1, 9001, 2\)", STEREO[None], RATE, {}),
            (TypeError, "complex128", np.zeros(9, complex), RATE, {}),
        ]:
            with self.assertRaisesRegex(error, pattern):
                specenhance.enhance(audio, sample_rate, **options)
        with self.assertWarnsRegex(UserWarning, "lookahead is ignored"):
            specenhance.Enhancer(RATE, preset="light", lookahead=1)
        with self.assertWarnsRegex(UserWarning, "NaN"):
            specenhance.enhance([0.1, np.nan], RATE)


class Streaming(unittest.TestCase):
    def test_blocks_and_a_drain_equal_enhance_after_the_latency(self):
        enhancer = specenhance.Enhancer(RATE, 2)
        for audio, expected, axis in ((STEREO, EXPECTED, 0), (STEREO.T, EXPECTED.T, 1)):
            blocks = np.split(audio, [100, 102, 102, 103, 5000], axis)
            output = np.concatenate([*map(enhancer.process, blocks), enhancer.drain()], axis)
            assert_array_equal(np.split(output, [enhancer.latency], axis)[1], expected)
            enhancer.reset()
        with self.assertRaisesRegex(ValueError, r"channel_count is 2.*\(9,\)"):
            enhancer.process(np.zeros(9))
        enhancer.set_options(bypass=True)
        integers = (STEREO * 2**15).astype(np.int16)
        output = enhancer.process(integers)[enhancer.latency :]
        assert_array_equal(output, integers[: -enhancer.latency], strict=True)

    def test_another_thread_runs_during_process(self):
        """Without forced thread switches, this thread runs only while the GIL is released."""
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(100)
        enhancer = specenhance.Enhancer(RATE, preset="textbook")
        thread = threading.Thread(target=enhancer.process, args=[np.tile(STEREO[:, 0], 400)])
        thread.start()
        probabilities = set()
        while thread.is_alive():
            probabilities.add(enhancer.speech_probability)
            thread.join(0.0002)
        # Only the first and the last value can be read outside the call.
        self.assertGreater(len(probabilities), 2)

    def test_options_are_parsed_in_a_locale_with_a_decimal_comma(self):
        require_programs(self, "localedef")
        with tempfile.TemporaryDirectory() as directory:
            run_program("localedef", "-i", "de_DE", "-f", "ISO-8859-1", f"{directory}/comma")
            script = (
                "import locale, specenhance; locale.setlocale(locale.LC_NUMERIC, 'comma');"
                "specenhance.Enhancer(8000, reduction=1.5); print(locale.str(1.5))"
            )
            environment = {**os.environ, "LOCPATH": directory}
            self.assertEqual(run_program(sys.executable, "-c", script, env=environment), b"1,5\n")

    def test_the_manuals_examples_run(self):
        blocks = (ROOT / "docs/python.md").read_text().split("```python\n")[1:]
        variables = {"noisy": STEREO[:, 0], "blocks": [STEREO[:, 0]], "play": len}
        for block in blocks:
            exec(block.split("```")[0], variables)
        self.assertEqual(variables["clean"].shape, (len(STEREO),))


if __name__ == "__main__":
    unittest.main()

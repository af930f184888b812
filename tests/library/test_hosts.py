# SPDX-License-Identifier: LGPL-2.1-or-later
"""The LADSPA plugin in FFmpeg, applyplugin and PipeWire's filter-chain."""

import re
import unittest
import wave

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from reference import make_noisy_speech, run_element, run_program
from sound_server import RATE as SERVER_RATE
from sound_server import PipeWire, wait_until
from support import ROOT, TemporaryDirectoryTestCase, require_programs

LABELS = {1: "specenhance_mono", 2: "specenhance_stereo"}


def write_wav(path, audio, sample_rate):
    """Returns `audio` as quantized to 16 bits."""
    samples = np.rint(audio * 32768).astype("<i2")
    with wave.open(path, "wb") as file:
        file.setparams((audio.shape[1], 2, sample_rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return samples.astype(np.float32) / 32768


class Hosts(TemporaryDirectoryTestCase):
    def test_ffmpeg_gives_the_elements_audio(self):
        for sample_rate, channel_count, block_size, controls, options in [
            (8000, 1, 16, "", ""),
            (48000, 2, 1024, "", ""),
            (44100, 1, 441, ":controls=c0=15|c2=1", "@preset=call reduction=15"),
        ]:
            with self.subTest(sample_rate=sample_rate):
                audio = write_wav("a.wav", make_noisy_speech(20000, channel_count), sample_rate)
                plugin = f"specenhance_ladspa:{LABELS[channel_count]}:latency=1{controls}"
                filters = f"asetnsamples={block_size}:p=0,ladspa={plugin}"
                data = run_program(*f"ffmpeg -v error -i a.wav -af {filters} -f f32le -".split())
                output = np.frombuffer(data, "<f4").reshape(-1, channel_count)
                self.assertEqual(output.shape, audio.shape)
                # LADSPA has no drain, so the last frames are processed with zeros after them.
                expected, _ = run_element(audio, sample_rate, options)
                assert_array_equal(output[:-2000], expected[:-2000])

    def test_applyplugin_gives_the_elements_audio_after_32_ms(self):
        require_programs(self, "applyplugin")
        for sample_rate, channel_count in [(16000, 1), (96000, 2)]:
            audio = write_wav("a.wav", make_noisy_speech(20000, channel_count), sample_rate)
            plugin = f"specenhance_ladspa.so {LABELS[channel_count]} -1 0 0"
            run_program("applyplugin", "a.wav", "b.wav", *plugin.split())
            with wave.open("b.wav") as file:
                output = np.frombuffer(file.readframes(len(audio)), "<i2") / 32768
            latency = sample_rate * 32 // 1000
            expected = run_element(audio, sample_rate)[0][:-latency]
            assert_allclose(output.reshape(audio.shape)[latency:], expected, atol=2 / 32768)

    def test_the_filter_chain_example_follows_its_controls_at_each_clock(self):
        require_programs(self, *PipeWire.programs)
        noise_level = 0.05
        noise = np.random.default_rng(1).normal(0, noise_level, (60 * SERVER_RATE, 1))
        write_wav("noise.wav", noise, SERVER_RATE)
        server = self.enterContext(PipeWire())
        directory = server.directory / "pipewire/pipewire.conf.d"
        directory.mkdir(parents=True)
        (directory / "a.conf").write_text((ROOT / "dsp/ladspa/filter-chain.conf").read_text())
        server.launch()
        server.add_microphone("microphone", "Microphone")
        server.run("pactl", "set-default-source", "microphone")
        server.play("noise.wav", "microphone_input")
        recording = server.record("denoised_microphone", 50).stdout
        node = re.search(
            r"id: (\d+)", server.run("pw-cli", "info", "denoised_microphone_input").stdout
        )[1]

        def measure_attenuation_db():
            samples = np.frombuffer(recording.read(4 * SERVER_RATE // 5), "<f4")
            return 20 * np.log10(noise_level / (samples.std() + 1e-12))

        for rate, quantum, reduction in [(48000, 256, 12), (44100, 1024, 6), (96000, 512, 0)]:
            server.force_clock(rate, quantum)
            controls = f'"specenhance:preset" 2 "specenhance:reduction" {reduction}'
            server.run("pw-cli", "set-param", node, "Props", f"{{params=[{controls}]}}")
            wait_until(
                lambda db=reduction: all(
                    abs(measure_attenuation_db() - db) < 1.5 for _ in range(2)
                ),
                f"the attenuation is {reduction} dB",
            )


if __name__ == "__main__":
    unittest.main()

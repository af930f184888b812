# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the command keeps of each format's audio, according to independent decoders."""

import math
import unittest
from pathlib import Path

from container_fixtures import TAG_OPTIONS, TAGS, clean_files, select_fields
from media import (
    NOISE_SOURCE,
    TONE_BURST,
    UNITY,
    create_files,
    decode_samples,
    find_centroid,
    make_format_chunk,
    measure_burst_time,
    pack_wav,
    probe_audio,
    probe_file,
    read_tags,
    run_at_unity,
    run_command,
    run_ffmpeg,
    run_successfully,
)
from support import (
    TemporaryDirectoryTestCase,
    decode_with_gstreamer,
    measure_steady_attenuation_db,
)

FORMAT = ("codec_name", "sample_rate", "channels", "channel_layout", "bits_per_raw_sample")


class Audio(TemporaryDirectoryTestCase):
    def assert_same_format_and_tags(self, output, original):
        self.assertEqual(
            select_fields(probe_audio(output), FORMAT), select_fields(probe_audio(original), FORMAT)
        )
        self.assertEqual(select_fields(read_tags(output), TAGS), TAGS)

    def test_lossless_files_are_unchanged_at_unity(self):
        files = {
            "u8.wav": "-c:a pcm_u8",
            "surround.wav": "-c:a pcm_s24le -ac 6 -rf64 always",
            "float.wav": "-c:a pcm_f32le",
            "a.flac": "-sample_fmt s16 -ac 2",
            "24.flac": "-sample_fmt s32 -ar 96000",
            "a.m4a": "-c:a alac -sample_fmt s32p",
            "a.oga": "-sample_fmt s16",
        }
        trim = f"-af atrim=end_sample=20001 {TAG_OPTIONS}"
        create_files(NOISE_SOURCE, {name: f"{trim} {options}" for name, options in files.items()})
        for name, output in clean_files(files):
            with self.subTest(name):
                self.assert_same_format_and_tags(output, name)
                self.assertTrue(decode_samples(output) == decode_samples(name))

    def test_bypass_keeps_every_bit_of_32_bit_integers_and_doubles(self):
        def decode_doubles(path, options=""):
            return run_ffmpeg(f"-i {path} {options} -f f64le -").stdout

        files = {
            "s32.wav": "-c:a pcm_s32le",
            "f64.wav": "-c:a pcm_f64le",
            "a.mka": "-c:a pcm_s32le",
        }
        create_files("-f lavfi -i 'aevalsrc=random(0)-0.5|sin(999*t):s=16000:d=0.7'", files)
        bypass = ("-p", "light", "-s", "bypass=true")
        run_successfully(*files, "-o", "out/", *bypass)
        for name in files:
            with self.subTest(name):
                self.assertTrue(decode_doubles(f"out/{name}") == decode_doubles(name))
        run_successfully("f64.wav", "--range", "0.2-0.5", "--removed", "removed.wav", *bypass)
        expected = decode_doubles("f64.wav", "-af atrim=0.2:0.5")
        self.assertTrue(decode_doubles("f64.clean.wav") == expected)
        self.assertEqual(set(decode_samples("removed.wav")), {0})

    def test_lossy_files_keep_their_length_timing_and_tags(self):
        files = {
            "a.mp3": "-ar 44100 -ac 2 -b:a 192k",
            "low.mp3": "-ar 8000 -q:a 2 -write_id3v1 1",
            "a.ogg": "-ar 44100",
            "a.opus": "-ac 2",
            "a.m4a": "-ar 16000",
            "a.webm": "",
            "a.wav": "-ar 8000 -c:a pcm_mulaw",
        }
        create_files(TONE_BURST, {n: f"{TAG_OPTIONS} {options}" for n, options in files.items()})
        for name, output in clean_files(files):
            with self.subTest(name):
                self.assert_same_format_and_tags(output, name)
                self.assertEqual(len(decode_samples(output)), len(decode_samples(name)))
                self.assertAlmostEqual(
                    measure_burst_time(output), measure_burst_time(name), delta=0.001
                )

    def test_a_lossy_file_keeps_its_bit_rate(self):
        def count_bytes(path):
            return sum(int(packet["size"]) for packet in probe_file(path)["packets"])

        names = ("a.mp3", "a.m4a", "a.webm", "a.ogg")
        create_files("-t 2 -i noisy.flac", dict.fromkeys(names, "-ar 48000 -ac 2 -b:a 160k"))
        for name, output in clean_files(names):
            with self.subTest(name):
                if name in ("a.ogg", "a.mp3"):
                    self.assertEqual(probe_audio(output)["bit_rate"], "160000")
                else:
                    self.assertGreater(count_bytes(output), 0.995 * count_bytes(name))

    def test_the_extension_selects_the_format(self):
        run_ffmpeg(f"{TONE_BURST} {TAG_OPTIONS} -ar 44100 a.wav")
        codecs = {"flac": "flac", "mp3": "mp3", "ogg": "vorbis", "opus": "opus", "M4A": "aac"}
        codecs |= {"mov": "aac", "mkv": "flac", "webm": "opus"}
        for extension, codec in codecs.items():
            with self.subTest(extension):
                output = run_at_unity("a.wav", f"b.{extension}")
                self.assertEqual(probe_audio(output)["codec_name"], codec)
                self.assertEqual(select_fields(read_tags(output), TAGS), TAGS)
                # GStreamer is the second decoder, so that libav's errors cannot cancel. Version
                # 1.22 ignores the delay that libav declares in an MP3 file.
                rate = int(probe_audio(output)["sample_rate"])
                second = decode_with_gstreamer(output, f"audio/x-raw,rate={rate}")
                delay = 1105 if codec == "mp3" and len(second) > 3.33 * rate else 0
                self.assertAlmostEqual((find_centroid(second) - delay) / rate, 2, delta=0.001)
                samples = decode_samples(run_at_unity(output, "back.wav"))
                self.assertAlmostEqual(find_centroid(samples) / rate, 2, delta=0.0002)
                self.assertAlmostEqual(len(samples) / rate, 3.3217, delta=0.0001)

    def test_formats_that_cannot_be_written_become_wav(self):
        files = {"a.wma": "", "a.caf": "-c:a alac", "a.aiff": "-write_id3v2 1 -c:a pcm_s24be"}
        tags = f"{TAG_OPTIONS} -metadata composer=You"
        create_files(TONE_BURST, {name: f"{tags} {options}" for name, options in files.items()})
        for name, output in clean_files(files):
            with self.subTest(name):
                pairs = zip(decode_samples(f"{output}.wav"), decode_samples(name), strict=True)
                self.assertLessEqual(max(abs(a - b) for a, b in pairs), 2**-15)
                self.assertEqual(read_tags(f"{output}.wav")["composer"], "You")

    def test_surround_channels_keep_their_order(self):
        def find_tone(samples):
            def measure_correlation(frequency):
                phases = (2 * math.pi * frequency * i / 48000 for i in range(2400))
                return abs(
                    sum(
                        x * complex(math.cos(p), math.sin(p))
                        for x, p in zip(samples[4800:], phases, strict=False)
                    )
                )

            return max(frequencies, key=measure_correlation)

        frequencies = [400, 600, 800, 60, 1000, 1200, 1400, 1600]
        for layout, count, outputs in [
            ("5.1(side)", 6, ("b.opus", "b.m4a")),
            ("6.1", 7, ("b.flac", "b.opus")),
            ("7.1", 8, ("b.ogg", "b.opus")),
        ]:
            tones = "|".join(f"0.1*sin(2*PI*{f}*t)" for f in frequencies[:count])
            run_ffmpeg(f"-f lavfi -i 'aevalsrc={tones}:c={layout}:s=48000:d=0.3' a.wav")
            for output in outputs:
                with self.subTest(layout=layout, output=output):
                    samples = decode_samples(run_at_unity("a.wav", output))
                    found = [find_tone(samples[i::count]) for i in range(count)]
                    self.assertEqual(found, frequencies[:count])
        self.assertIn("mixed to stereo", run_command("a.wav", "-o", "b.mp3", *UNITY).stderr)

    def test_every_microphone_of_a_recorder_is_cleaned(self):
        noise = run_ffmpeg("-f lavfi -i anoisesrc=d=11:a=0.1:seed=1:r=96000 -f s16le -").stdout
        for count, name in {3: "b.m4a", 6: "b.flac", 64: "b.wav"}.items():
            Path("a.wav").write_bytes(
                pack_wav(make_format_chunk(count), (b"data", noise[: 32000 * count]))
            )
            # FFmpeg labels six channels as 5.1, which makes the fourth microphone an LFE channel.
            source = (
                "a.wav" if count != 6 else run_ffmpeg("-i a.wav labelled.wav") and "labelled.wav"
            )
            with self.subTest(name):
                run_successfully(source, "-p", "light", "-o", name)
                dry, wet = decode_samples(source), decode_samples(name)
                self.assertEqual(probe_audio(name)["channels"], count)
                for i in range(count):
                    attenuation = measure_steady_attenuation_db(dry[i::count], wet[i::count])
                    self.assertGreater(attenuation, 12)
        self.assertIn("cannot hold 64", run_command("a.wav", "-o", "c.flac").stderr)

    def test_float_peaks_are_not_clipped_without_a_warning(self):
        run_ffmpeg(f"{TONE_BURST} -af volume=4 -c:a pcm_f32le a.wav")
        self.assertGreater(max(decode_samples(run_at_unity("a.wav"))), 1.9)
        self.assertIn("clipped", run_command("a.wav", "-o", "b.flac", *UNITY).stderr)
        run_ffmpeg("-i a.wav lossy.ogg")
        self.assertIn("clipped", run_command("lossy.ogg", "-o", "b.wav", *UNITY).stderr)

    def test_a_misnamed_file_keeps_its_format(self):
        run_ffmpeg(f"{TONE_BURST} -f flac a.wav")
        self.assertEqual(Path(run_at_unity("a.wav")).read_bytes()[:4], b"fLaC")


if __name__ == "__main__":
    unittest.main()

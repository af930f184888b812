# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gaps, damage, truncation and changes of format: sample times are kept, with a warning."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from media import (
    COMMAND,
    NOISE_SOURCE,
    TONE_BURST,
    UNITY,
    VIDEO_SOURCE,
    create_files,
    decode_samples,
    find_centroid,
    list_packets,
    measure_burst_time,
    probe_audio,
    probe_file,
    run_at_unity,
    run_command,
    run_ffmpeg,
)
from support import TemporaryDirectoryTestCase, run_shell

# The tone burst over faint noise, so that the bit rate is even.
NOISY_BURST = TONE_BURST.replace("aevalsrc=", "aevalsrc=0.0002*(random(0)-0.5)+")


def overwrite_with_zeros(path, start_fraction, end_fraction):
    data = bytearray(Path(path).read_bytes())
    start, end = int(start_fraction * len(data)), int(end_fraction * len(data))
    data[start:end] = bytes(end - start)
    Path(path).write_bytes(data)


class Timeline(TemporaryDirectoryTestCase):
    def clean_with_warning(self, path, output, pattern):
        """Returns the numbers that `pattern` captures from the warning."""
        result = run_command(path, "-f", "-o", output, *UNITY)
        self.assertEqual(result.returncode, 0, result)
        self.assertRegex(result.stderr, f"warning: .*{pattern}")
        return [float(number) for number in re.search(pattern, result.stderr).groups()]

    def test_a_timestamp_gap_becomes_silence(self):
        gap = "-af asetnsamples=960,asetpts=PTS+gte(T\\\\,1)*4/TB -c:a libopus"
        create_files(TONE_BURST, {"a.webm": gap, "a.opus": f"{gap} -page_duration 20000"})
        for name in ("a.webm", "a.opus"):
            with self.subTest(name):
                time, duration = self.clean_with_warning(
                    name, "b.wav", r"gap at (\S+) s, for (\S+) s"
                )
                # Ogg has one timestamp for each page, so the gap is found up to a page late.
                self.assertAlmostEqual(time, 1, delta=0.04)
                self.assertAlmostEqual(duration, 4, delta=0.01)
                self.assertAlmostEqual(
                    find_centroid(decode_samples("b.wav")) / 48000, 6, delta=0.002
                )

    def test_timestamp_jitter_adds_no_samples(self):
        run_ffmpeg(f"{TONE_BURST} -c:a flac -frame_size 1920 even.mka")
        run_ffmpeg("-i even.mka -c copy -bsf:a 'setts=ts=TS+mod(N\\,3)*0.012/TB' a.mka")
        self.assertTrue(decode_samples(run_at_unity("a.mka", "b.flac")) == decode_samples("a.mka"))

    def test_damage_becomes_silence(self):
        files = {"a.mp3": "", "a.aac": "-b:a 48k", "a.flac": "", "a.m4a": "-movflags faststart"}
        files["a.mka"] = "-c:a flac -cluster_time_limit 200"
        create_files(NOISY_BURST, files)
        for name in files:
            with self.subTest(name):
                overwrite_with_zeros(name, 0.25, 0.35)
                _, duration = self.clean_with_warning(name, "b.wav", r"at (\S+) s, for (\S+) s")
                self.assertTrue(0.2 < duration < 0.8, duration)
                samples = decode_samples("b.wav")
                # A raw stream has no timestamps, so its time is estimated from the bit rate. ADTS
                # also has a variable bit rate and does not declare its encoder's delay.
                tolerance = {"a.mp3": 0.025, "a.aac": 0.08}.get(name, 0.002)
                self.assertAlmostEqual(find_centroid(samples[72000:]) / 48000, 0.5, delta=tolerance)
                self.assertAlmostEqual(len(samples) / 48000, 3.3217, delta=tolerance)
        overwrite_with_zeros("a.m4a", 0.25, 1)
        self.clean_with_warning("a.m4a", "b.wav", "damaged")
        self.assertAlmostEqual(len(decode_samples("b.wav")) / 48000, 3.3217, delta=0.002)

    def test_reading_continues_after_a_demuxer_error(self):
        run_ffmpeg(f"{NOISY_BURST} -b:a 48k a.aac")
        data = bytearray(Path("a.aac").read_bytes())
        # The ADTS demuxer fails on a header whose frame length is 0. This packet is after the
        # part that avformat_find_stream_info reads, which ignores such errors.
        offset = int(probe_file("a.aac")["packets"][140]["pos"])
        data[offset + 2 : offset + 7] = bytes(5)
        Path("damaged.aac").write_bytes(data)
        self.clean_with_warning("damaged.aac", "b.wav", "damaged")
        self.assertAlmostEqual(
            len(decode_samples("b.wav")), len(decode_samples("a.aac")), delta=1024
        )

    def test_a_truncated_file_is_cleaned_with_a_warning(self):
        files = dict.fromkeys(("a.wav", "a.flac", "a.mp3", "a.opus"), "-map 1")
        files |= {"a.mp4": "-movflags faststart", "a.mkv": "", "live.webm": "-map 1 -live 1"}
        files["live.mp4"] = "-frag_duration 2e6 -movflags empty_moov"
        create_files(f"{VIDEO_SOURCE} {NOISE_SOURCE}", files)
        for name in files:
            os.truncate(name, Path(name).stat().st_size * 4 // 5 | 1)
        result = run_command(*files, "-o", "out", *UNITY)
        self.assertEqual(result.returncode, 0, result)
        for name in files:
            with self.subTest(name):
                self.assertIn(f"{name}: warning: The file is truncated", result.stderr)
                self.assertAlmostEqual(
                    len(decode_samples(f"out/{name}")), len(decode_samples(name)), delta=4608
                )

    def test_a_truncated_pipe_gets_the_warning_too(self):
        run_ffmpeg("-t 1 -i noisy.flac a.wav")
        self.assertEqual(run_shell(f"cat a.wav | {COMMAND} - -o complete.wav").stderr, "")
        result = run_shell(f"head -c 10000 a.wav | {COMMAND} - -o cut.wav")
        self.assertEqual(result.returncode, 0)
        self.assertIn("warning: The file is truncated", result.stderr)

    def test_a_change_of_format_keeps_the_highest_rate_and_channel_count(self):
        create_files(
            TONE_BURST, {"1.mp3": "-t 1 -ar 16000 -write_xing 0", "2.mp3": "-ac 2 -write_xing 0"}
        )
        Path("a.mp3").write_bytes(Path("1.mp3").read_bytes() + Path("2.mp3").read_bytes())
        audio = probe_audio(run_at_unity("a.mp3", "b.wav"))
        self.assertEqual((audio["sample_rate"], audio["channels"]), ("48000", 2))
        expected = len(decode_samples("1.mp3")) / 16000 + measure_burst_time("2.mp3")
        self.assertAlmostEqual(measure_burst_time("b.wav"), expected, delta=0.002)

    def test_concatenated_transport_streams_stay_in_sync(self):
        run_ffmpeg(f"{VIDEO_SOURCE} {TONE_BURST} -c:v libx264 -c:a mp2 one.ts")
        Path("a.ts").write_bytes(2 * Path("one.ts").read_bytes())
        self.assertEqual(run_command("a.ts", "-o", "b.mkv", *UNITY).returncode, 0)
        times, frame_count = list_packets("b.mkv", "v"), len(list_packets("one.ts", "v"))
        self.assertEqual(len(times), 2 * frame_count)
        samples = decode_samples("b.mkv")
        half = len(samples) // 2
        interval = (half + find_centroid(samples[half:]) - find_centroid(samples[:half])) / 48000
        self.assertAlmostEqual(interval, (times[frame_count][0] - times[0][0]) / 1000, delta=0.002)

    def test_peak_memory_is_independent_of_the_video_size(self):
        def measure_peak_kb(path):
            # AddressSanitizer would otherwise keep freed packets.
            environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=1"}
            process = subprocess.Popen([COMMAND, path, "-q", *UNITY], env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = status
            self.assertEqual(status, 0)
            return usage.ru_maxrss

        # 90 MB of video, with audio that ends early and a subtitle track of one packet.
        Path("a.srt").write_text("1\n00:00:00,000 --> 00:00:00,100\nOne\n")
        inputs = "-f lavfi -i color=s=640x480:r=25:d=8 -t 1 -i noisy.flac -i a.srt"
        create_files(inputs, {"large.mkv": "-c:v rawvideo", "small.mkv": "-t 0.2 -c:v rawvideo"})
        self.assertLess(measure_peak_kb("large.mkv"), measure_peak_kb("small.mkv") + 20000)


if __name__ == "__main__":
    unittest.main()

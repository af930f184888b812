# SPDX-License-Identifier: LGPL-2.1-or-later
"""Foreground music, --remove-music and --keep."""

import json
import math
import os
import random
import re
import unittest
from array import array
from pathlib import Path

from media import (
    COMMAND,
    decode_samples,
    make_format_chunk,
    pack_wav,
    probe_file,
    run_command,
    run_ffmpeg,
    run_successfully,
)
from support import ROOT, TemporaryDirectoryTestCase, measure_level_db, run_shell

RATE = 16000
LEVEL_DB = -26
# Each bar is a chord, and the melody has one note for each of its four beats. They are in
# semitones from the A at 220 Hz.
BARS = [
    ([-9, -2, 7], [15, 19, 22, 19]),
    ([-12, -5, 3], [24, 22, 19, 15]),
    ([-16, -4, 3], [20, 17, 15, 12]),
    ([-14, -2, 5], [14, 17, 22, 26]),
]
BEAT_SECONDS = 0.25
JINGLE_SECONDS = 4 * len(BARS) * BEAT_SECONDS
DECAY_SECONDS = 0.5  # after JINGLE_SECONDS


def set_level(samples, level_db):
    gain = 10 ** ((level_db - measure_level_db(samples)) / 20)
    return [gain * sample for sample in samples]


def synthesize_jingle():
    samples = [0.0] * round((JINGLE_SECONDS + DECAY_SECONDS) * RATE)
    for bar_index, (chord, melody) in enumerate(BARS):
        notes = [(0, note, 0.6) for note in chord] + [(i, n, 0.15) for i, n in enumerate(melody)]
        for beat, note, time_constant in notes:
            start = round((4 * bar_index + beat) * BEAT_SECONDS * RATE)
            step = 2 * math.pi * 220 * 2 ** (note / 12) / RATE
            for i in range(min(round(2.5 * time_constant * RATE), len(samples) - start)):
                wave = math.sin(step * i) + 0.4 * math.sin(2 * step * i)
                samples[start + i] += wave * (math.exp(-i / RATE / time_constant) - math.exp(-2.5))
    return set_level(samples, LEVEL_DB)


def write_mixture(path, seconds, *parts):
    """Writes `parts`, each a start time and samples, in white noise 25 dB below LEVEL_DB."""
    generator = random.Random(0)
    mixture = [generator.gauss(0, 10 ** ((LEVEL_DB - 25) / 20)) for _ in range(seconds * RATE)]
    for start, samples in parts:
        for i, sample in enumerate(samples, round(start * RATE)):
            mixture[i] += sample
    pcm = array("h", (round(32768 * sample) for sample in mixture))
    Path(path).write_bytes(pack_wav(make_format_chunk(1), (b"data", pcm.tobytes())))
    return decode_samples(path)


def write_tracks_with_gap(start, end):
    """Writes a.mka, with no declared duration: a.wav without that range, and 30 s of noise."""
    noise = "-f lavfi -i anoisesrc=d=30:a=0.01:r=8000:seed=1"
    gap = f"""-filter:a:0 "aselect='not(between(t,{start},{end}))'" """
    run_ffmpeg(f"-i a.wav {noise} -map 0 -map 1 {gap} -c:a pcm_s16le -live 1 a.mka")


def cut_samples(samples, start, end):
    return samples[round(start * RATE) : round(end * RATE)]


def measure_attenuation_db(dry, wet, start, end):
    dry_level, wet_level = (measure_level_db(cut_samples(x, start, end)) for x in (dry, wet))
    return dry_level - wet_level


def parse_music_times(text):
    return [
        (float(start), float(end)) for start, end in re.findall(r"0:(\d\d\.\d)-0:(\d\d\.\d)", text)
    ]


@unittest.skipUnless(os.environ["WITH_LEARNED"] == "1", "the build has no network")
class Music(TemporaryDirectoryTestCase):
    @classmethod
    def setUpClass(cls):
        speech = set_level(decode_samples(ROOT / "tests/data/speech.wav"), LEVEL_DB)
        cls.talks = cut_samples(speech, 0, 3), cut_samples(speech, 7.2, 10)
        cls.jingle = synthesize_jingle()

    def write_programme(self, middle, *other_parts):
        """Writes a.wav, with talks from 0 to 3 s and from 9 to 12 s, and `middle` from 3.5 s."""
        parts = (0, self.talks[0]), (3.5, middle), (9, self.talks[1])
        return write_mixture("a.wav", 12, *parts, *other_parts)

    def assert_jingle_times(self, text, expected_start):
        ((start, end),) = parse_music_times(text)
        self.assertAlmostEqual(start, expected_start - 0.2, delta=0.31)
        self.assertAlmostEqual(end, expected_start + JINGLE_SECONDS + DECAY_SECONDS, delta=0.5)

    def test_a_jingle_between_talks_is_kept(self):
        dry = self.write_programme(self.jingle)
        summary = run_successfully("a.wav", "--removed", "removed.wav", "--labels", "a.json")
        self.assert_jingle_times(summary.partition(", kept music at ")[2], 3.5)
        wet, removed = decode_samples("a.clean.wav"), decode_samples("removed.wav")
        self.assertTrue(cut_samples(wet, 3.5, 7.6) == cut_samples(dry, 3.5, 7.6))
        self.assertFalse(any(cut_samples(removed, 3.5, 7.6)))
        for start, end in ((2.5, 3), (9.2, 9.7)):
            self.assertGreater(measure_level_db(cut_samples(removed, start, end)), LEVEL_DB - 29)
        labels = json.loads(Path("a.json").read_text())
        self.assertEqual({(x["end"] < 3.6, x["start"] > 7.6) for x in labels}, {(1, 0), (0, 1)})

        summary = run_successfully("a.wav", "-o", "preview.wav", "--range", "2-5")
        self.assertEqual(parse_music_times(summary)[0][1], 3)
        self.assertTrue(decode_samples("preview.wav") == cut_samples(wet, 2, 5))

        self.assertNotIn("music", run_successfully("a.wav", "-f", "--remove-music"))
        self.assertGreater(measure_attenuation_db(dry, decode_samples("a.clean.wav"), 3.5, 7.5), 6)

    def test_background_music_and_an_alarm_are_not_kept(self):
        self.write_programme([], (0, set_level((3 * self.jingle)[: 12 * RATE], LEVEL_DB - 12)))
        Path("a.wav").rename("background.wav")
        beeps = [math.sin(i * 0.4) * (i % 8000 < 4000) for i in range(5 * RATE)]
        self.write_programme(set_level(beeps, LEVEL_DB))
        options = ("--labels-only", "--labels", "labels/")
        self.assertNotIn("music", run_successfully("a.wav", "background.wav", *options))

    def test_music_alone_is_unchanged_unless_it_is_streamed(self):
        dry = write_mixture("a.wav", 4, (0, cut_samples(self.jingle, 0, 4)))
        result = run_shell(f"cat a.wav | {COMMAND} - -o b.wav")
        self.assertIn("kept music at 0:00.0-0:04.0", result.stdout)
        self.assertTrue(decode_samples("b.wav") == dry)
        result = run_shell(f"cat a.wav | {COMMAND} - >c.wav")
        self.assertIn("warning: The music at 0:00.0-0:04.0 is treated as noise", result.stderr)
        self.assertFalse(decode_samples("c.wav") == dry)

    def test_a_short_track_keeps_its_music_and_stays_interleaved(self):
        dry = write_mixture("a.wav", 4, (0, cut_samples(self.jingle, 0, 4)))
        noise = "-f lavfi -i anoisesrc=d=26:a=0.01:r=8000:seed=1"
        run_ffmpeg(f"-i a.wav {noise} -map 0 -map 1 -c:a pcm_s16le a.mka")
        summaries = run_successfully("a.mka").split(";")
        self.assertEqual([parse_music_times(text) for text in summaries], [[(0, 4)], []])
        self.assertTrue(decode_samples("a.clean.mka") == dry)
        # The elements hold the last 0.2 s of the short track until the file ends.
        times = [float(packet["pts_time"]) for packet in probe_file("a.clean.mka")["packets"]]
        times = [time for time in times if not 3.8 <= time <= 4]
        self.assertLess(max(a - b for a, b in zip(times, times[1:], strict=False)), 0.5)

    def test_music_ends_on_time_before_a_gap_in_one_of_two_tracks(self):
        """At 19 s, the detector has reported the jingle's start but not its end."""
        dry = write_mixture("a.wav", 30, (0, self.jingle), (5, self.talks[0]))
        write_tracks_with_gap(19, 29)
        self.assertIn("has a gap at 19", run_command("a.mka").stderr)
        wet = decode_samples("a.clean.mka")
        self.assertTrue(cut_samples(wet, 0, 4) == cut_samples(dry, 0, 4))
        self.assertGreater(measure_attenuation_db(dry, wet, 8.3, 8.8), 10)

    def test_a_preview_keeps_music_after_a_gap_in_one_of_two_tracks(self):
        """A preview does not scan to the file's end, so the track's duration is unknown."""
        write_mixture("a.wav", 9, (4, self.jingle))
        write_tracks_with_gap(1, 4)
        self.assertIn("kept music at", run_command("a.mka", "--range", "0-8").stdout)


class Keep(TemporaryDirectoryTestCase):
    def test_each_range_is_unchanged(self):
        run_ffmpeg("-f lavfi -i anoisesrc=d=2:a=0.1:r=16000:seed=1 -ac 1 -c:a pcm_f64le a.wav")
        dry, ranges = decode_samples("a.wav"), ("--keep", "1.5-9", "--keep", "0.5-0:01")
        run_successfully("a.wav", "-p", "light", "-o", "all.wav")
        run_successfully("a.wav", "-p", "light", *ranges)
        run_successfully("a.wav", "-p", "light", *ranges, "-s", "residual=1", "-o", "residual.wav")
        clean, wet, residual = map(decode_samples, ("all.wav", "a.clean.wav", "residual.wav"))
        for expected, start, end in ((dry, 0.5, 1), (clean, 1.03, 1.47), (dry, 1.5, 2)):
            self.assertTrue(cut_samples(wet, start, end) == cut_samples(expected, start, end))
        self.assertEqual(*(Path(name).read_bytes()[-800:] for name in ("a.wav", "a.clean.wav")))
        self.assertAlmostEqual(measure_attenuation_db(dry, wet, 1.005, 1.015), 5, delta=2)
        self.assertFalse(any(cut_samples(residual, 0.5, 1)))

    def test_a_preview_takes_ranges_in_the_time_of_the_input(self):
        run_ffmpeg("-f lavfi -i anoisesrc=d=33:a=0.1:r=16000:seed=1 a.wav")
        run_successfully("a.wav", "-p", "light", "--range", "31-33", "--keep", "32-33")
        dry, wet = cut_samples(decode_samples("a.wav"), 31, 33), decode_samples("a.clean.wav")
        self.assertTrue(cut_samples(wet, 1, 2) == cut_samples(dry, 1, 2))
        self.assertGreater(measure_attenuation_db(dry, wet, 0, 0.95), 15)

    def test_a_range_after_the_end_gives_a_warning(self):
        result = run_command("noisy.flac", "-p", "light", "--keep", "1:00-1:05")
        self.assertIn("--keep 1:00-1:05 starts after the audio ends", result.stderr)


if __name__ == "__main__":
    unittest.main()

# SPDX-License-Identifier: LGPL-2.1-or-later
"""The command's options, directories, pipes and reports."""

import csv
import json
import os
import pty
import re
import select
import shutil
import subprocess
import termios
import unittest
from pathlib import Path

from media import (
    COMMAND,
    UNITY,
    VIDEO_SOURCE,
    decode_samples,
    list_packets,
    make_format_chunk,
    pack_wav,
    probe_file,
    run_command,
    run_ffmpeg,
    run_successfully,
)
from support import (
    ROOT,
    STATISTICAL,
    Pipeline,
    TemporaryDirectoryTestCase,
    decode_with_gstreamer,
    list_directory,
    measure_level_db,
    run_shell,
)

RATE = 16000
PAUSE = slice(int(6.95 * RATE), int(7.15 * RATE))


def detect_segments(path):
    """Returns the speech segments that the element posts for `path` in a pipeline."""
    pipeline = Pipeline(
        f"filesrc location={path} ! decodebin ! {STATISTICAL} post-speech-events=true ! fakesink"
    )
    pipeline.run()
    events = [m.get_structure() for m in pipeline.messages if m.has_name("specenhance-speech")]
    times = [event.get_value("timestamp") / 1e9 for event in events]
    return list(zip(times[::2], times[1::2], strict=True))


class Options(TemporaryDirectoryTestCase):
    def test_settings_reach_the_element(self):
        run_ffmpeg("-t 3 -i noisy.flac -c:a pcm_f32le a.wav")
        for arguments, element in {
            "--preset voice": "@preset=voice",
            "--set snr-estimator=recursive": "lookahead=3 snr-estimator=recursive",
            "--preset light --reduction 15": "@preset=light reduction=15",
            "-p light -s residual=1 -s noise-window=900ms": "residual=1 noise-window=900000000",
        }.items():
            with self.subTest(arguments):
                run_successfully("a.wav", "-f", *arguments.split())
                expected = decode_with_gstreamer("a.wav", f"specenhance {element}")
                self.assertTrue(decode_samples("a.clean.wav") == expected)

    def test_usage_errors_exit_with_2(self):
        for arguments, cause in {
            "": "Name a file",
            "noisy.flac --loud": "--loud",
            "noisy.flac --reduction 61": "0 to 60",
            "noisy.flac --reduction nan": "0 to 60",
            "noisy.flac --reduction 1,5": "0 to 60",
            "noisy.flac --preset best": "recording",
            "noisy.flac --set colour=red": "speech-hold, ",
            "noisy.flac --set framing=odd": "auto, standard",
            "noisy.flac --set speech-hold=soon": "500ms",
            "noisy.flac --loudness 16": "-70 to -5",
            "noisy.flac --range 2": "1:10-1:12",
            "noisy.flac --keep 1-2 --keep 3": "--keep takes a range",
            "--microphone --keep 1-2": "time range",
            "noisy.flac --jobs 0": "--jobs",
            "noisy.flac --labels-only": "needs --labels",
            "noisy.flac noisy.flac -o episode.mp3": "amix",
            "noisy.flac --set lookahead": "NAME=VALUE",
            "noisy.flac --noise-from 3-1": "after it starts",
            "noisy.flac --noise-from absent.wav": "absent.wav",
            "noisy.flac noisy.flac --labels a.txt": "one input",
            "noisy.flac --labels {}/a.txt": "in the file name",
            "noisy.flac --picture a.jpg": ".png",
            "noisy.flac --microphone": "takes no file",
        }.items():
            with self.subTest(arguments):
                result = run_command(*arguments.split())
                self.assertEqual(result.returncode, 2)
                self.assertIn(cause, result.stderr)
        self.assertEqual(list_directory(), ["noisy.flac"])

    def test_the_manuals_have_each_option(self):
        options = set(re.findall(r"--[a-z-]+", run_successfully("--help")))
        self.assertGreater(len(options), 10)
        page = run_shell(f"groff -ww -man -Tascii -P-cbou {ROOT}/gst/tools/specenhance.1")
        self.assertEqual(page.stderr, "")
        for text in (page.stdout, (ROOT / "docs/command.md").read_text()):
            self.assertEqual(options - set(re.findall(r"--[a-z-]+", text)), set())

    def test_the_help_names_each_preset(self):
        known = run_command("noisy.flac", "-p", "?").stderr.partition("There are ")[2]
        line = re.search("--preset.*", run_successfully("--help"))[0]
        for name in known.partition(".")[0].split(", "):
            self.assertRegex(line, rf" {name}\b")

    def test_noise_from_preserves_a_sustained_tone(self):
        mix = "'aevalsrc=0.02*(random(0)-0.5)+gt(t\\,2.5)*0.2*sin(2*PI*440*t):s=16000:d=9'"
        run_ffmpeg(f"-f lavfi -i {mix} note.wav -t 2 room.flac")
        dry, noise, note = decode_samples("note.wav"), slice(RATE, 2 * RATE), slice(-RATE, None)
        for source in (".5-0:02", "room.flac"):
            with self.subTest(source):
                run_successfully("note.wav", "-f", "--noise-from", source, "--reduction", "15")
                wet = decode_samples("note.clean.wav")
                self.assertAlmostEqual(
                    measure_level_db(dry[noise]) - measure_level_db(wet[noise]), 15, delta=3
                )
                self.assertAlmostEqual(
                    measure_level_db(dry[note]), measure_level_db(wet[note]), delta=1
                )
        run_successfully("note.wav", "-f", "--noise-from", "5-8")
        self.assertLess(
            measure_level_db(decode_samples("note.clean.wav")[note]),
            measure_level_db(dry[note]) - 10,
        )


class Reports(TemporaryDirectoryTestCase):
    def test_the_summary_line(self):
        pattern = r"noisy.clean.flac: 0:10, (\d+)% speech, noise (\S+) dBFS before, (\S+) after\n"
        speech, before, after = map(
            int, re.fullmatch(pattern, run_successfully("noisy.flac", "-p", "light")).groups()
        )
        speech_seconds = sum(end - start for start, end in detect_segments("noisy.flac"))
        self.assertAlmostEqual(speech, 100 * speech_seconds / 10.09, delta=1)
        pause = decode_samples("noisy.flac")[PAUSE]
        self.assertAlmostEqual(before, measure_level_db(pause), delta=3)
        self.assertLess(after, before - 15)

    def test_the_summary_gives_the_levels_of_steady_noise(self):
        run_ffmpeg("-f lavfi -i anoisesrc=d=4:a=0.1:r=16000:seed=1 a.wav")
        summary = run_successfully("a.wav", "-p", "light", "-r", "12")
        for level, path in zip(re.findall(r"-\d+", summary), ("a.wav", "a.clean.wav"), strict=True):
            expected = measure_level_db(decode_samples(path)[RATE:])
            self.assertAlmostEqual(int(level), expected, delta=1)

    def test_unattenuated_noise_has_equal_levels_before_and_after(self):
        run_ffmpeg("-i noisy.flac -af 'pan=stereo|c0=c0|c1=0.1*c0,tremolo=3:0.9' a.wav")
        for options in ("-r 0", "-r 0 --noise-from 0-0.2"):
            before, after = re.findall(r"-\d+", run_successfully("a.wav", "-f", *options.split()))
            self.assertEqual(before, after)

    def test_labels(self):
        run_successfully("noisy.flac", "-p", "light", "--labels", "a.txt")
        run_successfully("noisy.flac", "-p", "light", "--labels", "a.json", "-f")
        rows = [line.split("\t") for line in Path("a.txt").read_text().splitlines()]
        self.assertEqual({row[2] for row in rows}, {"speech"})
        segments = [{"start": float(start), "end": float(end)} for start, end, _ in rows]
        self.assertEqual(json.loads(Path("a.json").read_text()), segments)
        self.assertEqual([tuple(s.values()) for s in segments], detect_segments("noisy.flac"))
        self.assertGreater(len(segments), 1)

    def test_subtitle_and_csv_labels(self):
        def parse_time(text):
            hours, minutes, seconds = text.replace(",", ".").split(":")
            return 3600 * int(hours) + 60 * int(minutes) + float(seconds)

        expected = detect_segments("noisy.flac")
        for name in ("a.srt", "a.vtt", "a.csv"):
            run_successfully("noisy.flac", "-p", "light", "--labels-only", "--labels", name)
        self.assertEqual(list_directory(), ["a.csv", "a.srt", "a.vtt", "noisy.flac"])
        rows = csv.DictReader(Path("a.csv").read_text().splitlines())
        self.assertEqual([(float(row["start"]), float(row["end"])) for row in rows], expected)
        for name in ("a.srt", "a.vtt"):
            cues = re.findall(r"(\S+) --> (\S+)", Path(name).read_text())
            self.assertEqual([tuple(map(parse_time, cue)) for cue in cues], expected)
            self.assertEqual(
                [cue[0] for cue in list_packets(name, "s")],
                [round(1000 * start) for start, _ in expected],
            )

    def test_labels_of_a_directory(self):
        Path("in/day").mkdir(parents=True)
        run_ffmpeg("-t 1 -i noisy.flac in/a.wav in/a.flac in/day/b.wav")
        run_successfully("in", "--labels-only", "--labels", "text", *UNITY)
        run_successfully("in", "-o", "out", "--labels", "text/{}.srt")
        names = {str(path.relative_to("text")) for path in Path("text").rglob("*.*")}
        self.assertEqual(
            names, {f"{stem}.{e}" for stem in ("a.wav", "a.flac", "day/b") for e in ("txt", "srt")}
        )

    def test_the_picture_covers_the_whole_band(self):
        run_ffmpeg("-f lavfi -i sine=18000:r=48000:d=1 a.wav")
        run_successfully("a.wav", "--picture", "a.png", *UNITY)
        column, scale = (
            run_ffmpeg(f"-i a.png -vf crop=1:256:{x}:28 -pix_fmt gray -f rawvideo -").stdout
            for x in (600, 1278)
        )
        self.assertAlmostEqual(column.index(max(column)), 256 * (1 - 18 / 24), delta=2)
        self.assertGreater(scale[0], scale[-1] + 100)

    def test_the_picture(self):
        def measure_color(seconds, top, height):
            crop = f"crop=16:{height}:{56 + 1200 * seconds / 10.09 - 8:.0f}:{top},scale=1:1"
            return run_ffmpeg(f"-i a.png -vf {crop} -pix_fmt rgb24 -f rawvideo -").stdout

        run_successfully("noisy.flac", "-p", "light", "-r", "40", "--picture", "a.png")
        self.assertGreater(
            sum(measure_color(7.05, 60, 200)), sum(measure_color(7.05, 344, 200)) + 100
        )
        self.assertGreater(
            sum(measure_color(1.2, 540, 20)), sum(measure_color(7.05, 540, 20)) + 100
        )
        (red, green, _), blank = measure_color(3, 578, 8), measure_color(7.05, 578, 8)
        self.assertGreater(green, red + 100)
        self.assertGreater(min(blank), 240)

    def test_the_picture_shows_low_level_noise(self):
        mix = "'aevalsrc=0.003*(random(0)-0.5)+gt(t\\,2)*0.3*sin(2*PI*440*t):s=16000:d=4'"
        run_ffmpeg(f"-f lavfi -i {mix} a.wav")
        run_successfully("a.wav", "--picture", "a.png", "-p", "light")
        room = run_ffmpeg("-i a.png -vf crop=400:200:80:40,scale=1:1 -pix_fmt rgb24 -f rawvideo -")
        self.assertGreater(sum(room.stdout), 80)

    def test_a_terminal_gets_a_progress_bar(self):
        master_fd, slave_fd = pty.openpty()
        self.addCleanup(os.close, master_fd)
        self.addCleanup(os.close, slave_fd)
        command = [COMMAND, "noisy.flac", "-f", *UNITY]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=slave_fd, check=True)
        self.assertRegex(os.read(master_fd, 4096), rb"^\r\[[# ]+\] +\d+%  \d:\d\d left.*\r\x1b\[K$")
        termios.tcsetwinsize(master_fd, (24, 30))
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=slave_fd)
        self.assertRegex(os.read(master_fd, 4096), rb"^\r[^\r]{25}left\x1b")
        self.assertIn("terminal", run_command("noisy.flac", "-o", "-", stdout=slave_fd).stderr)


class Processing(TemporaryDirectoryTestCase):
    def test_the_output_and_the_removed_audio_sum_to_the_input(self):
        run_successfully("noisy.flac", "-p", "light", "-o", "a.wav", "--removed", "removed.wav")
        signals = [decode_samples(path) for path in ("noisy.flac", "a.wav", "removed.wav")]
        errors = [abs(dry - wet - removed) for dry, wet, removed in zip(*signals, strict=True)]
        self.assertLessEqual(max(errors), 2**-15)
        self.assertGreater(measure_level_db(signals[2]), -40)

    def test_a_range_is_that_part_of_the_complete_output(self):
        run_successfully("noisy.flac", "-p", "light", "-o", "all.wav", "--labels", "all.json")
        options = ("--range", "6-0:08.5", "--labels", "a.json")
        self.assertIn(
            "0:03", run_successfully("noisy.flac", "-p", "light", "-o", "a.wav", *options)
        )
        self.assertTrue(
            decode_samples("a.wav") == decode_samples("all.wav")[6 * RATE : 17 * RATE // 2]
        )
        expected = [
            (max(start - 6, 0), min(end - 6, 2.5))
            for start, end in map(dict.values, json.loads(Path("all.json").read_text()))
            if end > 6 and start < 8.5
        ]
        labels = [tuple(label.values()) for label in json.loads(Path("a.json").read_text())]
        self.assertEqual(labels, [(round(start, 3), round(end, 3)) for start, end in expected])
        self.assertIn(
            "contains no audio", run_command("noisy.flac", "--range", "20-21", *UNITY).stderr
        )

    def test_loudness_and_true_peak(self):
        for target, output in [(-30, "quiet.wav"), (-14, "loud.wav"), (-16, "loud.m4a")]:
            with self.subTest(output):
                run_successfully("noisy.flac", *UNITY, "--loudness", str(target), "-o", output)
                log = run_ffmpeg(f"-i {output} -af ebur128=peak=true -f null -").stderr
                lufs, peak = re.search(rb"(?s)Summary.*?I: +(\S+).*Peak: +(\S+)", log).groups()
                self.assertAlmostEqual(float(lufs), target, delta=0.3)
                self.assertLessEqual(float(peak), -1)
        # Without limiting, the output is the input times a constant, sample for sample.
        dry, quiet = decode_samples("noisy.flac"), decode_samples("quiet.wav")
        gain = 10 ** ((measure_level_db(quiet) - measure_level_db(dry)) / 20)
        self.assertLess(max(abs(gain * a - b) for a, b in zip(dry, quiet, strict=True)), 2**-14)
        self.assertEqual(len(decode_samples("loud.wav")), len(dry))


class Inputs(TemporaryDirectoryTestCase):
    def test_pipes(self):
        run_successfully("noisy.flac", "-p", "light", "-o", "expected.wav")
        wav, light = "ffmpeg -v error -i noisy.flac -f wav -", f"{COMMAND} -p light"
        for script in (
            f"{wav} | {light} - | cat >out.wav",
            f"{wav} | {light} - >out.wav",
            f"{light} <({wav}) -f -o out.wav",
            f"{light} noisy.flac -o - | cat >out.wav",
        ):
            with self.subTest(script):
                result = run_shell(f"set -o pipefail; {script}")
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertTrue(decode_samples("out.wav") == decode_samples("expected.wav"))
        self.assertIn("must carry WAV", run_shell(f"cat noisy.flac | {COMMAND} - -o a.wav").stderr)

    def test_unusual_file_names(self):
        names = ['it\'s "odd" ! fakesink %s #?.flac', "會議 é.FLAC", "-dash.flac", "no extension"]
        names += [os.fsdecode(b"latin-1 \xe9.flac"), "new\nline.flac", "x" * 240 + ".flac"]
        run_ffmpeg("-t 0.2 -i noisy.flac short.flac")
        for name in names:
            shutil.copy("short.flac", name)
        result = run_command(*UNITY, "--", *names, env=os.environ | {"LC_ALL": "C"})
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("會議 é.clean.FLAC", result.stdout)
        for path in map(Path, names):
            self.assertEqual(Path(f"{path.stem}.clean{path.suffix}").read_bytes()[:4], b"fLaC")

    def test_a_directory(self):
        Path("in/day 2").mkdir(parents=True)
        run_ffmpeg("-i noisy.flac in/a.wav 'in/day 2/a.mp3'")
        for name in ("notes.txt", ".hidden.wav", "bad.wav"):
            Path("in", name).write_text("This is not audio.")
        result = run_command("in", "-o", "in/clean", *UNITY)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "(?s)bad.wav: The .*1 of 3 files failed")
        self.assertEqual(probe_file("in/clean/day 2/a.mp3")["format"]["format_name"], "mp3")

        Path("in/bad.wav").unlink()
        self.assertEqual(run_command("in/", "-o", "in/clean/", "-f", *UNITY).returncode, 0)
        written = {str(path) for path in Path("in/clean").rglob("*.*")}
        self.assertEqual(written, {"in/clean/a.wav", "in/clean/day 2/a.mp3"})

    def test_the_latency_of_a_pipe_is_under_30_ms(self):
        header = pack_wav(make_format_chunk(1), (b"data", b""))[:-4] + b"\xff" * 4
        command = [COMMAND, "-", "--preset", "call", "--quiet"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as process:
            process.stdin.write(header)
            received_size = -len(header)
            for sent_ms in range(10, 500, 10):
                process.stdin.write(os.urandom(2 * RATE // 100))
                while received_size <= 2 * RATE * (sent_ms - 30) // 1000:
                    self.assertTrue(select.select([process.stdout], [], [], 30)[0], sent_ms)
                    received_size += len(process.stdout.read(4096))
            process.stdin.close()
            received_size += len(process.stdout.readall())
        self.assertEqual(received_size, 2 * RATE * sent_ms // 1000)

    def test_photos_and_scores_in_a_directory_are_skipped(self):
        run_ffmpeg(f"{VIDEO_SOURCE} a.gif -frames 1 a.jpg")
        Path("a.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(4000))
        Path("a.mid").write_bytes(b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk\0\0\0\4\0\xff\x2f\0")
        result = run_command(".", timeout=60)
        self.assertEqual((result.returncode, result.stderr.count("skipped")), (0, 4), result)

    def test_a_playlist_opens_no_other_file(self):
        Path("a.ffconcat").write_text("ffconcat version 1.0\nfile noisy.flac\n")
        Path("a.m3u8").write_text(
            "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nnoisy.flac\n#EXT-X-ENDLIST\n"
        )
        self.assertEqual(run_command("a.ffconcat", "a.m3u8").stderr.count("not audio or video"), 2)

    def test_a_second_run_skips_current_outputs(self):
        run_successfully(".", *UNITY)
        modified_time = Path("noisy.clean.flac").stat().st_mtime_ns
        for inputs in (["."], ["noisy.clean.flac", "noisy.flac"]):
            self.assertIn("skipped", run_successfully(*inputs))
        self.assertEqual(Path("noisy.clean.flac").stat().st_mtime_ns, modified_time)
        os.utime("noisy.clean.flac", (0, 0))
        self.assertIn("--force", run_command(".").stderr)
        self.assertEqual(run_successfully(".", "--force", "--quiet", "--jobs", "1", *UNITY), "")
        self.assertEqual(list_directory(), ["noisy.clean.flac", "noisy.flac"])

    def test_two_inputs_cannot_share_an_output(self):
        Path("b").mkdir()
        shutil.copy("noisy.flac", "b")
        for options in (["-j", "1"], ["--force"]):
            result = run_command("noisy.flac", "b/noisy.flac", "-o", "out", *UNITY, *options)
            self.assertIn("1 of 2 files failed", result.stderr)


if __name__ == "__main__":
    unittest.main()

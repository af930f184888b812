# SPDX-License-Identifier: LGPL-2.1-or-later
"""The command never overwrites a file without --force, and leaves no file after a failure."""

import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from media import (
    COMMAND,
    NOISE_SOURCE,
    UNITY,
    VIDEO_SOURCE,
    decode_samples,
    run_command,
    run_ffmpeg,
    run_successfully,
)
from support import TemporaryDirectoryTestCase, list_directory, run_shell


def read_directory_tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def get_permissions(path):
    return Path(path).stat().st_mode & 0o777


class Safety(TemporaryDirectoryTestCase):
    def assert_refused(self, arguments, cause, **options):
        before = read_directory_tree()
        result = run_command(*UNITY, *arguments.split(), **options)
        self.assertEqual(result.returncode, 1, result)
        self.assertIn(cause, result.stderr)
        self.assertEqual(read_directory_tree(), before)

    def test_refusals(self):
        Path("text.flac").write_text("This is not audio. " * 100)
        Path("empty.wav").touch()
        Path("old.wav").write_text("old")
        Path("link.flac").symlink_to("noisy.flac")
        Path("dangling.wav").symlink_to("nowhere.wav")
        os.link("noisy.flac", "hard.flac")
        os.mkfifo("pipe.wav")
        run_ffmpeg(f"{VIDEO_SOURCE} no-audio.mp4")
        run_ffmpeg("-i noisy.flac -ar 4000 low.wav a.ogg room.wav")
        Path("chain.ogg").write_bytes(2 * Path("a.ogg").read_bytes())
        for arguments, cause in {
            "missing.flac": "No such file",
            "text.flac": "text.flac: The ",
            "empty.wav": "empty",
            "no-audio.mp4": "has no audio",
            "low.wav": "8000 to 192000",
            "chain.ogg": "several streams",
            "noisy.flac -o old.wav": "--force",
            "noisy.flac -o dangling.wav": "--force",
            "noisy.flac --labels old.wav": "--force",
            "noisy.flac -f -o noisy.flac": "is an input",
            "noisy.flac -f -o link.flac": "is an input",
            "noisy.flac -f -o hard.flac": "is an input",
            "noisy.flac -f -o .": "is an input",
            "noisy.flac -f --labels noisy.flac": "is an input",
            "noisy.flac -f --noise-from room.wav -o room.wav": "is an input",
            "noisy.flac -f --removed noisy.flac": "is an input",
            "noisy.flac -f -o a.wav --labels a.wav": "already an output",
            "noisy.flac -f -o pipe.wav": "not a regular file",
            "noisy.flac -o nowhere/a.wav": "nowhere",
            "noisy.flac -o a.xyz": ".webm",
            "noisy.flac --noise-from 20-22": "after the audio ends",
        }.items():
            with self.subTest(arguments):
                self.assert_refused(arguments, cause)

    def test_standard_output_is_not_appended_to_the_input(self):
        with Path("noisy.flac").open("ab") as same:
            self.assert_refused("noisy.flac -o -", "is an input", stdout=same)

    def test_a_full_disk_leaves_the_old_output(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

        for name in ("old.wav", "old.m4a", "old.mkv"):
            Path(name).write_text("old")
            self.assert_refused(f"noisy.flac -f -o {name}", "too large", preexec_fn=limit_file_size)

    def test_force_writes_through_a_link(self):
        Path("target.wav").write_text("old")
        Path("link.wav").symlink_to("target.wav")
        run_successfully("noisy.flac", "-o", "link.wav", "--force", *UNITY)
        self.assertTrue(Path("link.wav").is_symlink())
        self.assertEqual(len(decode_samples("target.wav")), len(decode_samples("noisy.flac")))

    def test_no_output_is_more_readable_than_the_input(self):
        self.addCleanup(os.umask, os.umask(0o022))
        Path("in").mkdir(0o700)
        shutil.copy("noisy.flac", "in/a.flac")
        Path("in/a.flac").chmod(0o600)
        reports = ("--labels", "a.txt", "--picture", "a.png")
        run_successfully("in/a.flac", "-o", "a.wav", *reports, *UNITY)
        run_successfully("in", "-o", "out", *UNITY)
        self.assertEqual(
            {get_permissions(p) for p in ("a.wav", "a.txt", "a.png", "out/a.flac")}, {0o600}
        )
        self.assertEqual(get_permissions("out"), 0o700)
        Path("noisy.flac").chmod(0o777)
        run_successfully("noisy.flac", "-o", "a.wav", "--force", *UNITY)
        run_successfully("noisy.flac", "-o", "b.wav", *UNITY)
        self.assertEqual((get_permissions("a.wav"), get_permissions("b.wav")), (0o600, 0o644))

    def start_from_a_pipe(self, **options):
        process = subprocess.Popen(
            [COMMAND, "-", "-o", "out.wav", *UNITY], stdin=subprocess.PIPE, **options
        )
        process.stdin.write(run_ffmpeg("-i noisy.flac -f wav -").stdout)
        process.stdin.flush()
        while process.poll() is None and not any(p.stat().st_size for p in Path().glob(".spec*")):
            time.sleep(0.01)
        return process

    def test_a_signal_leaves_no_file(self):
        for signal_number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            with self.subTest(signal_number):
                with self.start_from_a_pipe(
                    preexec_fn=lambda n=signal_number: signal.signal(n, signal.SIG_DFL)
                ) as process:
                    process.send_signal(signal_number)
                    self.assertEqual(process.wait(60), -signal_number)
                self.assertEqual(list_directory(), ["noisy.flac"])

    def test_an_ignored_sighup_stays_ignored(self):
        with self.start_from_a_pipe(
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
        ) as process:
            process.send_signal(signal.SIGHUP)
        self.assertEqual(process.returncode, 0)

    def test_a_file_created_during_the_run_is_kept(self):
        with self.start_from_a_pipe() as process:
            Path("out.wav").write_text("new")
        self.assertEqual((process.returncode, Path("out.wav").read_text()), (1, "new"))

    def test_an_output_that_fails_verification_is_not_kept(self):
        with self.start_from_a_pipe(stderr=subprocess.PIPE) as process:
            with next(Path().glob(".specenhance-*")).open("r+b") as file:
                file.seek(file.read(100).index(b"fmt ") + 12)
                file.write((48000).to_bytes(4, "little"))  # The sample rate was 16000.
            self.assertIn(b"failed verification: track 0 lasts", process.communicate()[1])
        self.assertEqual((process.returncode, list_directory()), (1, ["noisy.flac"]))

    def test_closed_and_broken_standard_streams(self):
        run_successfully("noisy.flac", "-o", "expected.wav", *UNITY)
        script = f"{COMMAND} noisy.flac -o closed.wav {' '.join(UNITY)} <&- >&- 2>&-"
        self.assertEqual(run_shell(script).returncode, 0)
        self.assertEqual(Path("closed.wav").read_bytes(), Path("expected.wav").read_bytes())
        self.assertIn("closed", run_shell(f"{COMMAND} noisy.flac -o - >&-").stderr)
        reader, writer = os.pipe()
        self.addCleanup(os.close, writer)
        os.close(reader)
        self.assert_refused("noisy.flac -o - --labels a.txt", "Broken pipe", stdout=writer)

    def test_files_truncated_within_their_header_never_hang(self):
        run_ffmpeg(f"{NOISE_SOURCE} -movflags faststart a.m4a")
        Path("cut").mkdir()
        for size in range(40, 80):
            Path(f"cut/{size}.m4a").write_bytes(Path("a.m4a").read_bytes()[:size])
        self.assert_refused("cut", "40 of 40 files failed")


if __name__ == "__main__":
    unittest.main()

# SPDX-License-Identifier: LGPL-2.1-or-later
"""A WAV file over 4 GiB.

It needs that much disk space, so it runs only if SPECENHANCE_SOAK is set."""

import os
import struct
import sys
import unittest
from pathlib import Path

from media import COMMAND, run_ffmpeg, run_ffprobe, run_successfully
from support import TemporaryDirectoryTestCase, run_shell

FRAME_COUNT = 2**32 // 16 + 48000
LAST_FRAME = struct.pack("<2d", 0.25, -0.5)
EXIT_SKIPPED = 77


class Large(TemporaryDirectoryTestCase):
    def setUp(self):
        super().setUp()
        with Path("wrapped.wav").open("wb") as file:
            size = 16 * FRAME_COUNT % 2**32
            file.write(b"RIFF" + struct.pack("<I", size + 36) + b"WAVEfmt ")
            file.write(struct.pack("<IHHIIHH", 16, 3, 2, 192000, 192000 * 16, 16, 64))
            file.write(b"data" + struct.pack("<I", size))
            file.seek(16 * (FRAME_COUNT - 1), os.SEEK_CUR)
            file.write(LAST_FRAME)

    def assert_complete(self, path):
        with Path(path).open("rb") as file:
            self.assertEqual(file.read(4), b"RF64")
        self.assertEqual(
            run_ffprobe(path, "-show_streams")["streams"][0]["duration_ts"], FRAME_COUNT
        )
        self.assertEqual(run_ffmpeg(f"-sseof -1 -i {path} -f f64le -").stdout[-16:], LAST_FRAME)

    def test_from_a_wrapped_data_size_and_then_from_rf64(self):
        run_successfully("wrapped.wav", "-o", "a.wav", "-p", "light", "-s", "bypass=true")
        self.assert_complete("a.wav")
        result = run_shell(f"{COMMAND} a.wav -o - -p light | wc -c", timeout=900)
        self.assertEqual(int(result.stdout), 44 + 16 * FRAME_COUNT)

    def test_from_a_pipe(self):
        source = (
            "{ head -c 40 wrapped.wav; printf '\\377\\377\\377\\377'; tail -c +45 wrapped.wav; }"
        )
        result = run_shell(f"{source} | {COMMAND} - -o a.wav -p light -s bypass=true", timeout=900)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_complete("a.wav")


if __name__ == "__main__":
    unittest.main() if os.environ.get("SPECENHANCE_SOAK") else sys.exit(EXIT_SKIPPED)

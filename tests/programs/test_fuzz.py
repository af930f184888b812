# SPDX-License-Identifier: LGPL-2.1-or-later
"""Mutated files never crash or hang the command. The mutations are the same in every run."""

import os
import random
import re
import resource
import struct
import unittest
from pathlib import Path

from media import IS_SOAK, UNITY, create_files, make_format_chunk, pack_wav, run_command
from support import TemporaryDirectoryTestCase

ROUND_COUNT = 50 if IS_SOAK else 1
MUTANTS_PER_FILE = 16
MAX_CPU_SECONDS = 60
MAX_MEMORY_MB = 2048
# The command's own parsers read the fields around these signatures.
SIGNATURES = re.compile(
    b"RIFF|RF64|ds64|fmt |data|LIST|iXML|ID3|TAG|APETAGEX|fLaC|OggS|OpusTags|\3vorbis|"
    b"moov|mvhd|trak|tkhd|mdia|minf|stbl|stsd|stco|udta|elst|mdhd"
)
EXTREME_WORDS = [0, 1, 7, 8, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF]


def mutate_bytes(data, generator):
    data = bytearray(data)
    offsets = [match.start() for match in SIGNATURES.finditer(data)] or range(0, 600, 8)
    offset = max(generator.choice(offsets) + generator.choice([-4, 4, 4, 8, 12, 16, 24]), 0)
    kind = generator.randrange(4)
    if kind == 0:
        return data[:offset]
    if kind == 1:
        word = struct.pack(generator.choice(["<I", ">I"]), generator.choice(EXTREME_WORDS))
        data[offset : offset + 4] = word
    else:
        index = offset + generator.randrange(4) if kind == 2 else generator.randrange(len(data))
        data[index : index + 1] = generator.randbytes(1)
    return data


def limit_resources():
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 28, 1 << 28))
    # AddressSanitizer reserves terabytes, so its limit is set in ASAN_OPTIONS instead.
    if not os.environ.get("SANITIZED"):
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_MB << 20, MAX_MEMORY_MB << 20))


class Fuzz(TemporaryDirectoryTestCase):
    def test_every_mutant_is_cleaned_or_reported(self):
        audio = "-map 1 -ar 8000 -metadata title=Title"
        files = dict.fromkeys(("a.flac", "a.ogg", "a.opus", "a.m4a"), audio)
        files |= {"a.mp3": f"{audio} -write_id3v1 1", "rf64.wav": f"{audio} -rf64 always"}
        files |= dict.fromkeys(("a.mp4", "a.mkv"), "-ar 8000 -c:a aac")
        create_files("-f lavfi -i testsrc=s=32x32:r=10:d=0.4 -t 0.4 -i noisy.flac", files)
        seeds = {name: Path(name).read_bytes() for name in files}
        seeds["a.mp3"] += b"APETAGEX" + struct.pack("<4I8x", 2000, 32, 0, 0)
        seeds["a.wav"] = pack_wav(
            make_format_chunk(2), (b"data", bytes(range(256)) * 9), (b"iXML", b"x")
        )
        sanitizer_options = (
            f"{os.environ.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb={MAX_MEMORY_MB}"
        )
        environment = os.environ | {
            "ASAN_OPTIONS": f"{sanitizer_options}:allocator_may_return_null=1"
        }

        for round_index in range(ROUND_COUNT):
            generator = random.Random(round_index)
            directory = Path(f"round-{round_index}")
            directory.mkdir()
            for name, data in seeds.items():
                for index in range(MUTANTS_PER_FILE):
                    (directory / f"{index}-{name}").write_bytes(mutate_bytes(data, generator))
            arguments = (directory, "-o", f"out-{round_index}", "--jobs", "1", *UNITY)
            result = run_command(*arguments, env=environment, preexec_fn=limit_resources)
            with self.subTest(round_index):
                self.assertIn(result.returncode, (0, 1), result.stderr[-3000:])
                self.assertNotRegex(result.stderr, "Sanitizer|runtime error")
                failed_count = int(re.search(r"(\d+) of \d+ files failed", result.stderr)[1])
                cleaned_count = len(list(Path(f"out-{round_index}").iterdir()))
                self.assertEqual(failed_count + cleaned_count, len(seeds) * MUTANTS_PER_FILE)
                self.assertGreater(cleaned_count, failed_count / 2)


if __name__ == "__main__":
    unittest.main()

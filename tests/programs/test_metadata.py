# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the command keeps of tags, chapters and cover art, according to independent decoders."""

import struct
import unittest
from pathlib import Path

from container_fixtures import clean_files, select_fields
from media import (
    TONE_BURST,
    VIDEO_SOURCE,
    create_files,
    decode_samples,
    list_packets,
    make_format_chunk,
    measure_burst_time,
    pack_wav,
    probe_audio,
    read_tags,
    run_at_unity,
    run_command,
    run_ffmpeg,
)
from support import (
    TemporaryDirectoryTestCase,
    write_pipeline_output,
)

ID3V2_TAG = b"ID3\3\0\0\0\0\0\x20TIT2\0\0\0\6\0\0\0TitleGEOB\0\0\0\6\0\0\0\0\0\0ab"
ID3V1_TAG = b"TAG" + b"Title".ljust(125, b"\0")


def pack_box(name, payload):
    return struct.pack(">I", 8 + len(payload)) + name + payload


def pack_free_form_tag(name, text):
    header = pack_box(b"mean", bytes(4) + b"com.apple.iTunes") + pack_box(b"name", bytes(4) + name)
    return pack_box(b"----", header + pack_box(b"data", struct.pack(">II", 1, 0) + text))


def replace_bytes(path, old, new):
    data = Path(path).read_bytes()
    assert old in data and len(old) == len(new)
    Path(path).write_bytes(data.replace(old, new))


class Metadata(TemporaryDirectoryTestCase):
    def test_the_gapless_tag_is_applied_and_other_free_form_tags_are_kept(self):
        tags = pack_free_form_tag(b"iTunSMPB", b" 00000000 00000400 00000000 %016X" % 158000)
        tags += pack_free_form_tag(b"take", b"7")
        run_ffmpeg(f"{TONE_BURST} -use_editlist 0 -metadata title={'x' * (len(tags) - 24)} a.m4a")
        data = Path("a.m4a").read_bytes()
        start = data.index(b"\xa9nam") - 4
        Path("a.m4a").write_bytes(data[:start] + tags + data[start + len(tags) :])
        self.assertIn("itunsmpb", read_tags("a.m4a"))
        self.assertEqual(probe_audio(run_at_unity("a.m4a"))["duration_ts"], 158000)
        self.assertAlmostEqual(measure_burst_time("out.m4a"), 2, delta=0.0002)
        self.assertEqual(
            select_fields(read_tags("out.m4a"), ("itunsmpb", "take")),
            {"itunsmpb": None, "take": "7"},
        )
        data = Path("out.m4a").read_bytes()
        # The sample group is in the moov box, which must be at the front.
        self.assertLess(data.index(b"roll"), data.index(b"mdat"))

    def test_cover_art(self):
        run_ffmpeg(f"{VIDEO_SOURCE} -frames 1 front.png -frames 1 back.jpg")
        covers = "-t 0.5 -map 0 -map 1 -map 2 -c:v copy -disposition:v attached_pic"
        names = ("a.mp3", "a.flac", "a.m4a")
        create_files(f"{TONE_BURST} -i front.png -i back.jpg", dict.fromkeys(names, covers))
        outputs = [output for _, output in clean_files(names)]
        outputs += [run_at_unity("a.flac", f"b.{kind}") for kind in ("mp3", "m4a", "mka", "wav")]
        for output in outputs:
            with self.subTest(output):
                for cover in ("front.png", "back.jpg"):
                    self.assertIn(Path(cover).read_bytes(), Path(output).read_bytes())
        self.assertIn("mjpeg track is left out", run_command("a.flac", "-o", "b.opus").stderr)
        self.assertEqual(
            list_packets(run_at_unity("b.opus"), "v")[0][2], list_packets("b.opus", "v")[0][2]
        )

    def test_repeated_vorbis_comments_stay_separate(self):
        run_ffmpeg("-t 1 -i noisy.flac -metadata ARTIST=One -metadata ARTISU=Two a.flac")
        replace_bytes("a.flac", b"ARTISU", b"ARTIST")
        for name, encoder in {"a.ogg": "vorbisenc", "a.opus": "opusenc"}.items():
            write_pipeline_output(
                name, f"filesrc location=a.flac ! decodebin ! audioconvert ! {encoder} ! oggmux"
            )
        for name, output in clean_files(("a.flac", "a.ogg", "a.opus")):
            with self.subTest(name):
                for comment in (b"\x0a\0\0\0ARTIST=One", b"\x0a\0\0\0ARTIST=Two"):
                    self.assertIn(comment, Path(output).read_bytes())
                self.assertEqual(read_tags(output)["artist"], "One;Two")

    def test_the_tags_of_an_mp3_file_are_copied_unchanged(self):
        run_ffmpeg("-t 1 -i noisy.flac -id3v2_version 0 a.mp3")
        item = struct.pack("<II", 1, 0) + b"Take\x007"
        trailer = item + b"APETAGEX" + struct.pack("<4I8x", 2000, len(item) + 32, 1, 0) + ID3V1_TAG
        Path("a.mp3").write_bytes(ID3V2_TAG + Path("a.mp3").read_bytes() + trailer)
        data = Path(run_at_unity("a.mp3")).read_bytes()
        self.assertEqual((data[: len(ID3V2_TAG)], data[-len(trailer) :]), (ID3V2_TAG, trailer))
        self.assertEqual(len(decode_samples("out.mp3")), 16000)

    def test_wav_chunks_keep_their_contents_and_order(self):
        cue = (b"cue ", struct.pack("<III4s3I", 1, 1, 90, b"data", 0, 0, 90))
        data = (b"data", bytes(range(3, 252)) * 101)
        chunks = [
            make_format_chunk(1, 8),
            (b"bext", b"odd" * 201),
            data,
            cue,
            (b"iXML", b"<take/>"),
        ]
        Path("a.wav").write_bytes(pack_wav(*chunks))
        self.assertTrue(Path(run_at_unity("a.wav")).read_bytes() == pack_wav(*chunks))

    def test_tags_around_a_wav_file_are_not_audio(self):
        chunks = [make_format_chunk(1), (b"data", bytes(range(256)) * 40)]
        wav, tagged = pack_wav(*chunks), pack_wav(*chunks, (b"id3 ", ID3V2_TAG))
        for data, expected in [
            (ID3V2_TAG + wav, tagged),
            (wav + ID3V2_TAG, tagged),
            (wav + ID3V1_TAG, wav + ID3V1_TAG),
        ]:
            Path("a.wav").write_bytes(data)
            self.assertTrue(Path(run_at_unity("a.wav")).read_bytes() == expected)

    def test_a_stale_data_size_loses_no_samples(self):
        # These samples are printable, so they resemble a chunk header at every offset.
        complete = pack_wav(make_format_chunk(1), (b"data", bytes(range(64, 96)) * 1000))
        for size in (0, 1000, 0xFFFFFFFF):
            with self.subTest(size):
                Path("a.wav").write_bytes(complete[:40] + struct.pack("<I", size) + complete[44:])
                self.assertTrue(Path(run_at_unity("a.wav")).read_bytes() == complete)

    def test_samples_that_resemble_a_chunk_header_are_kept(self):
        samples = bytes(1000) + b"abcd" + struct.pack("<I", 4) + bytes(range(16)) * 4000
        complete = pack_wav(make_format_chunk(1), (b"data", samples))
        Path("a.wav").write_bytes(complete[:40] + struct.pack("<I", 1000) + complete[44:])
        self.assertTrue(Path(run_at_unity("a.wav")).read_bytes() == complete)


if __name__ == "__main__":
    unittest.main()

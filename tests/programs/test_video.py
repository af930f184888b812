# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the command keeps of video files, according to independent decoders."""

import struct
import unittest
from pathlib import Path

from container_fixtures import TAG_OPTIONS, TAGS, clean_files, select_fields
from media import (
    IS_SOAK,
    NOISE_SOURCE,
    TONE_BURST,
    UNITY,
    VIDEO_SOURCE,
    create_files,
    decode_samples,
    list_packets,
    measure_burst_time,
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
    measure_steady_attenuation_db,
)

SUBTITLES = """1
00:00:00,500 --> 00:00:01,200
Tom & "Jerry", 3 > 2

2
00:00:02,000 --> 00:00:03,000
Déjà &amp; vu
"""


CHAPTERS = ";FFMETADATA1\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/10\nSTART={start}\nEND={end}\ntitle={title}\n"
    for start, end, title in [(0, 15, "One"), (15, 33, "Two")]
)


class Video(TemporaryDirectoryTestCase):
    def setUp(self):
        super().setUp()
        if not hasattr(Video, "plain_mp4"):
            run_ffmpeg(f"{VIDEO_SOURCE} {TONE_BURST} {TAG_OPTIONS} -g 25 plain.mp4")
            Video.plain_mp4 = Path("plain.mp4").read_bytes()
        Path("plain.mp4").write_bytes(Video.plain_mp4)
        Path("text.srt").write_text(SUBTITLES)
        Path("chapters.txt").write_text(CHAPTERS)

    def assert_only_audio_differs(self, output, original):
        def get_tags(stream):
            return {
                k: v
                for k, v in stream.get("tags", {}).items()
                if k not in ("DURATION", "vendor_id")
            }

        fields = ("codec_type", "codec_name", "disposition", "side_data_list", "color_primaries")
        before, after = probe_file(original), probe_file(output)
        for old, new in zip(before["streams"], after["streams"], strict=True):
            self.assertEqual(select_fields(new, fields), select_fields(old, fields))
            self.assertEqual(get_tags(new), get_tags(old))
        fields = ("start_time", "end_time", "tags")
        for old, new in zip(before["chapters"], after["chapters"], strict=True):
            self.assertEqual(select_fields(new, fields), select_fields(old, fields))
        self.assertEqual(
            select_fields(read_tags(output), TAGS), select_fields(read_tags(original), TAGS)
        )
        for kind in "vs":
            self.assertEqual(list_packets(output, kind), list_packets(original, kind))
        for track in range(sum(s["codec_type"] == "audio" for s in before["streams"])):
            self.assertAlmostEqual(
                measure_burst_time(output, track), measure_burst_time(original, track), delta=0.001
            )
            self.assertAlmostEqual(
                len(decode_samples(output, track)), len(decode_samples(original, track)), delta=1152
            )

    def assert_same_video_in_sync(self, output, original):
        old, new = list_packets(original, "v"), list_packets(output, "v")
        for a, b in zip(old, new, strict=True):
            self.assertAlmostEqual(b[0] - new[0][0], a[0] - old[0][0], delta=1.5)
        self.assertAlmostEqual(
            measure_burst_time(output) - new[0][0] / 1000,
            measure_burst_time(original) - old[0][0] / 1000,
            delta=0.002,
        )

    def test_everything_but_the_audio_is_copied(self):
        inputs = "-i plain.mp4 -itsoffset 0.4 -i plain.mp4 -ss 1.1 -i plain.mp4"
        inputs += " -i text.srt -i chapters.txt"
        rich = "-map 0 -map 0:a -map 3 -map_chapters 4 -c:v copy -metadata:s:a:1 language=fra"
        rich += " -disposition:a:0 0 -disposition:a:1 default"
        files = {
            "rotated.mp4": "-map 0 -c copy -metadata:s:v rotate=90",
            "trimmed.mp4": "-map 2 -c copy",
            "fragmented.mp4": "-map 0 -c copy -movflags frag_keyframe+empty_moov",
            "late-audio.mp4": "-map 0:v -map 1:a -c copy",
            "late-video.mp4": "-map 0:a -map 1:v -c:v copy -c:a libopus",
            "camera.mov": "-map 0 -c:v prores -c:a pcm_s24le -color_primaries bt2020"
            " -timecode 01:00:00:00 -movflags use_metadata_tags",
            "aac.mkv": "-map 0 -c copy",
            "gap.mkv": "-map 0 -c copy -bsf:a 'setts=ts=TS+gt(N\\,40)*20'",
            "vp8.webm": "-map 0 -map 3 -c:v libvpx -deadline realtime -c:a libvorbis",
        }
        if IS_SOAK:
            files |= {
                f"{c}.mkv": f"-map 0 -c:v copy -c:a {c}" for c in ("ac3", "mp3", "flac", "alac")
            }
            files |= {
                "phone.mov": "-map 0 -c:v libx265 -tag:v hvc1",
                "late.mkv": "-map 0:v -map 1:a -c:v copy -c:a libopus",
                "vp9.mp4": "-map 0 -c:v libvpx-vp9 -deadline realtime",
                "av1.mp4": "-map 0 -c:v libaom-av1 -cpu-used 8",
                "browser.webm": "-map 0 -c:v libvpx -live 1",
            }
        files = {name: f"-map_chapters -1 {options}" for name, options in files.items()}
        files["rich.mp4"] = f"{rich} -c:s mov_text"
        files["rich.mkv"] = (
            f"{rich} -map 3 -c:a:1 libopus -c:s:1 ass -disposition:s:1 forced"
            " -attach text.srt -metadata:s:t mimetype=text/plain"
        )
        create_files(inputs, files)
        for name, output in clean_files(files):
            with self.subTest(name):
                self.assert_only_audio_differs(output, name)

    def test_the_length_and_the_location_are_kept(self):
        tags = "-metadata location=+48.85+002.29/ -metadata creation_time=2020-02-03T04:05:06Z"
        run_ffmpeg(f"-i plain.mp4 -c copy {tags} a.mp4")
        names = ("location", "creation_time")
        self.assertEqual(
            select_fields(read_tags(run_at_unity("a.mp4")), names),
            select_fields(read_tags("a.mp4"), names),
        )
        self.assertEqual(probe_audio("out.mp4")["duration_ts"], probe_audio("a.mp4")["duration_ts"])

    def test_containers_that_cannot_be_written_become_matroska(self):
        files = {
            "a.avi": "-c:v libx264 -bf 0 -c:a pcm_s16le",
            "a.MTS": "-c:v copy -c:a ac3",
            "chrome.webm": "-c:v copy -c:a libopus -live 1 -f matroska",
        }
        create_files("-i plain.mp4", files)
        for name, output in clean_files(files):
            with self.subTest(name):
                self.assert_same_video_in_sync(f"{output}.mkv", name)

    def test_conversion_to_another_container(self):
        run_ffmpeg("-i plain.mp4 -i text.srt -c copy a.mkv")
        self.assert_same_video_in_sync(run_at_unity("plain.mp4", "b.mkv"), "plain.mp4")
        self.assert_same_video_in_sync(run_at_unity("a.mkv", "b.mp4"), "a.mkv")
        self.assertIn(b'Tom & "Jerry"', Path("b.mp4").read_bytes())
        self.assertEqual(len(probe_file(run_at_unity("plain.mp4", "b.wav"))["streams"]), 1)

    def test_every_audio_track_is_cleaned(self):
        run_ffmpeg(f"{VIDEO_SOURCE} {NOISE_SOURCE} -map 0 -map 1 -map 1 -ar 16000 a.mkv")
        self.assertEqual(run_successfully("a.mkv", "-p", "light").count("% speech"), 2)
        for track in (0, 1):
            dry, wet = decode_samples("a.mkv", track), decode_samples("a.clean.mkv", track)
            self.assertGreater(measure_steady_attenuation_db(dry, wet), 12)
        self.assertIn("only the first", run_command("a.mkv", "-o", "b.wav", *UNITY).stderr)

    def test_an_audio_track_without_a_decoder_is_left_out(self):
        run_ffmpeg("-i plain.mp4 -map 0 -map 0:a -c copy a.mov -c copy only.mov")
        for path in map(Path, ("a.mov", "only.mov")):
            start, box, end = path.read_bytes().rpartition(b"stsd")
            path.write_bytes(start + box + end.replace(b"mp4a", b"xxxx").replace(b"esds", b"dapa"))
        result = run_command("a.mov", *UNITY)
        self.assertEqual(result.returncode, 0, result)
        self.assertRegex(result.stderr, "warning: The xxxx track is left out")
        self.assertEqual(len(probe_file("a.clean.mov")["streams"]), 2)
        self.assertIn("no decoder for the xxxx", run_command("only.mov").stderr)

    def test_video_that_would_be_changed_is_refused(self):
        self.assertIn("cannot hold h264", run_command("plain.mp4", "-o", "b.webm").stderr)
        self.assertFalse(Path("b.webm").exists())

    def test_a_change_of_the_video_codec_parameters_is_refused(self):
        codecs = "-t 1 -c:v libx264 -c:a aac"
        create_files(
            "-i plain.mp4", {"1.flv": codecs, "2.flv": f"{codecs} -s 32x32 -output_ts_offset 1.1"}
        )
        header_size = 13
        Path("a.flv").write_bytes(
            Path("1.flv").read_bytes() + Path("2.flv").read_bytes()[header_size:]
        )
        result = run_command("a.flv", "-o", "b.mkv", *UNITY)
        origin = float(probe_file("1.flv")["format"]["start_time"])
        time = list_packets("2.flv", "v")[0][0] / 1000 - origin
        self.assertIn(f"codec parameters change at {time:.2f} s", result.stderr)
        self.assertFalse(Path("b.mkv").exists())

    def test_matroska_keeps_the_rotation(self):
        def pack_matrix(a, b, c, d):
            return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

        # Rotations by 90, 180 and 270 degrees, and two reflections.
        for matrix in [(0, -1, 1, 0), (-1, 0, 0, -1), (0, 1, -1, 0), (-1, 0, 0, 1), (0, 1, 1, 0)]:
            start, box, end = Video.plain_mp4.partition(b"tkhd")
            end = end.replace(pack_matrix(1, 0, 0, 1), pack_matrix(*matrix), 1)
            Path("a.mp4").write_bytes(start + box + end)
            with self.subTest(matrix):
                expected = probe_file("a.mp4")["streams"][0]["side_data_list"]
                output = run_at_unity(run_at_unity("a.mp4", "b.mkv"))
                self.assertEqual(probe_file(output)["streams"][0]["side_data_list"], expected)

    def test_edit_lists(self):
        def set_video_edits(*edits):
            # The moov box is last, so it can grow without moving any sample.
            data = bytearray(Video.plain_mp4)
            entries = b"".join(struct.pack(">III", ms, start, 1 << 16) for ms, start in edits)
            for name in (b"moov", b"trak", b"edts", b"elst"):
                offset = data.index(name, data.rindex(b"moov")) - 4
                size = struct.unpack_from(">I", data, offset)[0]
                struct.pack_into(">I", data, offset, size + len(entries) - 12)
            data[offset + 12 : offset + 28] = struct.pack(">I", len(edits)) + entries
            Path("a.mp4").write_bytes(data)

        def list_shown_packets(path):
            return [packet for packet in list_packets(path, "v") if "D" not in packet[1]]

        set_video_edits((1200, 2002))
        self.assertEqual(list_shown_packets(run_at_unity("a.mp4")), list_shown_packets("a.mp4"))
        set_video_edits((1200, 2002), (1000, 62062))
        self.assertIn("several cuts", run_command("a.mp4", *UNITY).stderr)

    def test_a_range_of_a_video(self):
        run_successfully("plain.mp4", "--range", "1.5-2.5", *UNITY)
        shown = [p for p in list_packets("plain.clean.mp4", "v") if "D" not in p[1]]
        expected = [p for p in list_packets("plain.mp4", "v") if 1500 <= p[0] < 2500]
        self.assertEqual([p[2] for p in shown], [p[2] for p in expected])
        self.assertEqual(probe_audio("plain.clean.mp4")["duration_ts"], 48000)
        self.assertAlmostEqual(measure_burst_time("plain.clean.mp4"), 0.5, delta=0.001)


if __name__ == "__main__":
    unittest.main()

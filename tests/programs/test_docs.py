# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's pipelines, examples and reference, against the real element."""

import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from media import COMMAND, TONE_BURST, VIDEO_SOURCE, list_packets, measure_burst_time, run_ffmpeg
from support import (
    NOISE,
    ROOT,
    VIDEO,
    Gst,
    Pipeline,
    TemporaryDirectoryTestCase,
    decode_with_gstreamer,
    measure_steady_attenuation_db,
    run_shell,
    write_pipeline_output,
)

EXAMPLES = Path(os.environ["EXAMPLES"])
REFERENCE = (ROOT / "docs/reference.md").read_text()
MICROPHONE = f"{NOISE} is-live=true num-buffers=20"


def parse_table_rows(heading):
    section = REFERENCE.split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = (line.split(" | ") for line in section.splitlines() if line.startswith("| `"))
    return {name: row for row in rows for name in re.findall("`(.*?)`", row[0])}


def find_shell_blocks(page):
    return re.findall("```sh\n(.*?)```", page.read_text(), re.S)


class Manual(TemporaryDirectoryTestCase):
    def test_every_pipeline_runs(self):
        Pipeline(VIDEO).run()
        Path("noisy").mkdir()
        shutil.copy("noisy.flac", "noisy/a b.flac")
        write_pipeline_output(
            "noise.wav", f"{NOISE} num-buffers=50 ! audio/x-raw,format=S24LE ! wavenc"
        )
        shutil.copy("noise.wav", "noisy-24.wav")
        run_ffmpeg(f"{VIDEO_SOURCE} {TONE_BURST} video.mp4")
        pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        blocks = [block for page in pages for block in find_shell_blocks(page)]
        # test_every_command_runs covers the lines that run the command.
        blocks = [re.sub(r"(?m)^specenhance .*", "", b) for b in blocks if "gst-launch-1.0" in b]
        self.assertGreater(len(blocks), 8)
        for block in blocks:
            if "@preset=voice" in block and os.environ["WITH_LEARNED"] != "1":
                continue
            # That recipe fails if no speech is detected, which must not depend on the weights.
            block = block.replace("post-speech-events", "@preset=light post-speech-events")
            with self.subTest(block):
                result = run_shell(
                    block.replace("autoaudiosrc", MICROPHONE).replace(
                        "autoaudiosink", "fakesink sync=true"
                    )
                )
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertNotIn("WARNING", result.stdout + result.stderr)

        self.assertEqual(
            len(decode_with_gstreamer("clean.wav")), len(decode_with_gstreamer("noisy.flac"))
        )
        self.assertEqual(
            len(decode_with_gstreamer("clean/a b.wav")), len(decode_with_gstreamer("noisy.flac"))
        )
        self.assertEqual(list_packets("clean.mp4", "v"), list_packets("video.mp4", "v"))
        self.assertEqual(Path("clean-24.wav").read_bytes()[34], 24)
        self.assertIn(b"V_VP8", Path("clean.mkv").read_bytes())
        # The recipe's output went through a lossy codec, so it is compared by level.
        self.assertAlmostEqual(
            measure_steady_attenuation_db(
                decode_with_gstreamer("video.mkv", "specenhance"),
                decode_with_gstreamer("clean.mkv"),
            ),
            0,
            delta=3,
        )
        self.assertEqual(Path("profile.txt").read_text().count(",") + 1, 706)

    def test_the_mp4_recipe_keeps_audio_and_video_in_sync(self):
        run_ffmpeg(f"{VIDEO_SOURCE} {TONE_BURST} video.mp4")
        recipe = next(b for b in find_shell_blocks(ROOT / "docs/recipes.md") if "qtdemux" in b)
        result = run_shell(recipe.replace("! specenhance", "! specenhance reduction=0"))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertAlmostEqual(
            measure_burst_time("clean.mp4"), measure_burst_time("video.mp4"), delta=0.002
        )

    @unittest.skipUnless(COMMAND, "the command is not built")
    def test_every_command_runs(self):
        run_ffmpeg(f"{VIDEO_SOURCE} {TONE_BURST} phone.mp4")
        Path("recordings").mkdir()
        run_ffmpeg("-t 3 -i noisy.flac interview.m4a talk.wav room.wav recordings/a.flac")
        pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        lines = [line for page in pages for b in find_shell_blocks(page) for line in b.splitlines()]
        live = ("--microphone", "--list-devices")
        lines = [x for x in lines if x.startswith("specenhance ") and not any(o in x for o in live)]
        self.assertGreater(len(lines), 5)
        for line in lines:
            with self.subTest(line):
                result = run_shell(line.replace("specenhance", f"'{COMMAND}' --force", 1))
                self.assertEqual(result.returncode, 0, result.stderr)

    def test_the_reference_has_each_property(self):
        element = Gst.ElementFactory.make("specenhance")
        specs = [s for s in element.list_properties() if s.owner_type == element.__gtype__]
        rows = parse_table_rows("Properties")
        self.assertEqual(set(rows), {spec.name for spec in specs})
        inspected = run_shell("gst-inspect-1.0 specenhance").stdout
        for spec in (spec for spec in specs if spec.value_type.name != "GstValueArray"):
            with self.subTest(spec.name):
                _, values, _ = rows[spec.name]
                self.assertTrue(spec.flags & Gst.PARAM_MUTABLE_PLAYING)
                before = element.get_property(spec.name)
                Gst.util_set_object_arg(element, spec.name, re.search("`(.*?)`", values)[1])
                self.assertEqual(element.get_property(spec.name), before)
                entry = inspected.split(f"\n  {spec.name} ")[1].split("\n  \n")[0]
                entry = re.split(r"\n  [a-z]", entry)[0]
                for nick in re.findall(r"\((?:0x)?\w+\): (\S+) +-", entry):
                    self.assertIn(f"`{nick}`", values)

    def test_the_reference_has_each_message_field(self):
        pipeline = Pipeline(
            f"{NOISE} num-buffers=5 ! specenhance post-messages=true"
            " message-details=channels+presence+noise+prior-snr+gain ! fakesink"
        )
        pipeline.run()
        fields = next(m for m in pipeline.messages if m.has_name("specenhance")).get_structure()
        names = {fields.nth_field_name(i) for i in range(fields.n_fields())}
        self.assertEqual(set(parse_table_rows("Messages")), names)


class Examples(TemporaryDirectoryTestCase):
    def test_live(self):
        source = (
            f"{NOISE} is-live=true samplesperbuffer=160 num-buffers=250 ! audio/x-raw,rate=16000"
        )
        result = run_shell(f"{EXAMPLES}/live '{source}' 'fakesink sync=true processing-deadline=0'")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, "(?s)latency 42.0 ms.*reduction 0 dB\nreduction 10 dB")

    def test_messages(self):
        lines = run_shell(
            f"{sys.executable} {ROOT}/docs/examples/messages.py noisy.flac"
        ).stdout.splitlines()
        self.assertEqual(len(lines), 41)
        self.assertAlmostEqual(float(lines[28].split()[5]), -32, delta=3)


if __name__ == "__main__":
    unittest.main()

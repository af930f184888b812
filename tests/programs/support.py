# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs GStreamer pipelines, in this process or through the shell, in a temporary directory."""

import math
import os
import shutil
import subprocess
import tempfile
import unittest
from array import array
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstAudio", "1.0")
from gi.repository import Gst, GstAudio  # noqa: E402, F401

Gst.init(None)
# The statistical estimator, for checks that must not depend on the network's weights.
STATISTICAL = "specenhance snr-estimator=fused"
ROOT = Path(__file__).parents[2]
NOISE = "audiotestsrc wave=white-noise volume=0.2"
TO_FLOAT = "audioconvert ! audio/x-raw,format=F32LE,layout=interleaved"
COLLECTING_SINK = "fakesink name=out signal-handoffs=true"
VIDEO = (
    "videotestsrc num-buffers=30 ! video/x-raw,width=64,height=48,framerate=10/1 ! vp8enc ! queue"
    f" ! matroskamux name=mux ! filesink location=video.mkv {NOISE} num-buffers=130"
    " ! audioconvert ! vorbisenc ! queue ! mux."
)


def measure_level_db(samples):
    return 10 * math.log10(sum(x * x for x in samples) / len(samples) + 1e-30)


def measure_steady_attenuation_db(dry, wet):
    """Measures the last quarter only: audiotestsrc has no seed, so convergence varies by run."""
    return measure_level_db(dry[len(dry) * 3 // 4 :]) - measure_level_db(wet[len(wet) * 3 // 4 :])


class Pipeline:
    """Collects the float samples that reach the element named `out`."""

    def __init__(self, description):
        self.pipeline = Gst.parse_launch(description)
        self.samples = array("f")
        self.messages = []
        if out := self.pipeline.get_by_name("out"):
            self.collect_from(out)

    def collect_from(self, sink):
        def on_handoff(sink, buffer, pad):
            self.samples.frombytes(buffer.extract_dup(0, buffer.get_size()))

        sink.connect("handoff", on_handoff)

    def run(self):
        self.pipeline.set_state(Gst.State.PLAYING)
        try:
            while not self.messages or self.messages[-1].type != Gst.MessageType.EOS:
                message = self.pipeline.get_bus().timed_pop(30 * Gst.SECOND)
                assert message, "the pipeline stalled"
                assert message.type != Gst.MessageType.ERROR, message.parse_error()
                if message.type == Gst.MessageType.LATENCY:
                    self.pipeline.recalculate_latency()
                self.messages.append(message)
        finally:
            self.pipeline.set_state(Gst.State.NULL)
        return self.samples


def make_uri(path):
    return Path(path).resolve().as_uri()


def write_pipeline_output(path, source):
    Pipeline(f"{source} ! filesink location={path}").run()


def decode_with_gstreamer(path, element="identity"):
    source = f"uridecodebin uri={make_uri(path)} caps=audio/x-raw expose-all-streams=false"
    source += " ! audioconvert ! audioresample"
    return Pipeline(f"{source} ! {element} ! {TO_FLOAT} ! {COLLECTING_SINK}").run()


def run_shell(script, timeout=60):
    return subprocess.run(["bash", "-ec", script], capture_output=True, text=True, timeout=timeout)


def list_directory():
    return sorted(path.name for path in Path().iterdir())


def require_programs(test, *programs):
    """Skips `test` if one of `programs` is not installed. With CI set, fails it instead."""
    if missing := [program for program in programs if not shutil.which(program)]:
        report = test.fail if os.environ.get("CI") else test.skipTest
        report(f"these programs are not installed: {missing}")


class TemporaryDirectoryTestCase(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, ROOT)
        os.chdir(directory.name)
        shutil.copy(ROOT / "tests/data/noisy.flac", ".")

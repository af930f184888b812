# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs every training command on a tiny dataset, and loads the export in C.

SPECENHANCE_NETWORK_TEST is the path of a program built from tests/dsp/network.c.
"""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import soundfile
import torch

from tools.training import cli
from tools.training.layout import generate_layout_headers
from tools.training.models import MODELS
from tools.training.paths import MODEL_DIRECTORY, TEST_DATA_DIRECTORY
from tools.training.weights_file import read_weights, write_weights

ECONOMY, SHIPPED_WEIGHTS = MODELS["economy"], MODEL_DIRECTORY / "economy.bin"


def run_command(*arguments):
    cli.main([str(argument) for argument in arguments])


def run_c_test(weights_path, vectors_path):
    command = [os.environ["SPECENHANCE_NETWORK_TEST"], "economy", weights_path, vectors_path]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120
    )


def read_shipped_files():
    paths = [*MODEL_DIRECTORY.glob("*.*"), *TEST_DATA_DIRECTORY.glob("*.bin")]
    return {path: path.read_bytes() for path in paths}


def write_corpus(directory):
    speech, rate = soundfile.read(TEST_DATA_DIRECTORY / "speech.wav")
    time = np.arange(4 * rate) / rate
    noise = 0.1 * np.random.default_rng(0).standard_normal(len(time))
    recordings = {
        # The pause gives the clip the dynamic range that speech needs to be accepted.
        "speech": np.concatenate([speech, 1e-3 * noise[:rate]]),
        "voices": speech[: 4 * rate],
        "noise": noise,
        "music": 0.1 * np.sin(2 * np.pi * 440 * time),
        "rooms": noise * np.exp(-20 * time),
    }
    for category, audio in recordings.items():
        (directory / category / "source").mkdir(parents=True)
        soundfile.write(directory / category / "source" / "clip.wav", audio, rate)


class ShippedFilesTest(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "weights.bin"

    def test_layout_header_is_up_to_date(self):
        for name, text in generate_layout_headers().items():
            self.assertEqual((MODEL_DIRECTORY / name).read_text(), text, "Run ./dev train layout.")

    def test_reading_and_writing_weights_is_the_identity(self):
        for name, config in MODELS.items():
            with self.subTest(name):
                shipped_path = MODEL_DIRECTORY / f"{name}.bin"
                write_weights(read_weights(config, shipped_path), self.path)
                self.assertTrue(self.path.read_bytes() == shipped_path.read_bytes())

    def test_python_and_c_reject_invalid_files(self):
        data = SHIPPED_WEIGHTS.read_bytes()

        def flip_bit(offset):
            return data[:offset] + bytes([data[offset] ^ 2]) + data[offset + 1 :]

        cases = [
            (b"", "magic number"),
            (flip_bit(0), "magic number"),
            (flip_bit(4), "format version"),
            (flip_bit(8), "layout hash"),
            (data[:-1000], "truncated|size differs"),
        ]
        for invalid_data, message in cases:
            with self.subTest(message):
                self.path.write_bytes(invalid_data)
                with self.assertRaisesRegex(ValueError, message):
                    read_weights(ECONOMY, self.path)
                result = run_c_test(self.path, TEST_DATA_DIRECTORY / "economy-vectors.bin")
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stdout, message)


class TrainingTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shipped_files = read_shipped_files()
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.dataset, cls.checkpoint = cls.directory / "dataset", cls.directory / "run.pt"
        write_corpus(cls.directory / "corpus")
        run_command("prepare", cls.directory / "corpus", cls.dataset, "--synthetic-clips", 1)
        cls.run_fit(cls.checkpoint, "--stop-at-step", 2)
        cls.interrupted_step = torch.load(cls.checkpoint)["step"]
        cls.run_fit(cls.checkpoint)

    @classmethod
    def run_fit(cls, checkpoint, *options):
        run_command(
            *("fit", cls.dataset, checkpoint, "--models", "economy"),
            *("--initial-weights", MODEL_DIRECTORY),
            *("--steps", 3, "--batch-size", 2, "--clip-seconds", 1, "--device", "cpu"),
            *("--pool-size", 2, *options),
        )

    def test_every_trainable_parameter_changes(self):
        trained = torch.load(self.checkpoint)["models"]["economy"]["network"]
        for name, initial in read_weights(ECONOMY, SHIPPED_WEIGHTS).dequantize().named_parameters():
            self.assertTrue(trained[name].isfinite().all(), name)
            self.assertFalse(torch.equal(trained[name], initial), name)

    def test_resumed_run_equals_uninterrupted_run(self):
        self.assertEqual(self.interrupted_step, 2)
        self.run_fit(self.directory / "uninterrupted.pt")
        resumed = torch.load(self.checkpoint)
        expected = torch.load(self.directory / "uninterrupted.pt")
        self.assertEqual(resumed["step"], 3)
        networks = [
            checkpoint["models"]["economy"]["network"] for checkpoint in (resumed, expected)
        ]
        torch.testing.assert_close(*networks, rtol=0, atol=0)

    def test_resuming_with_other_settings_fails(self):
        with self.assertRaisesRegex(ValueError, "batch_size is 2, not 3"):
            self.run_fit(self.checkpoint, "--batch-size", 3)

    def test_export_matches_pytorch_in_c(self):
        output_directory = self.directory / "export"
        run_command(
            *("export", self.dataset, self.checkpoint, "--models", "economy"),
            *("--calibration-clips", 20, "--output-directory", output_directory),
        )
        self.assertTrue(read_shipped_files() == self.shipped_files)
        vectors_path = output_directory / "economy-vectors.bin"
        result = run_c_test(output_directory / "economy.bin", vectors_path)
        self.assertEqual(result.returncode, 0, result.stdout)
        # Other weights must fail, or the program could be running its built-in weights.
        weights = read_weights(ECONOMY, output_directory / "economy.bin")
        weights.layers["output_conv"].bias += 1
        altered_path = output_directory / "altered.bin"
        write_weights(weights, altered_path)
        result = run_c_test(altered_path, vectors_path)
        self.assertEqual(result.returncode, 1, result.stdout)

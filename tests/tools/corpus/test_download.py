# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks corpus.tsv, and downloads from a repository and a package that the tests create."""

import contextlib
import csv
import io
import os
import re
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import scipy.io
import soundfile

from tools.corpus import download

HEADER = "name\tkind\torigin\tversion\tfiles\tleft out\tmost\thours\tlicence\tcredit"


class ManifestTest(unittest.TestCase):
    def setUp(self):
        lines = download.MANIFEST_PATH.read_text("utf-8").splitlines()
        self.assertEqual(lines[0], HEADER)
        self.rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))

    def test_every_source_is_pinned_and_has_a_unique_name(self):
        sources = download.read_sources(download.MANIFEST_PATH)
        self.assertEqual(len({source.name for source in sources}), len(self.rows))
        for source in sources:
            with self.subTest(source.name):
                self.assertRegex(source.kind, "^(speech|voices|noise|music|rooms)$")
                self.assertRegex(
                    f"{source.origin} {source.version}",
                    r"^(debian:\S+ \d\S*|\S+/\S+ [0-9a-f]{40})$",
                )
                re.compile(source.exclude_pattern or "")

    def test_every_source_has_a_credit_and_a_compatible_licence(self):
        for row in self.rows:
            with self.subTest(row["name"]):
                self.assertTrue(row["credit"])
                self.assertRegex(
                    row["licence"], "CC0|CC BY|public domain|MIT|BSD|Apache|ODC-By|ODbL"
                )
                self.assertNotRegex(row["licence"], r"\bN[CD]\b|Sampling|unconfirmed")


class DownloadTest(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" it's é")))
        self.corpus = self.directory / "corpus"
        self.remotes = self.directory / "remotes"
        self.repository = self.remotes / "owner" / "sounds"
        self.repository.mkdir(parents=True)
        self.run_git("init")
        self.enterContext(mock.patch.object(download, "GITHUB_URL", self.remotes.as_uri()))
        self.manifest = self.directory / "corpus.tsv"
        self.manifest.write_text(HEADER + "\n")

    def run_git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, *arguments]
        result = subprocess.run(command, cwd=self.repository, check=True, capture_output=True)
        return result.stdout.decode().strip()

    def commit_files(self, files):
        for name, data in files.items():
            (self.repository / name).parent.mkdir(exist_ok=True)
            (self.repository / name).write_bytes(data)
        self.run_git("add", ".")
        self.run_git("commit", "-m", "Add sounds")
        return self.run_git("rev-parse", "HEAD")

    def add_row(self, version, globs, exclude="-", limit="-", name="set", origin="owner/sounds"):
        with self.manifest.open("a") as file:
            print(name, "noise", origin, version, globs, exclude, limit, 0, sep="\t", file=file)

    def run_download(self, *arguments):
        with contextlib.redirect_stdout(io.StringIO()):
            download.main(list(map(str, (self.corpus, "--manifest", self.manifest, *arguments))))

    def read_output(self, name="set"):
        root = self.corpus / "noise" / name
        return {str(f.relative_to(root)): f.read_bytes() for f in root.rglob("*") if f.is_file()}

    def test_fetches_the_pinned_commit_and_keeps_names_and_bytes(self):
        files = {"a/café 'x'.wav": b"\0\r\n\xff", " -b.ogg": b"old"}
        (self.repository / "link.wav").symlink_to(" -b.ogg")
        self.add_row(
            self.commit_files(files | {"a/voice.wav": b"", "c.txt": b""}), "*.wav;*.ogg", "voi"
        )
        self.commit_files({" -b.ogg": b"new", "later.wav": b""})
        self.run_download()
        self.assertEqual(self.read_output(), files)
        self.assertEqual([path.name for path in self.corpus.iterdir()], ["noise"])

    def test_reads_clones_under_either_name(self):
        version = self.commit_files({"a.wav": b"a"})
        self.add_row(version, "*", name="nested")
        self.add_row(version, "*", name="flat")
        self.run_download("--clones", self.remotes, "nested")
        self.assertEqual(self.read_output("flat"), {})
        self.repository.rename(self.remotes / "owner+sounds")
        self.run_download("--clones", self.remotes)
        self.assertEqual(
            [self.read_output("nested"), self.read_output("flat")], [{"a.wav": b"a"}] * 2
        )

    def test_the_file_limit_samples_evenly_after_exclusion(self):
        version = self.commit_files({f"{i}.wav": b"" for i in range(10)})
        self.add_row(version, "*", "0", 3)
        self.add_row(version, "*", "-", 11, name="all")
        self.run_download()
        self.assertEqual(sorted(self.read_output()), ["1.wav", "4.wav", "7.wav"])
        self.assertEqual(len(self.read_output("all")), 10)

    def test_a_missing_blob_fails_its_source_and_a_second_run_resumes(self):
        version = self.commit_files({"a.wav": b"a", "b.wav": b"b"})
        self.add_row(version, "a.wav", name="first")
        self.add_row(version, "*")
        blob = self.run_git("rev-parse", "HEAD:b.wav")
        (self.repository / ".git/objects" / blob[:2] / blob[2:]).unlink()
        with self.assertRaisesRegex(SystemExit, "set: cannot read b.wav"):
            self.run_download("--clones", self.remotes)
        self.assertEqual(self.read_output(), {})
        (self.corpus / "noise/first/a.wav").write_bytes(b"unchanged")
        self.run_git("hash-object", "-w", "b.wav")
        self.run_download("--clones", self.remotes)
        self.assertEqual(self.read_output(), {"a.wav": b"a", "b.wav": b"b"})
        self.assertEqual(self.read_output("first"), {"a.wav": b"unchanged"})

    def test_errors_name_the_invalid_glob_path_or_source(self):
        self.add_row(self.commit_files({"a.wav": b""}), "*.flac")
        with self.assertRaisesRegex(SystemExit, r"set: no file matches \*.flac"):
            self.run_download()
        with self.assertRaisesRegex(SystemExit, "missing/owner/sounds"):
            self.run_download("--clones", self.directory / "missing")
        with contextlib.redirect_stderr(io.StringIO()) as message, self.assertRaises(SystemExit):
            self.run_download("sett")
        self.assertIn("not in corpus.tsv: sett", message.getvalue())

    def test_converts_formats_that_libsndfile_cannot_read(self):
        room = io.BytesIO()
        scipy.io.savemat(room, {"h_air": [[0.5, -2, 1]], "air_info": {"fs": 48000}})
        tone = ["ffmpeg", "-loglevel", "error", "-f", "lavfi", "-i", "sine=1000:r=16000:d=1"]
        subprocess.run([*tone, self.repository / "tone.m4a"], check=True)
        self.add_row(self.commit_files({"room.mat": room.getvalue()}), "*")
        self.run_download()
        self.assertEqual(sorted(self.read_output()), ["room.mat.wav", "tone.m4a.wav"])
        response, rate = soundfile.read(self.corpus / "noise/set/room.mat.wav")
        self.assertEqual((list(response), rate), ([0.25, -1, 0.5], 48000))
        audio, rate = soundfile.read(self.corpus / "noise/set/tone.m4a.wav")
        self.assertEqual(np.argmax(abs(np.fft.rfft(audio, rate))), 1000)

    def test_unpacks_a_package_and_a_zip_in_it(self):
        root = self.directory / "package"
        (root / "DEBIAN").mkdir(parents=True)
        (root / "DEBIAN").chmod(0o755)
        (root / "DEBIAN/control").write_text(
            "Package: game\nVersion: 1\nArchitecture: all\nMaintainer: test\nDescription: test\n"
        )
        (root / "a.ogg").write_bytes(b"a")
        with zipfile.ZipFile(root / "data.zip", "w") as archive:
            for name in ("audio/b.ogg", "audio/voice.ogg", "art/c.ogg"):
                archive.writestr(name, name)
        apt_get = self.directory / "apt-get"
        apt_get.write_text('#!/bin/sh\n[ "$*" = "download game=1" ] && dpkg-deb -b "$ROOT" .\n')
        apt_get.chmod(0o755)
        self.add_row("1", "a.ogg;data.zip:audio/*", "zip:audio/voice", origin="debian:game")
        with mock.patch.dict(os.environ, PATH=f"{self.directory}:{os.defpath}", ROOT=str(root)):
            self.run_download()
        self.assertEqual(
            self.read_output(), {"a.ogg": b"a", "data.zip/audio/b.ogg": b"audio/b.ogg"}
        )

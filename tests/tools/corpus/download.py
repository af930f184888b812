# SPDX-License-Identifier: LGPL-2.1-or-later
"""Download the recordings that corpus.tsv lists into CORPUS/KIND/NAME/.

A source whose directory exists is skipped, so an interrupted run can be resumed. Delete the
directory to download that source again. Requires git, ffmpeg, and Debian 12's apt-get and dpkg-deb.

corpus.tsv excludes the speakers that the weights are validated on, and recordings whose licences
are incompatible with that of the weights (dsp/learned/LICENSE.md).
"""

import argparse
import csv
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import scipy.io
import soundfile

from tools import PROJECT_ROOT

MANIFEST_PATH = PROJECT_ROOT / "dsp" / "learned" / "corpus.tsv"
GITHUB_URL = "https://github.com"
DEBIAN_PREFIX = "debian:"
# Maps each path in a repository, package or archive to a function that returns its contents.
FileReaders = dict[str, Callable[[], bytes]]


@dataclass(frozen=True)
class Source:
    """A row of corpus.tsv.

    `origin` is OWNER/NAME on GitHub or debian:PACKAGE, and `version` is its commit or version.
    A path is included if it matches one of the fnmatch patterns in `globs` and the regular
    expression `exclude_pattern` is not found in it. `*` also matches `/`, and the path of a zip
    member is `archive.zip:member`. At most `max_file_count` files are taken, evenly spaced in
    sorted order.
    """

    name: str
    kind: str
    origin: str
    version: str
    globs: list[str]
    exclude_pattern: str | None
    max_file_count: int | None

    def get_directory(self, corpus_directory: Path) -> Path:
        return corpus_directory / self.kind / self.name

    def select_files(self, files: FileReaders) -> FileReaders:
        archives = {glob.split(".zip:")[0] + ".zip" for glob in self.globs if ".zip:" in glob}
        files = files | {
            f"{archive}:{member}": read_member
            for archive in archives
            for member, read_member in list_zip_members(files[archive]()).items()
        }
        paths = sorted(
            path
            for path in files
            if any(fnmatchcase(path, glob) for glob in self.globs)
            and not (self.exclude_pattern and re.search(self.exclude_pattern, path))
        )
        file_count = min(len(paths), self.max_file_count or len(paths))
        selected = (paths[i * len(paths) // file_count] for i in range(file_count))
        return {path: files[path] for path in selected}


def read_sources(manifest_path: Path) -> list[Source]:
    with manifest_path.open(encoding="utf-8", newline="") as file:
        return [
            Source(
                name=row["name"],
                kind=row["kind"],
                origin=row["origin"],
                version=row["version"],
                globs=row["files"].split(";"),
                exclude_pattern=None if row["left out"] == "-" else row["left out"],
                max_file_count=None if row["most"] == "-" else int(row["most"]),
            )
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]


def run_command(*command: str | Path, cwd: Path | None = None) -> bytes:
    return subprocess.check_output(command, cwd=cwd)


def list_zip_members(contents: bytes) -> FileReaders:
    archive = zipfile.ZipFile(io.BytesIO(contents))
    return {name: partial(archive.read, name) for name in archive.namelist()}


def list_commit_files(repository: Path, commit: str) -> FileReaders:
    files: FileReaders = {}
    for entry in run_command("git", "ls-tree", "-rz", commit, cwd=repository).split(b"\0")[:-1]:
        metadata, path = os.fsdecode(entry).split("\t", 1)
        mode, _, blob_id = metadata.split()
        if mode.startswith("100"):  # A regular file, not a symbolic link or a submodule.
            files[path] = partial(run_command, "git", "cat-file", "blob", blob_id, cwd=repository)
    return files


def download_package(package: str, version: str, directory: Path) -> FileReaders:
    run_command("apt-get", "download", f"{package}={version}", cwd=directory)
    root = directory / "root"
    run_command("dpkg-deb", "--extract", next(directory.glob("*.deb")), root)
    return {
        str(path.relative_to(root)): path.read_bytes
        for path in root.rglob("*")
        if path.is_file() and not path.is_symlink()
    }


def download_commit(origin: str, commit: str, directory: Path) -> FileReaders:
    url = f"{GITHUB_URL}/{origin}"
    run_command("git", "init", "--quiet", "--bare", cwd=directory)
    run_command("git", "fetch", "--quiet", "--depth=1", url, commit, cwd=directory)
    return list_commit_files(directory, commit)


@contextmanager
def open_origin(
    origin: str, version: str, corpus_directory: Path, clone_directory: Path | None
) -> Iterator[FileReaders]:
    # Download into corpus_directory, because an unpacked package can exceed the size of /tmp.
    with tempfile.TemporaryDirectory(prefix=".download-", dir=corpus_directory) as name:
        download_directory = Path(name).resolve()
        if origin.startswith(DEBIAN_PREFIX):
            yield download_package(origin.removeprefix(DEBIAN_PREFIX), version, download_directory)
        elif clone_directory:
            clone = clone_directory / origin.replace("/", "+")
            yield list_commit_files(clone if clone.exists() else clone_directory / origin, version)
        else:
            yield download_commit(origin, version, download_directory)


def write_recording(contents: bytes, path: Path) -> None:
    """Writes `contents` to `path`, or to `path`.wav if libsndfile cannot read their format."""
    path.parent.mkdir(parents=True, exist_ok=True)
    wav_path = path.with_name(path.name + ".wav")
    if path.suffix == ".mat":  # The variables are those of the Aachen Impulse Response database.
        variables = scipy.io.loadmat(io.BytesIO(contents), simplify_cells=True)
        response = variables["h_air"] / abs(variables["h_air"]).max()
        soundfile.write(wav_path, response, int(variables["air_info"]["fs"]), "FLOAT")
        return
    path.write_bytes(contents)
    if path.suffix in {".m4a", ".webm"}:
        run_command("ffmpeg", "-nostdin", "-v", "error", "-i", path.resolve(), wav_path.resolve())
        path.unlink()


def extract_source(source: Source, files: FileReaders, corpus_directory: Path) -> None:
    """Writes the selected files to a staging directory, and renames it when it is complete."""
    selected = source.select_files(files)
    if not selected:
        sys.exit(f"{source.name}: no file matches {';'.join(source.globs)}")
    staging_directory = corpus_directory / f".staging-{source.name}"
    shutil.rmtree(staging_directory, ignore_errors=True)
    for path, read_file in selected.items():
        try:
            write_recording(read_file(), staging_directory / path.replace(".zip:", ".zip/"))
        except subprocess.CalledProcessError:
            sys.exit(f"{source.name}: cannot read {path} from {source.origin}")
    output_directory = source.get_directory(corpus_directory)
    output_directory.parent.mkdir(exist_ok=True)
    staging_directory.rename(output_directory)
    print(f"{source.kind}/{source.name}: {len(selected)} files", flush=True)


def download_sources(
    sources: list[Source], corpus_directory: Path, clone_directory: Path | None
) -> None:
    """Downloads each origin once, even if several sources share it."""
    corpus_directory.mkdir(parents=True, exist_ok=True)
    missing = [source for source in sources if not source.get_directory(corpus_directory).exists()]
    key = attrgetter("origin", "version")
    for (origin, version), group in groupby(sorted(missing, key=key), key):
        with open_origin(origin, version, corpus_directory, clone_directory) as files:
            for source in group:
                extract_source(source, files, corpus_directory)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("./dev corpus", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="the output directory")
    add("names", nargs="*", metavar="NAME", help="download only these sources")
    add("--manifest", type=Path, default=MANIFEST_PATH, help="a table to use instead of corpus.tsv")
    add(
        "--clones",
        type=Path,
        metavar="DIRECTORY",
        help="read GitHub repositories from clones in it, named OWNER+NAME or OWNER/NAME",
    )
    arguments = parser.parse_intermixed_args(argv)
    sources = {source.name: source for source in read_sources(arguments.manifest)}
    if unknown_names := set(arguments.names) - set(sources):
        parser.error(f"not in {arguments.manifest.name}: {', '.join(sorted(unknown_names))}")
    requested = [sources[name] for name in dict.fromkeys(arguments.names or sources)]
    try:
        download_sources(requested, arguments.corpus, arguments.clones)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))

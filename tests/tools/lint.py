# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks the SPDX lines and the DSP's include rules, and runs clang-tidy once on each C file."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# The directories of dsp/, from the lowest layer up. A file may include headers from its own
# directory and from lower layers. Directories in one layer may not include each other.
LAYERS = [
    {"simd", "types.h"},
    {"base", "enhancer.h"},
    {"nn", "eigen", "tones", "music"},
    {"learned"},
    {"noise", "snr", "gain"},
    {"chain"},
    {"stream"},
    {"settings.h"},
    {"settings.c", "speech_segments.h", "specenhance.h"},
    {"speech_segments.c", "library"},
    {"ladspa"},
]


def find_sources(*patterns: str) -> list[Path]:
    directories = (ROOT / name for name in ("dsp", "gst", "tests", "docs"))
    return sorted(path for d in directories for pattern in patterns for path in d.rglob(pattern))


def find_missing_spdx_lines() -> list[str]:
    return [
        f"{path}: there is no SPDX-License-Identifier line"
        for path in find_sources("*.[ch]", "*.py")
        if "SPDX-License-Identifier" not in path.read_text()
    ]


def find_upward_includes() -> list[str]:
    layer_indices = {name: index for index, layer in enumerate(LAYERS) for name in layer}
    errors = []
    for path in sorted((ROOT / "dsp").rglob("*.[ch]")):
        directory = path.relative_to(ROOT / "dsp").parts[0]
        for included in re.findall(r'#include "([^/"]+)', path.read_text()):
            if included != directory and layer_indices[included] >= layer_indices[directory]:
                errors.append(f"{path}: {directory} may not include {included}")
    return errors


def write_compilation_database(build_directory: Path) -> Path:
    """Keeps one command per file, the AVX2 one if there are several, and returns the directory."""
    entries = json.loads((build_directory / "compile_commands.json").read_text())
    entries.sort(key=lambda entry: "-DSE_CPU=avx2" in entry["command"])
    for entry in entries:
        entry["command"] = entry["command"].replace(" -I/usr/", " -isystem /usr/")
    directory = build_directory / "lint"
    directory.mkdir(exist_ok=True)
    unique_entries = list({entry["file"]: entry for entry in entries}.values())
    (directory / "compile_commands.json").write_text(json.dumps(unique_entries))
    return directory


def run_clang_tidy(build_directory: Path) -> list[str]:
    """A file that this build leaves out gets the command of its nearest neighbour."""
    glib_flags = subprocess.check_output(["pkg-config", "--cflags", "gstreamer-1.0"], text=True)
    command = ["clang-tidy-22", "--quiet", "-p", str(write_compilation_database(build_directory))]
    command += [f"--extra-arg={flag}" for flag in glib_flags.replace("-I", "-isystem").split()]

    def check_file(path: Path) -> str:
        result = subprocess.run([*command, path], capture_output=True, text=True)
        return result.stdout + result.stderr if result.returncode else ""

    with ThreadPoolExecutor(os.cpu_count()) as executor:
        return [output for output in executor.map(check_file, find_sources("*.c")) if output]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_directory", type=Path)
    build_directory = parser.parse_args().build_directory
    errors = find_missing_spdx_lines() + find_upward_includes() + run_clang_tidy(build_directory)
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main()

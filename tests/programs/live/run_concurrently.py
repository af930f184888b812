# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs each unittest module in the arguments in its own process, all at once.

These tests mostly wait for audio, so meson's limit of one test per core would leave cores idle.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor


def run_module(name):
    result = subprocess.run(
        [sys.executable, "-m", "unittest", name], capture_output=True, text=True
    )
    print(f"{name}:\n{result.stdout}{result.stderr}")
    return result.returncode


if __name__ == "__main__":
    names = sys.argv[1:]
    with ThreadPoolExecutor(len(names)) as executor:
        sys.exit(any(list(executor.map(run_module, names))))

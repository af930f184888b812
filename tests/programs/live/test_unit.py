# SPDX-License-Identifier: LGPL-2.1-or-later
"""The systemd user unit, as it is installed."""

import configparser
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from media import COMMAND
from support import require_programs

UNIT_PATH = Path(os.environ["UNIT"])


class Unit(unittest.TestCase):
    def test_systemd_accepts_it_and_it_runs_the_installed_command(self):
        require_programs(self, "systemd-analyze")
        unit = configparser.ConfigParser(interpolation=None)
        unit.read(UNIT_PATH)
        installed_command = os.environ["INSTALLED_COMMAND"].replace("%", "%%")
        arguments = shlex.split(unit["Service"]["ExecStart"])
        self.assertEqual(arguments, [installed_command, "--microphone"])

        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / UNIT_PATH.name
            path.write_text(UNIT_PATH.read_text().replace(installed_command, COMMAND))
            result = subprocess.run(
                ["systemd-analyze", "--user", "--man=no", "verify", path],
                env=os.environ | {"XDG_RUNTIME_DIR": directory},
                capture_output=True,
                text=True,
                timeout=60,
            )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn(UNIT_PATH.name, result.stderr)


if __name__ == "__main__":
    unittest.main()

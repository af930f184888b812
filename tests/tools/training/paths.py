# SPDX-License-Identifier: LGPL-2.1-or-later
"""The directories of the source tree that the exporter reads and writes."""

from pathlib import Path

ROOT_DIRECTORY = Path(__file__).parents[3]
MODEL_DIRECTORY = ROOT_DIRECTORY / "dsp" / "learned" / "models"
TEST_DATA_DIRECTORY = ROOT_DIRECTORY / "tests" / "data"

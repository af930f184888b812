# SPDX-License-Identifier: LGPL-2.1-or-later
"""Training, fitting, evaluation and benchmarks. Import as `tools`, with PYTHONPATH=tests."""

from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[2]

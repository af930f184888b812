#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Builds the wheel from the source in $1 with the build tools of the `python` on the PATH, and tests
# it in a new virtual environment that has only NumPy, outside the checkout.
set -euo pipefail
source_directory=$(cd "$1" && pwd)
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
cd "$directory"
unset PYTHONPATH LD_LIBRARY_PATH
python -m build --wheel --no-isolation --skip-dependency-check -Csetup-args=-Dcpu-paths= \
  -Csetup-args=-Doptimization=1 --outdir . "$source_directory" >build.log || { cat build.log; exit 1; }
python -m venv --without-pip environment
ln -s "$(python -c 'import numpy; print(numpy.__path__[0])')" environment/lib/python3*/site-packages/
python -m pip --python environment/bin/python install -q --no-index --no-deps ./*.whl
environment/bin/python -I - <<'PYTHON'
import importlib.metadata
import sys

import numpy as np
import specenhance

assert specenhance.__file__.startswith(sys.prefix), specenhance.__file__
assert specenhance.__version__ == importlib.metadata.version("specenhance")
names = {path.name for path in importlib.metadata.files("specenhance")}
assert {"libspecenhance.so", "py.typed", "LICENSE-GPL-2.0", "corpus.tsv"} <= names, names
noise = np.random.default_rng(0).normal(0, 0.03, 32000)
assert 0 < specenhance.enhance(noise, 16000)[16000:].std() < noise.std() / 5
PYTHON
ls ./*.whl

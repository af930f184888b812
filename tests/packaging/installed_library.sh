#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Checks the library, the LADSPA plugin and the Python module that are installed in the prefix $1,
# whose library directory is lib.
set -euo pipefail
example=$(cd "$(dirname "$0")/../../docs/examples" && pwd)/filter.c
prefix=$1
library=$prefix/lib/libspecenhance.so plugin=$prefix/lib/ladspa/specenhance_ladspa.so
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
cd "$directory"

[[ $(readelf -d "$library") == *'soname: [libspecenhance.so.0]'* ]]
[[ $(ldd "$library" "$plugin") != *libglib* ]]
[[ -z $(nm -Dj --defined-only "$library" | sed '/^specenhance_/d') ]]
[[ $(nm -Dj --defined-only "$plugin") == ladspa_descriptor ]]

PYTHONPATH=$(dirname "$(find "$prefix" -name py.typed -printf %h)") /usr/bin/python3 - <<'PYTHON'
import numpy as np
import specenhance

noise = np.random.default_rng(0).normal(0, 0.03, 50001).astype(np.float32)
noise.tofile("input.raw")
specenhance.enhance(noise, 48000, preset="call").tofile("expected.raw")
PYTHON
read -ra flags < <(PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --cflags --libs libspecenhance)
for compiler in 'cc -std=c99' 'c++ -x c++ -std=c++98' 'c++ -x c++ -std=c++26'; do
  $compiler -Wall -Wextra -Wpedantic -Werror "$example" "${flags[@]}" -o filter
  LD_LIBRARY_PATH=$prefix/lib ./filter preset=call <input.raw | cmp - expected.raw
done
ffmpeg -v error -f f32le -ar 48000 -i input.raw -f f32le -af \
  "ladspa=$plugin:specenhance_mono:latency=1:controls=c2=1" output.raw </dev/null
cmp -n 190000 output.raw expected.raw

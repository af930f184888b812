#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Builds the plugin and the command against conda-forge's newest FFmpeg and GStreamer, and runs the
# container tests on them. The system's ffmpeg and GStreamer still create and check the files, so
# the command's libraries are compared with another version.
# Usage: newest_libraries.sh WORK_DIRECTORY
set -euo pipefail

tests=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?Usage: $0 WORK_DIRECTORY}"
work=$(cd "$1" && pwd)
prefix=$work/environment

# glib, expat and zlib supply .pc files that those of GStreamer and cairo require.
[[ -f $prefix/lib/pkgconfig/gstreamer-audio-1.0.pc ]] ||
  micromamba create -q -y -p "$prefix" -c conda-forge \
    'ffmpeg>=8' 'gstreamer>=1.26' gst-plugins-base glib expat zlib

[[ -f $work/build/build.ninja ]] ||
  meson setup "$work/build" "$tests/../.." --werror --pkg-config-path "$prefix/lib/pkgconfig" \
    -Dcpu-paths= -Dtests=disabled -Dcommand=enabled \
    -Dc_link_args="-Wl,-rpath,$prefix/lib"
ninja -C "$work/build" gst/tools/specenhance

export COMMAND=$work/build/gst/tools/specenhance PYTHONDONTWRITEBYTECODE=1
export GST_REGISTRY=$work/registry.bin
unset GST_PLUGIN_PATH
libraries=$(ldd "$COMMAND")
for library in libavformat libgstreamer-1.0; do
  grep -F "$prefix/lib/$library" <<<"$libraries"
done
cd "$tests"
/usr/bin/python3 -m unittest test_audio test_metadata test_video test_timeline

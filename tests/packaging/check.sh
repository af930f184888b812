#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Builds the last commit in each way that users and packagers do, outside the checkout. Each build
# runs only the tests that its differences can affect. $1 is a work directory.
set -euo pipefail
script_directory=$(cd "$(dirname "$0")" && pwd)
work_directory=$1
rm -rf "$work_directory"
git clone -q "$script_directory/../.." "$work_directory/clone"
cd "$work_directory"
unset GST_PLUGIN_PATH
export GST_REGISTRY=$work_directory/registry.bin
# The two subproject builds then share their object files.
export CCACHE_DIR=$work_directory/ccache CCACHE_BASEDIR=$work_directory

echo "== A release tarball, built with clang, tested and installed"
meson setup dist clone -Dtests=disabled >/dev/null
meson dist -C dist --no-tests
tar -xf dist/meson-dist/*.tar.xz
CC=clang-22 meson setup clang specenhance-* --werror -Dcpu-paths=avx2 \
  --prefix "$work_directory/prefix" --libdir lib >/dev/null
meson test -C clang --print-errorlogs textbook-baseline network-baseline samples command \
  library-{stream,python}
meson install -C clang --quiet --no-rebuild
rm -rf clang specenhance-*
GST_PLUGIN_PATH=$work_directory/prefix/lib/gstreamer-1.0 gst-launch-1.0 -q \
  audiotestsrc num-buffers=20 ! specenhance @preset=voice ! fakesink
# The command needs no plugin path, even after its prefix has moved.
mv prefix moved
moved/bin/specenhance clone/tests/data/noisy.flac -o installed.wav
test -s moved/share/man/man1/specenhance.1
for name in LICENSE LICENSE-GPL-2.0 LICENSE-weights.md corpus.tsv; do
  test -s "moved/share/doc/specenhance/$name"
done
mv moved prefix
"$script_directory/installed_library.sh" "$work_directory/prefix"

echo "== The LGPL build, with link-time optimisation as Fedora and Ubuntu use it"
meson setup lgpl clone --werror -Dfft=gstreamer -Db_lto=true -Dcpu-paths=sse4 >/dev/null
meson test -C lgpl --print-errorlogs textbook-sse4 network-sse4 samples
GST_PLUGIN_PATH=$work_directory/lgpl/gst gst-inspect-1.0 specenhance | grep 'License *LGPL'
[[ $(readelf -d lgpl/gst/libgstspecenhance.so) != *fftw* ]]

echo "== Without the optional features"
meson setup bare clone --werror -Dcpu-paths= -Doptimization=1 \
  -D{learned,private-fftw,command}=disabled >/dev/null
meson test -C bare --print-errorlogs controls fftw_omp fftw_threads

mkdir -p host/subprojects
cp "$script_directory"/host/{meson.build,host.c} host
printf '[wrap-git]\nurl = file://%s\nrevision = HEAD\n' "$work_directory/clone" \
  >host/subprojects/specenhance.wrap
for linkage in shared static; do
  echo "== As a $linkage subproject"
  meson setup "host/$linkage" host -Ddefault_library="$linkage" -Doptimization=0 \
    -Dspecenhance:cpu-paths= >/dev/null
  meson test -C "host/$linkage" --print-errorlogs
done

echo "== The library as a subproject, without the element"
cp -r "$script_directory/library_host" .
cp clone/docs/examples/filter.c library_host
mkdir library_host/subprojects
cp host/subprojects/specenhance.wrap library_host/subprojects
meson setup library_host/build library_host -Doptimization=0 -Dspecenhance:cpu-paths= >/dev/null
meson test -C library_host/build --print-errorlogs

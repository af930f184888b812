#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Cross-builds the DSP on Debian. $1 is a work directory; foreign libraries are unpacked there, so the
# system gains no architecture.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work_directory=$1

# configure_target NAME TRIPLET SYSTEM CPU_FAMILY EMULATOR [MESON OPTIONS]
configure_target() {
  local directory=$work_directory/$1 sysroot=$work_directory/$1/sysroot
  local libraries=$sysroot/usr/lib/${2/i686/i386}
  cat >"$directory/cross.ini" <<INI
[binaries]
c = ['clang-22', '--target=$2']
ar = '$2-ar'
strip = '$2-strip'
pkgconfig = 'pkg-config'
${5:+exe_wrapper = ['$5', '-L', '/usr/$2', '-E', 'LD_LIBRARY_PATH=$libraries']}
[properties]
sys_root = '$sysroot'
pkg_config_libdir = '$libraries/pkgconfig'
[built-in options]
c_args = ['-isystem', '$sysroot/usr/include']
c_link_args = ['-L$libraries']
[host_machine]
system = '$3'
cpu_family = '$4'
cpu = '$4'
endian = 'little'
INI
  [[ -f $directory/build/build.ninja ]] ||
    meson setup "$directory/build" "$root" --cross-file "$directory/cross.ini" --werror -Delement=false \
      "${@:6}" >/dev/null
}

# configure_linux DEBIAN_ARCHITECTURE TRIPLET CPU_FAMILY EMULATOR
configure_linux() {
  local directory=$work_directory/$1
  if [[ ! -d $directory/sysroot ]]; then
    mkdir -p "$directory/lists/partial"
    local apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures::=$1"
      -o "Dir::State::Lists=$directory/lists" -o "Dir::Cache=$directory" -o APT::Sandbox::User=root)
    "${apt[@]}" update
    (cd "$directory" && "${apt[@]}" download libfftw3-{dev,single3})
    for package in "$directory"/*.deb; do dpkg -x "$package" "$directory/sysroot"; done
  fi
  configure_target "$1" "$2" linux "$3" "$4"
}

# Debian has no FFTW for Windows, so this uses only its header, and checks that the link lacks no
# other symbol.
build_mingw() {
  local triplet=x86_64-w64-mingw32 usr=$work_directory/mingw/sysroot/usr
  install -Dt "$usr/include" /usr/include/fftw3.h
  mkdir -p "$usr/lib/$triplet/pkgconfig"
  printf 'Name: fftw3f\nDescription: header\nVersion: 3.3.10\n' >"$usr/lib/$triplet/pkgconfig/fftw3f.pc"
  configure_target mingw $triplet windows x86_64 '' -Dtests=disabled -Dcpu-paths=avx512
  ninja -C "$work_directory/mingw/build" --quiet
  local library=$work_directory/mingw/build/dsp/libdsp.a fftw_stubs
  mapfile -t fftw_stubs < <($triplet-nm -u "$library" | sed -n 's/.* \(fftwf_.*\)/-Wl,--defsym=\1=abort/p')
  $triplet-gcc -shared -o "$work_directory/mingw/dsp.dll" -Wl,--whole-archive "$library" -Wl,--no-whole-archive \
    "${fftw_stubs[@]}"
}

build_mingw
configure_linux armhf arm-linux-gnueabihf arm qemu-arm
ninja -C "$work_directory/armhf/build" --quiet dsp/libdsp.a
configure_linux i386 i686-linux-gnu x86 qemu-i386
configure_linux arm64 aarch64-linux-gnu aarch64 qemu-aarch64
# The i8mm path runs dotprod's kernel on single rows, so dotprod is left out to save build time.
meson configure "$work_directory/arm64/build" -Dcpu-paths=i8mm >/dev/null
# Emulation is about fifty times slower, so only the tests of instruction-set-specific code run.
meson test -C "$work_directory/i386/build" --print-errorlogs --timeout-multiplier 3 \
  {vmath,network,textbook}-baseline
meson test -C "$work_directory/arm64/build" --print-errorlogs --timeout-multiplier 3 \
  {vmath,gains,network,textbook}-baseline {network,textbook}-i8mm

echo "== Vector multiply-adds in each file with a hot loop"
for name in stream_stft snr_fused snr_harmonics noise_bounded_averaging noise_imcra gain_lsa gain_supergaussian learned_models_economy; do
  printf '%s: ' "$name"
  aarch64-linux-gnu-objdump -d "$work_directory/arm64/build/dsp/libengine-baseline.a.p/$name.c.o" |
    grep -cE '(fml[as]|smlal).*\.(4s|8h)'
done

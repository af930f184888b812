# SPDX-License-Identifier: LGPL-2.1-or-later
bench_deps = [dsp_dep, gst_deps]
foreach name : ['gstreamer-app-1.0', 'gstreamer-check-1.0', 'sndfile', 'speexdsp']
  bench_deps += dependency(name, required: false, disabler: true)
endforeach

# drive.c times the FFT of one CPU path: AVX2, if the build machine supports it.
has_avx2 = 'avx2' in cpu_flags and cc.get_define('__AVX2__', args: '-march=native') != ''
bench_cpu = has_avx2 ? 'avx2' : 'baseline'
executable('drive', 'drive.c', c_args: engine_args_for[bench_cpu], dependencies: bench_deps)

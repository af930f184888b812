# SPDX-License-Identifier: LGPL-2.1-or-later
dsp_sources += files('arena.c', 'params.c', 'traits.c')
engine_sources += files('fft_even.c')

with_private_fftw = false
if get_option('fft') == 'gstreamer'
  engine_sources += files('fft_gstreamer.c')
  dsp_deps += dependency('gstreamer-fft-1.0', version: gst_version)
  subdir_done()
endif

dsp_sources += files('fftw_plans.c')
engine_sources += files('fft_fftw.c')
fftw_dep = dependency('fftw3f', version: '>= 3.3.6')

# FFTW's planner, thread count and wisdom are global. A hidden copy shares none with the host.
private_fftw = get_option('private-fftw').require(get_option('default_library') == 'shared',
  error_message: 'only a shared plugin can hide a library')
if private_fftw.allowed()
  fftw_archives = []
  foreach name : ['fftw3f_threads', 'fftw3f']
    fftw_archives += cc.find_library(name, static: true, required: private_fftw)
  endforeach
  hidden_fftw_dep = declare_dependency(
    dependencies: [fftw_dep.partial_dependency(compile_args: true, includes: true), fftw_archives,
      dependency('threads'), m_dep],
    link_args: '-Wl,--exclude-libs,libfftw3f.a:libfftw3f_threads.a')
  with_private_fftw = private_fftw.require(
    cc.links('''#include <fftw3.h>
      void *plan () {
        fftwf_make_planner_thread_safe ();
        return fftwf_plan_dft_1d (8, 0, 0, FFTW_FORWARD, FFTW_ESTIMATE);
      }''',
      args: ['-shared', '-fPIC', '-Wl,--no-undefined'], dependencies: hidden_fftw_dep,
      name: 'static FFTW inside a shared library'),
    error_message: 'the static FFTW is not position-independent').allowed()
endif

if with_private_fftw
  dsp_deps += hidden_fftw_dep
else
  # The library with the planner's lock has no pkg-config file. On Windows it may be built in.
  dsp_deps += [fftw_dep,
    cc.find_library('fftw3f_threads', required: host_machine.system() != 'windows')]
  if host_machine.system() == 'linux'
    dsp_args += '-DSE_FFTW_THREADS_SONAME="libfftw3f_threads.so.3"'
    dsp_deps += dependency('dl')
  endif
endif

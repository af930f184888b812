# SPDX-License-Identifier: LGPL-2.1-or-later
test_args = [
  '-DDATA_DIR="@0@"'.format(meson.current_source_dir() / 'data'),
  # Sanitizers and emulators are 10 to 100 times slower, so some tests run fewer cases there.
  '-DIS_SLOW_BUILD=@0@'.format((get_option('b_sanitize') != 'none' or meson.is_cross_build()).to_int()),
  '-DWITH_FFTW=@0@'.format((get_option('fft') == 'fftw').to_int()),
  '-DWITH_LEARNED=@0@'.format(with_learned.to_int()),
]

# Test code is compiled with less optimization than the product, to save build time.
low_optimization = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []
medium_optimization = get_option('optimization') == '3' ? ['optimization=2'] : []

signals_dep = declare_dependency(
  link_with: static_library('signals', 'support/signals.c', 'support/degradations.c',
    c_args: test_args, dependencies: dsp_dep, override_options: medium_optimization),
  include_directories: 'support',
  compile_args: test_args,
  dependencies: dsp_dep,
)
# dsp_args tells cpu_features.c which CPU paths are built.
check_dep = declare_dependency(
  link_with: static_library('check', 'support/check.c', 'support/cpu_features.c', 'support/run.c',
    c_args: dsp_args, dependencies: signals_dep, override_options: medium_optimization),
  dependencies: signals_dep,
)
tap_test = {'protocol': 'tap', 'timeout': 600}

subdir('dsp')
if with_learned
  subdir('model')
endif
subdir('tools/fitting')

if get_option('element')
  # The tests use their own registry and preset directory, and not the user's.
  gst_test_env = {
    'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
    'XDG_DATA_HOME': meson.current_build_dir(),
    'G_DEBUG': 'fatal-warnings',
    'G_SLICE': 'always-malloc',
  }
  subdir('element')
  subdir('tools/bench')
  subdir('programs')
endif
if with_library
  subdir('library')
endif

# SPDX-License-Identifier: LGPL-2.1-or-later
project('specenhance', 'c',
  version: '0.4.1',
  # CC BY-SA 4.0 covers the weights in dsp/learned/.
  license: ['LGPL-2.1-or-later', 'CC-BY-SA-4.0'],
  meson_version: '>= 1.0',
  # Debian's meson knows C23 only as c2x.
  default_options: ['c_std=c2x', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
minimum_compiler_versions = {'gcc': '16', 'clang': '22'}
if cc.version().version_compare('<' + minimum_compiler_versions.get(cc.get_id(), '0'))
  error('specenhance needs GCC 16 or clang 22, and this is @0@ @1@. Set CC to a newer one.'.format(
    cc.get_id(), cc.version()))
endif
add_project_arguments(
  '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wmissing-prototypes', '-Wshadow',
  '-Wvla', '-fvisibility=hidden',
  language: 'c',
)
m_dep = cc.find_library('m', required: false)
gst_version = '>= 1.22'
binary_license = get_option('fft') == 'fftw' ? 'GPL' : 'LGPL'

subdir('dsp')
# The library uses POSIX locales and ELF version scripts.
with_library = host_machine.system() not in ['windows', 'darwin']
with_ladspa = false
with_python = false
if with_library
  subdir('dsp/library')
  subdir('dsp/ladspa')
  subdir('dsp/python/specenhance')
endif
with_command = false
if get_option('element')
  subdir('gst')
  subdir('gst/tools')
endif
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  if get_option('element')
    subdir('docs/examples')
  endif
  subdir('tests')
endif

doc_dir = get_option('datadir') / 'doc' / 'specenhance'
install_data('LICENSE', install_dir: doc_dir)
if get_option('fft') == 'fftw'
  install_data('LICENSE-GPL-2.0', install_dir: doc_dir)
endif

summary({
  'FFT': get_option('fft'),
  'Private FFTW': with_private_fftw,
  'Learned estimator': with_learned,
  'Command': with_command,
  'Library': with_library,
  'LADSPA plugin': with_ladspa,
  'Python module': with_python,
  'CPU paths': cpu_flags.keys(),
}, bool_yn: true, list_sep: ', ')

# SPDX-License-Identifier: LGPL-2.1-or-later
library_deps = [dsp_dep, dependency('threads')]

# The LADSPA plugin and the Python package link these objects too, so each is self-contained.
library_objects = static_library('library-objects',
  'error.c', 'options.c', 'specenhance.c', 'transition.c', 'values.c',
  c_args: '-DVERSION="@0@"'.format(meson.project_version()),
  dependencies: library_deps,
  pic: true,
).extract_all_objects(recursive: false)

# FFTW's plans last as long as the process, so `nodelete` keeps a host that unloads and reloads a
# shared object from leaking them.
no_unload_args = ['-Wl,-z,nodelete']
library_link = {
  'objects': library_objects,
  'dependencies': library_deps,
  'link_args': no_unload_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  'link_depends': files('exports.map'),
}
libspecenhance = library('specenhance', kwargs: library_link,
  version: meson.project_version(), soversion: 0, install: true)

install_headers('../specenhance.h')

# A parent project's include path gets a copy of the header, and none of the private ones in dsp/.
libspecenhance_dep = declare_dependency(
  link_with: libspecenhance,
  sources: import('fs').copyfile('../specenhance.h'),
  compile_args: '-I' + meson.current_build_dir(),
)
meson.override_dependency('libspecenhance', libspecenhance_dep)

# Naming the target would list FFTW in Requires.private, which users of the shared library would
# then need to install.
import('pkgconfig').generate(
  name: 'libspecenhance',
  description: 'Speech noise suppression',
  libraries: get_option('default_library') == 'shared' ? '-L${libdir} -lspecenhance' : libspecenhance,
)

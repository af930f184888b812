# SPDX-License-Identifier: LGPL-2.1-or-later
with_ladspa = cc.has_header('ladspa.h', required: get_option('ladspa'))
if not with_ladspa
  subdir_done()
endif

# Hosts look in lib/ladspa also where libraries are in a multiarch directory below lib.
ladspa_install_dir = get_option('libdir').startswith('lib/') ? 'lib/ladspa' : get_option('libdir') / 'ladspa'
ladspa_plugin = shared_module('specenhance_ladspa', 'plugin.c', 'switcher.c',
  name_prefix: '',
  c_args: '-DPLUGIN_LICENSE="@0@"'.format(binary_license),
  objects: library_objects,
  dependencies: library_deps,
  link_args: no_unload_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true,
  install_dir: ladspa_install_dir,
)
meson.add_devenv({'LADSPA_PATH': meson.current_build_dir()}, method: 'prepend')
install_data('filter-chain.conf', install_dir: get_option('datadir') / 'doc' / 'specenhance')

# SPDX-License-Identifier: LGPL-2.1-or-later
gst_deps = [
  dependency('gstreamer-1.0', version: gst_version),
  dependency('gstreamer-base-1.0', version: gst_version),
  dependency('gstreamer-audio-1.0', version: gst_version),
]
plugin_sources = files(
  'gstspecenhance.c', 'messages.c', 'metas.c', 'param_specs.c', 'plugin.c', 'presets.c',
  'properties.c', 'reconfigure.c', 'streaming.c', 'timeline.c',
)
plugin_args = [
  '-DPACKAGE="specenhance"',
  '-DVERSION="@0@"'.format(meson.project_version()),
  '-DPLUGIN_ORIGIN="@0@"'.format(get_option('package-origin')),
  '-DPLUGIN_LICENSE="@0@"'.format(binary_license),
]

plugin = library('gstspecenhance', plugin_sources,
  c_args: plugin_args,
  dependencies: [gst_deps, dsp_dep],
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
)
plugin_dir = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_dir}, method: 'prepend')

specenhance_dep = declare_dependency(
  link_with: plugin, dependencies: gst_deps, variables: {'plugin_dir': plugin_dir})
meson.override_dependency('specenhance', specenhance_dep)

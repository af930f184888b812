# SPDX-License-Identifier: LGPL-2.1-or-later
# With -Dtests=enabled, a missing dependency is a configuration error.
gst_check_dep = dependency('gstreamer-check-1.0', required: get_option('tests'))
gst_controller_dep = dependency('gstreamer-controller-1.0', required: get_option('tests'))
if not gst_check_dep.found() or not gst_controller_dep.found()
  subdir_done()
endif

# The whitelist limits the number of plugins. With many, GLib reallocates its quark table without
# freeing the old one, which LeakSanitizer reports.
element_env = gst_test_env + {
  'GST_PLUGIN_LOADING_WHITELIST': 'gstreamer:gst-plugins-base',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
}

# The tests spend their time in the plugin, so a low optimization level only shortens the build.
element_test_options = ['optimization=1']

fixture_deps = [specenhance_dep, signals_dep, gst_check_dep, gst_controller_dep]
fixture_sources = ['fixture.c'] + (get_option('b_sanitize') == 'thread' ? ['tsan_glib.c'] : [])
fixture = static_library('fixture', fixture_sources,
  dependencies: fixture_deps, override_options: element_test_options)
foreach name : [
  'samples', 'channels', 'timing', 'events', 'playback', 'messages', 'metas', 'controls',
  'config_changes', 'presets', 'profiles', 'memory', 'stress',
]
  program = executable(name, name + '.c',
    link_whole: fixture, dependencies: fixture_deps, override_options: element_test_options)
  test(name, program, env: element_env, suite: name == 'stress' ? 'stress' : 'element', timeout: 600)
endforeach

if get_option('fft') == 'fftw'
  # fftw_host.c calls fftwf_planner_nthreads and fftwf_threads_set_callback, from FFTW 3.3.9.
  host_fftw_dep = dependency('fftw3f', version: '>= 3.3.9',
    required: get_option('tests'), disabler: true)
  foreach threading : ['threads', 'omp']
    library = cc.find_library('fftw3f_' + threading, required: get_option('tests'), disabler: true)
    program = executable('fftw_' + threading, 'fftw_host.c',
      c_args: with_private_fftw ? [] : '-DSHARED_FFTW',
      dependencies: [library, host_fftw_dep, specenhance_dep, gst_check_dep],
      override_options: element_test_options)
    test('fftw_' + threading, program, env: element_env, suite: 'element', timeout: 120)
  endforeach
endif

# SPDX-License-Identifier: LGPL-2.1-or-later
library_test_deps = [check_dep, libspecenhance_dep, dependency('threads'), dependency('dl')]
library_test_args = with_ladspa ? ['-DLADSPA_PLUGIN_PATH="@0@"'.format(ladspa_plugin.full_path())] : []
loaded_plugins = with_ladspa ? [ladspa_plugin] : []
library_test = {
  'c_args': library_test_args,
  'dependencies': library_test_deps,
  'override_options': low_optimization,
  'link_with': static_library('fixture', 'fixture.c', with_ladspa ? 'ladspa_host.c' : [],
    c_args: library_test_args, dependencies: library_test_deps, override_options: low_optimization),
}

library_tests = executable('library-tests',
  'main.c', 'options.c', 'stream.c', 'threads.c', with_ladspa ? 'ladspa.c' : [], kwargs: library_test)
foreach group : ['stream', 'options', 'threads'] + (with_ladspa ? ['ladspa'] : [])
  test(f'library-@group@', library_tests, args: group, depends: loaded_plugins, kwargs: tap_test,
    suite: 'library')
endforeach

# A sanitizer has its own allocator, and a program without one cannot load a sanitized library. An
# emulator does not apply seccomp filters.
if get_option('b_sanitize') != 'none' or meson.is_cross_build()
  subdir_done()
endif

if host_machine.system() == 'linux' and cc.has_function('__libc_memalign')
  test('library-realtime',
    executable('realtime', 'realtime.c', 'interposers.c', export_dynamic: true, kwargs: library_test),
    depends: loaded_plugins, kwargs: tap_test, suite: 'library')
endif

# The remaining programs compare with the element, and tests/programs defines `program_env`.
if not is_variable('program_env')
  subdir_done()
endif

if with_ladspa
  executable('measure', 'measure.c', kwargs: library_test + {
    'dependencies': [library_test_deps, gst_deps, gst_check_dep]})
endif

numpy_python = import('python').find_installation(modules: ['gi', 'numpy'],
  required: get_option('tests'))
if not numpy_python.found()
  subdir_done()
endif

library_env = program_env + {
  'PYTHONPATH': ':'.join([meson.current_source_dir() / '../programs',
    meson.current_source_dir() / '../support'] + (with_python ? [python_path] : [])),
  'LADSPA_PATH': meson.project_build_root() / 'dsp/ladspa',
  'OMP_NUM_THREADS': '1',
}
foreach name : (with_python ? ['python', 'recipes'] : []) + (with_ladspa ? ['hosts'] : [])
  test(f'library-@name@', numpy_python, args: files(f'test_@name@.py'), env: library_env,
    depends: [plugin, loaded_plugins, with_python ? python_package : []], suite: 'programs',
    timeout: 300)
endforeach

# SPDX-License-Identifier: LGPL-2.1-or-later
python = import('python').find_installation(modules: ['gi'], required: get_option('tests'))
if not python.found() or get_option('default_library') != 'shared'
  subdir_done()
endif

program_env = gst_test_env + {
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'GST_PLUGIN_PATH': plugin_dir,
  'PLUGIN': plugin.full_path(),
  'COMMAND': with_command ? command.full_path() : '',
  'EXAMPLES': examples_dir,
  'WITH_LEARNED': with_learned.to_int().to_string(),
  'PYTHONDONTWRITEBYTECODE': '1',
}
foreach name : ['pipelines', 'docs']
  test(name, python, args: files(f'test_@name@.py'), env: program_env,
    depends: [plugin, examples, with_command ? command : []], suite: 'programs', timeout: 300)
endforeach

if not with_command
  subdir_done()
endif

program_env += {
  'PYTHONPATH': meson.current_source_dir() / '../support',
  'SANITIZED': get_option('b_sanitize') == 'none' ? '' : '1',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=@0@/leaks.supp'.format(meson.current_source_dir()),
}
# Each entry is a test's name, its file, its test case classes and its suites besides `programs`.
# Python cannot load a sanitized plugin, so the tests in `sanitize-programs` only run the command.
# The tests in `soak` do more with SPECENHANCE_SOAK set, and `large` is skipped without it.
foreach entry : [
  ['command', 'command', ['Options', 'Inputs', 'Reports'], []],
  ['command-processing', 'command', ['Processing'], ['sanitize-programs']],
  ['command-passes', 'passes', [], ['sanitize-programs']],
  ['command-music', 'music', ['Music'], []],
  ['command-keep', 'music', ['Keep'], ['sanitize-programs']],
  ['safety', 'safety', [], ['sanitize-programs']],
  ['containers-audio', 'audio', [], []],
  ['containers-metadata', 'metadata', [], ['sanitize-programs']],
  ['containers-video', 'video', [], ['soak']],
  ['containers-timeline', 'timeline', [], ['sanitize-programs']],
  ['fuzz', 'fuzz', [], ['sanitize-programs', 'soak']],
  ['large', 'large', [], ['soak']],
]
  test(entry[0], python, args: [files('test_@0@.py'.format(entry[1])), entry[2]], env: program_env,
    depends: command, suite: ['programs'] + entry[3], timeout: 600)
endforeach
subdir('live')

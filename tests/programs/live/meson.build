# SPDX-License-Identifier: LGPL-2.1-or-later
real_time_probe = shared_module('real-time-probe', 'real_time_probe.c',
  c_args: '-D_GNU_SOURCE',
  dependencies: [
    dependency('dl'),
    dependency('glib-2.0').partial_dependency(compile_args: true),
    dependency('libpipewire-0.3', include_type: 'system').partial_dependency(compile_args: true),
  ],
)

live_env = program_env + {
  'PYTHONPATH': ':'.join([
    program_env['PYTHONPATH'], meson.current_source_dir() / '..', meson.current_source_dir(),
  ]),
  'REAL_TIME_PROBE': real_time_probe.full_path(),
  'UNIT': unit_path,
  'INSTALLED_COMMAND': installed_command,
}
foreach server : ['pipewire', 'pulseaudio']
  modules = ['test_devices', 'test_settings', 'test_lifetime', 'test_speakers', 'test_real_time']
  test('microphone-' + server, python, args: [files('run_concurrently.py'), modules],
    env: live_env + {'SOUND_SERVER': server}, depends: [command, real_time_probe],
    suite: 'programs', timeout: 600)
endforeach
test('microphone-unit', python, args: files('test_unit.py'), env: live_env, depends: command,
  suite: 'programs')

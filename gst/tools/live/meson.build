# SPDX-License-Identifier: LGPL-2.1-or-later
foreach name : ['libpipewire-0.3', 'libpulse']
  command_deps += dependency(name, required: command_option, disabler: true, include_type: 'system')
endforeach
# The library's objects are linked in, so that the command needs no search path for it in any prefix.
command_deps += declare_dependency(
  link_with: static_library('live-library', objects: library_objects, dependencies: library_deps),
  dependencies: libspecenhance_dep.partial_dependency(compile_args: true),
)
command_sources += files(
  'microphone.c', 'virtual_device.c', 'role.c', 'routing.c', 'control.c', 'live_settings.c',
  'live_filter.c', 'meter.c',
  'server/connection.c', 'server/devices.c', 'server/pipewire.c', 'server/pulseaudio.c',
  'server/pipewire_cycle.c', 'server/pipe_module.c',
  'server/thread_priority.c',
)

# systemd reads user units from share/systemd/user in /usr/local, ~/.local and XDG_DATA_DIRS.
# Distributions keep them in /usr/lib.
unit_name = 'specenhance-microphone.service'
unit_path = meson.current_build_dir() / unit_name
installed_command = get_option('prefix') / get_option('bindir') / 'specenhance'
configure_file(input: unit_name + '.in', output: unit_name,
  configuration: {'COMMAND': installed_command.replace('%', '%%')},
  install: not is_disabler(declare_dependency(dependencies: command_deps)),
  install_dir: (get_option('prefix') == '/usr' ? 'lib' : get_option('datadir')) / 'systemd/user',
)

# SPDX-License-Identifier: LGPL-2.1-or-later
project('host', 'c', default_options: ['buildtype=release'])

specenhance = dependency('specenhance', fallback: 'specenhance')
test('host', executable('host', 'host.c', dependencies: specenhance),
  env: {'GST_PLUGIN_SYSTEM_PATH': '', 'GST_PLUGIN_PATH': ''})

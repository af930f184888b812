# SPDX-License-Identifier: LGPL-2.1-or-later
# check.sh copies docs/examples/filter.c into this directory.
project('library-host', 'c', default_options: ['buildtype=release', 'c_std=c99'])

libspecenhance = dependency('libspecenhance', fallback: 'specenhance',
  default_options: ['element=false', 'c_std=c2x'])
filter = executable('filter', 'filter.c', dependencies: libspecenhance)
test('filter', find_program('sh'),
  args: ['-c', 'test "$(head -c 40000 /dev/zero | "$0" preset=call | wc -c)" = 40000', filter])

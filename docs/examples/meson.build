# SPDX-License-Identifier: LGPL-2.1-or-later
examples_dir = meson.current_build_dir()
examples = [executable('live', 'live.c', dependencies: gst_deps)]
if with_library
  examples += executable('filter', 'filter.c', dependencies: libspecenhance_dep)
endif

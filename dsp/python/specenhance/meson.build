# SPDX-License-Identifier: LGPL-2.1-or-later
python_installation = import('python').find_installation(pure: false,
  required: get_option('python').disable_auto_if(meson.is_subproject() or meson.is_cross_build()))
with_python = python_installation.found() and get_option('python').require(
  python_installation.language_version().version_compare('>= 3.11'),
  error_message: 'the module needs Python 3.11').allowed()
if not with_python
  subdir_done()
endif

# The package has its own copy of the library, so it needs no search path wherever it is installed.
python_package = [shared_module('specenhance', kwargs: library_link,
  install: true,
  install_dir: python_installation.get_install_dir(subdir: 'specenhance'),
  install_tag: 'python-runtime',
)]

# The copies make the package importable from the build directory.
foreach name : ['__init__.py', '_arrays.py', '_enhancer.py', '_library.py', 'py.typed']
  python_installation.install_sources(name, subdir: 'specenhance')
  python_package += import('fs').copyfile(name)
endforeach
python_path = import('fs').parent(meson.current_build_dir())
meson.add_devenv({'PYTHONPATH': python_path}, method: 'prepend')

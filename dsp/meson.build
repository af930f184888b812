# SPDX-License-Identifier: LGPL-2.1-or-later
dsp_include = include_directories('.')
dsp_deps = [m_dep]
dsp_args = []

# Each directory adds its files: to those compiled once, or once per instruction set.
dsp_sources = files('settings.c', 'speech_segments.c')
engine_sources = []
foreach directory : [
  'base', 'simd', 'stream', 'chain', 'eigen', 'nn', 'learned', 'noise', 'snr', 'gain', 'tones',
  'music',
]
  subdir(directory)
endforeach

# No fast-math: these let loops vectorise and multiplies fuse, and keep every NaN check.
engine_args = dsp_args + [
  '-ffp-contract=fast', '-fno-math-errno', '-fno-trapping-math', '-ftree-vectorize',
]

engine_args_for = {}
engine_objects = []
foreach cpu, flags : cpu_flags
  engine_args_for += {cpu: engine_args + flags + ['-DSE_CPU=' + cpu]}
  engine = static_library('engine-' + cpu, engine_sources,
    c_args: engine_args_for[cpu], dependencies: dsp_deps, pic: true)
  engine_objects += engine.extract_all_objects(recursive: false)
endforeach

dsp_library = static_library('dsp', dsp_sources,
  objects: engine_objects, c_args: dsp_args, dependencies: dsp_deps, pic: true)
dsp_dep = declare_dependency(
  link_with: dsp_library, include_directories: dsp_include, dependencies: dsp_deps)

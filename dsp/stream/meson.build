# SPDX-License-Identifier: LGPL-2.1-or-later
dsp_sources += files(
  'dispatch.c', 'enhancer.c', 'profile.c', 'reconfigure.c', 'sample_format.c', 'statistics.c',
)
engine_sources += files('engine.c', 'long_term_noise.c', 'sample_converter.c', 'stft.c')

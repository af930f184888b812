# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'decision_directed.c', 'fused.c', 'harmonics.c', 'recursive.c', 'snr.c',
)
dsp_sources += files('fused_weights.c')
if with_learned
  engine_sources += files('learned.c')
endif

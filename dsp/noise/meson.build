# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'eigen.c', 'freeze.c', 'imcra.c', 'mcra.c', 'minimum.c', 'minimum_statistics.c', 'noise.c', 'spp.c',
  'bounded/averaging.c', 'bounded/cepstral_peak.c', 'bounded/initial_estimate.c',
  'bounded/pause_detector.c', 'bounded/step_detector.c',
)

# SPDX-License-Identifier: LGPL-2.1-or-later
dsp_sources += files(
  'analyzer.c', 'classifier.c', 'classifier_weights.c', 'detector.c', 'features.c', 'segment.c',
  'segmenter.c',
)

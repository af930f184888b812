# SPDX-License-Identifier: LGPL-2.1-or-later
dsp_sources += files('config.c')
engine_sources += files(
  'chain.c', 'channel_link.c', 'link_detector.c', 'presence.c', 'report.c', 'vad.c',
)

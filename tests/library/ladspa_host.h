/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A minimal LADSPA host for the plugin at LADSPA_PLUGIN_PATH. It finds the ports by name. */
#pragma once

#include <ladspa.h>

typedef struct {
  const LADSPA_Descriptor *descriptor;
  LADSPA_Handle handle; /* null if the plugin refused to instantiate */
  int channel_count;
  float reduction, bypass, preset, latency, speech_probability; /* the control ports */
  unsigned long first_audio_port;
} LadspaHost;

/* Instantiates and activates the mono or the stereo plugin, with the default control values.
 * `host` must not move afterwards. */
void open_ladspa_host (LadspaHost *host, int sample_rate, int channel_count);
void close_ladspa_host (LadspaHost *host);

/* Processes `frame_count` frames from index `offset` of each channel's buffer. */
void run_ladspa_host (LadspaHost *host, float *const *inputs, float *const *outputs, int offset,
                      int frame_count);

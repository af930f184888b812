/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ladspa_host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long
find_port (const LADSPA_Descriptor *descriptor, const char *name)
{
  for (unsigned long port = 0; port < descriptor->PortCount; port++)
    if (strcmp (descriptor->PortNames[port], name) == 0)
      return port;
  abort ();
}

static void
connect_control (LadspaHost *self, const char *name, float *value)
{
  const unsigned long port = find_port (self->descriptor, name);
  const LADSPA_PortRangeHint hint = self->descriptor->PortRangeHints[port];
  *value = LADSPA_IS_HINT_DEFAULT_MINIMUM (hint.HintDescriptor) ? hint.LowerBound : 0;
  self->descriptor->connect_port (self->handle, port, value);
}

void
open_ladspa_host (LadspaHost *self, int sample_rate, int channel_count)
{
  void *library = dlopen (LADSPA_PLUGIN_PATH, RTLD_NOW);
  if (!library) {
    (void)fprintf (stderr, "%s\n", dlerror ());
    abort ();
  }
  LADSPA_Descriptor_Function get_descriptor;
  *(void **)&get_descriptor = dlsym (library, "ladspa_descriptor");
  const LADSPA_Descriptor *descriptor = get_descriptor (channel_count - 1);
  *self =
      (LadspaHost){descriptor, descriptor->instantiate (descriptor, sample_rate), channel_count};
  if (!self->handle)
    return;
  self->first_audio_port = find_port (descriptor, channel_count == 1 ? "input" : "input-left");
  connect_control (self, "reduction", &self->reduction);
  connect_control (self, "bypass", &self->bypass);
  connect_control (self, "preset", &self->preset);
  connect_control (self, "latency", &self->latency);
  connect_control (self, "speech-probability", &self->speech_probability);
  descriptor->activate (self->handle);
}

void
close_ladspa_host (LadspaHost *self)
{
  self->descriptor->cleanup (self->handle);
}

void
run_ladspa_host (LadspaHost *self, float *const *inputs, float *const *outputs, int offset,
                 int frame_count)
{
  for (int c = 0; c < self->channel_count; c++) {
    const unsigned long port = self->first_audio_port + c;
    self->descriptor->connect_port (self->handle, port, inputs[c] + offset);
    self->descriptor->connect_port (self->handle, port + self->channel_count, outputs[c] + offset);
  }
  self->descriptor->run (self->handle, frame_count);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LADSPA descriptors, and the conversion between ports and interleaved audio. */
#include <ladspa.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ladspa/switcher.h"

/* From PORT_AUDIO on there is one input port per channel, and then one output port per channel. */
enum {
  PORT_REDUCTION,
  PORT_BYPASS,
  PORT_PRESET,
  PORT_LATENCY,
  PORT_SPEECH_PROBABILITY,
  PORT_AUDIO,
};
constexpr int MAX_PORT_COUNT = PORT_AUDIO + 2 * SE_TRANSITION_MAX_CHANNELS;

/* LADSPA cannot express a default that depends on the preset, so this value of `reduction` does. */
constexpr float DEFAULT_REDUCTION = -1;
constexpr float MAX_REDUCTION = 60;

typedef struct {
  SeSwitcher switcher;
  LADSPA_Data *ports[MAX_PORT_COUNT];
  float interleaved[SE_TRANSITION_MAX_FRAMES * SE_TRANSITION_MAX_CHANNELS];
} Plugin;

static void
destroy_instance (LADSPA_Handle instance)
{
  se_switcher_clear (&((Plugin *)instance)->switcher);
  free (instance);
}

static LADSPA_Handle
create_instance (const LADSPA_Descriptor *descriptor, unsigned long sample_rate)
{
  Plugin *self = calloc (1, sizeof *self);
  const char *error;
  if (!self || se_switcher_init (&self->switcher, (int)sample_rate,
                                 (int)(descriptor->PortCount - PORT_AUDIO) / 2, &error))
    return self;
  /* LADSPA has no other way to give the reason for a failure. */
  (void)fprintf (stderr, "%s: %s\n", descriptor->Label, error);
  destroy_instance (self);
  return nullptr;
}

static void
connect_port (LADSPA_Handle instance, unsigned long port, LADSPA_Data *location)
{
  if (port < MAX_PORT_COUNT)
    ((Plugin *)instance)->ports[port] = location;
}

static void
activate_instance (LADSPA_Handle instance)
{
  se_switcher_reset (&((Plugin *)instance)->switcher);
}

static float
read_control (const Plugin *self, int port, float default_value)
{
  return self->ports[port] ? *self->ports[port] : default_value;
}

static void
write_control (const Plugin *self, int port, float value)
{
  if (self->ports[port])
    *self->ports[port] = value;
}

static SeSwitcherControls
read_controls (const Plugin *self)
{
  const float preset = roundf (read_control (self, PORT_PRESET, 0));
  return (SeSwitcherControls){
      .preset_index = preset >= 0 && preset < SE_SWITCHER_PRESET_COUNT ? (int)preset : 0,
      .reduction = read_control (self, PORT_REDUCTION, DEFAULT_REDUCTION),
      .bypass = read_control (self, PORT_BYPASS, 0) > 0,
  };
}

/* Reads both input ports before it writes an output port, because any two may share a buffer. */
static void
process_stereo (Plugin *self, size_t offset, int frame_count)
{
  LADSPA_Data *const *audio = self->ports + PORT_AUDIO;
  const float *left_input = audio[0] + offset, *right_input = audio[1] + offset;
  float *left_output = audio[2] + offset, *right_output = audio[3] + offset;
  float *frames = self->interleaved;
  for (int n = 0; n < frame_count; n++) {
    frames[2 * n] = left_input[n];
    frames[2 * n + 1] = right_input[n];
  }
  se_transition_process (&self->switcher.transition, frames, frames, frame_count);
  for (int n = 0; n < frame_count; n++) {
    left_output[n] = frames[2 * n];
    right_output[n] = frames[2 * n + 1];
  }
}

static void
run_instance (LADSPA_Handle instance, unsigned long frame_count)
{
  Plugin *self = instance;
  SeTransition *transition = &self->switcher.transition;
  se_switcher_set_controls (&self->switcher, read_controls (self));
  for (size_t offset = 0; offset < frame_count; offset += SE_TRANSITION_MAX_FRAMES) {
    const int count = frame_count - offset < SE_TRANSITION_MAX_FRAMES ? (int)(frame_count - offset)
                                                                      : SE_TRANSITION_MAX_FRAMES;
    if (transition->channel_count == 2)
      process_stereo (self, offset, count);
    else
      se_transition_process (transition, self->ports[PORT_AUDIO] + offset,
                             self->ports[PORT_AUDIO + 1] + offset, count);
  }
  write_control (self, PORT_LATENCY, (float)specenhance_get_latency (transition->active));
  write_control (self, PORT_SPEECH_PROBABILITY,
                 specenhance_get_speech_probability (transition->active));
}

constexpr int CONTROL_INPUT = LADSPA_PORT_CONTROL | LADSPA_PORT_INPUT;
constexpr int CONTROL_OUTPUT = LADSPA_PORT_CONTROL | LADSPA_PORT_OUTPUT;
constexpr int AUDIO_INPUT = LADSPA_PORT_AUDIO | LADSPA_PORT_INPUT;
constexpr int AUDIO_OUTPUT = LADSPA_PORT_AUDIO | LADSPA_PORT_OUTPUT;
constexpr int BOUNDED = LADSPA_HINT_BOUNDED_BELOW | LADSPA_HINT_BOUNDED_ABOVE;

#define CONTROL_TYPES CONTROL_INPUT, CONTROL_INPUT, CONTROL_INPUT, CONTROL_OUTPUT, CONTROL_OUTPUT
/* Hosts compensate for the delay of a plugin whose output port has the name "latency". */
#define CONTROL_NAMES "reduction", "bypass", "preset", "latency", "speech-probability"

/* PipeWire limits every control to its bounds, even one that is not BOUNDED. */
static const LADSPA_PortRangeHint port_hints[MAX_PORT_COUNT] = {
    [PORT_REDUCTION] = {BOUNDED | LADSPA_HINT_DEFAULT_MINIMUM, DEFAULT_REDUCTION, MAX_REDUCTION},
    [PORT_BYPASS] = {LADSPA_HINT_TOGGLED | LADSPA_HINT_DEFAULT_0, 0, 1},
    [PORT_PRESET] = {BOUNDED | LADSPA_HINT_INTEGER | LADSPA_HINT_DEFAULT_0, 0,
                     SE_SWITCHER_PRESET_COUNT - 1},
    [PORT_SPEECH_PROBABILITY] = {BOUNDED, 0, 1},
};

#define COMMON_FIELDS                                                                              \
  .Properties = LADSPA_PROPERTY_HARD_RT_CAPABLE, .Maker = "specenhance",                           \
  .Copyright = PLUGIN_LICENSE, .PortRangeHints = port_hints, .instantiate = create_instance,       \
  .connect_port = connect_port, .activate = activate_instance, .run = run_instance,                \
  .cleanup = destroy_instance

/* The IDs are "SE" in ASCII followed by the channel count. They are not registered. */
static const LADSPA_Descriptor descriptors[] = {
    {
        .UniqueID = 0x534501,
        .Label = "specenhance_mono",
        .Name = "specenhance speech denoiser (mono)",
        .PortCount = PORT_AUDIO + 2,
        .PortDescriptors =
            (const LADSPA_PortDescriptor[]){CONTROL_TYPES, AUDIO_INPUT, AUDIO_OUTPUT},
        .PortNames = (const char *const[]){CONTROL_NAMES, "input", "output"},
        COMMON_FIELDS,
    },
    {
        .UniqueID = 0x534502,
        .Label = "specenhance_stereo",
        .Name = "specenhance speech denoiser (stereo)",
        .PortCount = PORT_AUDIO + 4,
        .PortDescriptors = (const LADSPA_PortDescriptor[]){CONTROL_TYPES, AUDIO_INPUT, AUDIO_INPUT,
                                                           AUDIO_OUTPUT, AUDIO_OUTPUT},
        .PortNames = (const char *const[]){CONTROL_NAMES, "input-left", "input-right",
                                           "output-left", "output-right"},
        COMMON_FIELDS,
    },
};

[[gnu::visibility ("default")]] const LADSPA_Descriptor *
ladspa_descriptor (unsigned long index)
{
  return index < sizeof descriptors / sizeof *descriptors ? &descriptors[index] : nullptr;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public functions. SeEnhancer outputs whole hops, so a buffer of one hop makes the delay
 * constant: each input frame is exchanged for the frame at the same index in `output_hop`. */
#include "specenhance.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "library/error.h"
#include "library/options.h"
#include "speech_segments.h"

struct SpecEnhance {
  /* Constant after specenhance_create. */
  SeEnhancer *enhancer;
  SeSettings settings;
  SeProfile profile;
  int sample_rate;
  size_t channel_count;
  size_t hop_size, latency; /* frames */

  /* Shared between threads. */
  _Atomic double reduction;
  atomic_bool bypass, residual, freeze_noise;
  _Atomic float speech_probability;
  atomic_bool has_invalid_samples;

  /* Used only by the processing thread. */
  float *output_hop;
  size_t hop_offset; /* the number of frames of `output_hop` that have been output */
  SeSpeechSegmenter segmenter;
  SpecEnhanceSpeechCallback *speech_callback;
  void *speech_user_data;
};

static bool
check_format (int sample_rate, int channel_count, const char **error)
{
  if (sample_rate < SE_MIN_RATE || sample_rate > SE_MAX_RATE)
    return se_format_error (error, "sample_rate must be from %d to %d Hz, not %d.", SE_MIN_RATE,
                            SE_MAX_RATE, sample_rate);
  if (channel_count < 1 || channel_count > SE_MAX_CHANNELS)
    return se_format_error (error, "channel_count must be from 1 to %d, not %d.", SE_MAX_CHANNELS,
                            channel_count);
  return true;
}

static bool
init_enhancer (SpecEnhance *self, int sample_rate, int channel_count, const char **error)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once (&once, se_init_thread_safety);

  /* As in GStreamer caps without a channel mask, only mono and stereo have positions. */
  const SeStreamInfo stream = {SE_FORMAT_F32, sample_rate, channel_count,
                               .has_positions = channel_count <= 2};
  const char *message;
  self->enhancer = se_enhancer_new_without_history (&self->settings.config, &stream, &message);
  if (!self->enhancer)
    return se_format_error (error, "%s", message);
  se_enhancer_set_profile (self->enhancer, self->profile.entries, self->profile.entry_count);

  self->sample_rate = sample_rate;
  self->channel_count = channel_count;
  self->hop_size = se_enhancer_get_hop_size (self->enhancer);
  self->latency = se_config_get_latency (&self->settings.config, sample_rate);
  self->output_hop = calloc (self->hop_size * channel_count, sizeof (float));
  return self->output_hop || se_format_error (error, "%s", se_out_of_memory_message);
}

SpecEnhance *
specenhance_create (int sample_rate, int channel_count, const char *options, const char **error)
{
  if (!check_format (sample_rate, channel_count, error))
    return nullptr;
  SpecEnhance *self = calloc (1, sizeof *self);
  if (!self) {
    se_format_error (error, "%s", se_out_of_memory_message);
    return nullptr;
  }
  SeSettings *settings = &self->settings;
  *settings = se_default_settings;
  if (!se_parse_options (options ? options : "", settings, &self->profile, error) ||
      !init_enhancer (self, sample_rate, channel_count, error)) {
    specenhance_destroy (self);
    return nullptr;
  }
  settings->post_speech_events = true;
  self->reduction = settings->reduction = se_settings_get_reduction (settings, &settings->config);
  self->bypass = settings->bypass;
  self->residual = settings->residual;
  self->freeze_noise = settings->freeze_noise;
  return self;
}

void
specenhance_destroy (SpecEnhance *self)
{
  if (!self)
    return;
  if (self->enhancer)
    se_enhancer_free (self->enhancer);
  free (self->profile.entries);
  free (self->output_hop);
  free (self);
}

static void
call_speech_callback (void *enhancer, bool is_speech, uint64_t time)
{
  const SpecEnhance *self = enhancer;
  if (self->speech_callback)
    self->speech_callback (self->speech_user_data, is_speech,
                           (double)time / (double)SE_NANOSECONDS_PER_SECOND);
}

/* Converts whole seconds separately, so that the product does not overflow in a long stream. */
static uint64_t
convert_to_nanoseconds (const SpecEnhance *self, uint64_t position)
{
  const uint64_t rate = self->sample_rate;
  return position / rate * SE_NANOSECONDS_PER_SECOND +
         position % rate * SE_NANOSECONDS_PER_SECOND / rate;
}

/* Returns the number of frames written to `output`: one hop, or fewer at the ends of the stream. */
static size_t
process_hop (SpecEnhance *self, float *output)
{
  const SeControls controls = {.reduction = self->reduction,
                               .bypass = self->bypass,
                               .residual = self->residual,
                               .freeze_noise = self->freeze_noise,
                               .report_enabled = true};
  const int frame_count = se_enhancer_process_frame (self->enhancer, &controls, output);
  if (se_enhancer_has_invalid_samples (self->enhancer))
    self->has_invalid_samples = true;
  const SeFrameReport *report = se_enhancer_get_report (self->enhancer);
  if (report) {
    atomic_store_explicit (&self->speech_probability, report->speech_probability,
                           memory_order_relaxed);
    se_segmenter_add_frame (&self->segmenter, &self->settings, report->speech_probability,
                            convert_to_nanoseconds (self, report->start),
                            convert_to_nanoseconds (self, report->start + report->length),
                            (SeSpeechCallback){call_speech_callback, self});
  }
  return frame_count;
}

/* Copies the next `frame_count` frames of `output_hop` to `output`. */
static void
read_output_hop (SpecEnhance *self, float *output, size_t frame_count)
{
  memcpy (output, self->output_hop + self->hop_offset * self->channel_count,
          frame_count * self->channel_count * sizeof (float));
  self->hop_offset += frame_count;
}

void
specenhance_process (SpecEnhance *self, const float *input, float *output, size_t frame_count)
{
  while (frame_count > 0) {
    const size_t available_count = self->hop_size - self->hop_offset;
    const size_t count = frame_count < available_count ? frame_count : available_count;
    /* `input` is read before `output` is written, because they may be the same buffer. */
    se_enhancer_write (self->enhancer, input, count * self->channel_count * sizeof (float));
    read_output_hop (self, output, count);
    if (self->hop_offset == self->hop_size) {
      process_hop (self, self->output_hop);
      self->hop_offset = 0;
    }
    input += count * self->channel_count;
    output += count * self->channel_count;
    frame_count -= count;
  }
}

static void
end_stream (SpecEnhance *self)
{
  memset (self->output_hop, 0, self->hop_size * self->channel_count * sizeof (float));
  self->hop_offset = 0;
  se_segmenter_finish (&self->segmenter, (SeSpeechCallback){call_speech_callback, self});
}

void
specenhance_drain (SpecEnhance *self, float *output)
{
  const size_t available_count = self->hop_size - self->hop_offset;
  const uint64_t input_count = se_enhancer_get_input_position (self->enhancer);
  memset (output, 0, self->latency * self->channel_count * sizeof (float));
  read_output_hop (self, output, available_count);

  /* If the stream is shorter than the latency, zeros precede its first frame in `output`. */
  size_t position = input_count + available_count < self->latency
                        ? self->latency - (size_t)input_count
                        : available_count;
  se_enhancer_drain (self->enhancer);
  while (se_enhancer_is_frame_ready (self->enhancer))
    position += process_hop (self, output + position * self->channel_count);
  end_stream (self);
}

void
specenhance_reset (SpecEnhance *self)
{
  se_enhancer_reset (self->enhancer, self->profile.entries, self->profile.entry_count,
                     self->freeze_noise);
  self->speech_probability = 0;
  end_stream (self);
}

/* The element changes to another SNR estimator if `freeze-noise` requires one. Here the estimators
 * are constant, so that case is an error. */
static bool
set_freeze_noise (SpecEnhance *self, bool is_frozen, const char **error)
{
  SeConfig config = self->settings.config;
  config.has_user_noise_estimate |= is_frozen;
  if (!se_enhancer_has_config (self->enhancer, &config))
    return se_format_error (error, "freeze-noise=true needs a statistical snr-estimator, such as "
                                   "that of preset=light, when the enhancer is created.");
  self->freeze_noise = is_frozen;
  return true;
}

static bool
set_constant_option_error (const char *name, const char *value, const char **error)
{
  return se_format_error (error,
                          "%s cannot change to \"%.100s\" after the enhancer is created. Only "
                          "reduction, bypass, residual and freeze-noise can change.",
                          name, value);
}

static bool
set_option (SpecEnhance *self, const char *name, const char *value, const char **error)
{
  if (!name || !value)
    return se_format_error (error, "An option's name and value must not be NULL.");
  if (se_is_preset_option (name))
    return set_constant_option_error (name, value, error);
  const SeSettingSpec *spec = se_find_setting (name, error);
  SeSettings parsed = {};
  if (!spec || (spec->type != SE_VALUE_ARRAY && !se_parse_value (spec, value, &parsed, error)))
    return false;
  switch (spec - se_setting_specs) {
  case SE_SETTING_REDUCTION:
    self->reduction = parsed.reduction;
    return true;
  case SE_SETTING_BYPASS:
    self->bypass = parsed.bypass;
    return true;
  case SE_SETTING_RESIDUAL:
    self->residual = parsed.residual;
    return true;
  case SE_SETTING_FREEZE_NOISE:
    return set_freeze_noise (self, parsed.freeze_noise, error);
  default:
    return set_constant_option_error (spec->name, value, error);
  }
}

int
specenhance_set_option (SpecEnhance *self, const char *name, const char *value, const char **error)
{
  return set_option (self, name, value, error) ? 0 : -1;
}

void
specenhance_set_reduction (SpecEnhance *self, double decibels)
{
  self->reduction = decibels >= 0 ? fmin (decibels, se_setting_specs[SE_SETTING_REDUCTION].max)
                                  : self->settings.reduction;
}

int
specenhance_get_latency (const SpecEnhance *self)
{
  return (int)self->latency;
}

float
specenhance_get_speech_probability (const SpecEnhance *self)
{
  return self->speech_probability;
}

void
specenhance_set_speech_callback (SpecEnhance *self, SpecEnhanceSpeechCallback *callback,
                                 void *user_data)
{
  self->speech_callback = callback;
  self->speech_user_data = user_data;
}

const char *
specenhance_get_warning (const SpecEnhance *self, int index)
{
  const char *warnings[SE_MAX_CONFIG_WARNINGS];
  const int warning_count = se_config_get_warnings (&self->settings.config, warnings);
  if (index == warning_count && self->has_invalid_samples)
    return se_invalid_samples_message;
  return index >= 0 && index < warning_count ? warnings[index] : nullptr;
}

const char *
specenhance_get_version ()
{
  return VERSION;
}

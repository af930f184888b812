/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Splits the input into hops for the engine, and outputs exactly one sample per input sample. */
#include "stream/enhancer_private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "chain/config.h"
#include "simd/denormals.h"
#include "stream/profile.h"
#include "stream/sample_format.h"

/* On reconfiguration the new enhancer first processes `priming_length` samples of past input. The
 * network gains little from more than MAX_PRIMING_SECONDS, and MIN_PRIMING_SECONDS covers one
 * frame. Between those limits, the length is PRIMING_BYTES over all channels. */
constexpr double MAX_PRIMING_SECONDS = 0.5;
constexpr double MIN_PRIMING_SECONDS = 0.048;
constexpr int PRIMING_BYTES = 96000;

const char se_out_of_memory_message[] = "There is not enough memory for the enhancer.";
const char se_invalid_samples_message[] = "The input has samples that are NaN or outside +-262144, "
                                          "where full scale is 1. They are replaced with 0.";
static_assert ((int)SE_MAX_SAMPLE_VALUE == 262144, "se_invalid_samples_message gives this limit");

void
se_init_thread_safety ()
{
  se_select_engine_ops ()->init_thread_safety ();
}

static void
reset_positions (SeEnhancer *self)
{
  self->input_byte_count = self->first_hop_index = self->hop_index = self->output_position =
      self->report_position = 0;
  self->drain_position = -1;
  self->bypassed_frame_count = 0;
  self->next_hop_has_gap = false;
  self->fade = (SeCrossFade){};
  self->ops->clear_audio (self->engine);
}

void
se_enhancer_allocate_input_ring (SeEnhancer *self, int64_t min_length)
{
  const int hop = self->params.hop_size;
  const int64_t default_length = self->delay_hops * hop + self->priming_length;
  self->input_ring_size =
      (max_int64 (min_length, default_length) + hop - 1) / hop * self->bytes_per_hop;
  se_arena_clear (&self->input_arena);
  self->input_ring = se_arena_alloc (&self->input_arena, self->input_ring_size);
}

static bool
allocate_state (SeEnhancer *self, const char **error)
{
  self->engine = self->ops->create (&self->engine_arena, &self->params, &self->stream, error);
  if (!self->engine)
    return false;
  for (int c = 0; c < self->stream.channel_count; c++)
    self->saved_noise[c] = se_arena_alloc_floats (&self->arena, self->params.bin_count);
  self->report.channels = self->channel_reports =
      se_arena_alloc (&self->arena, self->stream.channel_count * sizeof (SeChannelReport));
  se_enhancer_allocate_input_ring (self, 0);
  return true;
}

static void
set_failure_handler (SeEnhancer *self, jmp_buf *handler)
{
  self->arena.failure_handler = self->engine_arena.failure_handler =
      self->input_arena.failure_handler = handler;
}

/* Calls allocate_state, and converts a failed allocation to an `error`. */
static bool
try_allocate_state (SeEnhancer *self, const char **error)
{
  jmp_buf handler;
  if (setjmp (handler)) {
    *error = se_out_of_memory_message;
    return false;
  }
  set_failure_handler (self, &handler);
  const bool is_allocated = allocate_state (self, error);
  set_failure_handler (self, nullptr);
  return is_allocated;
}

static SeEnhancer *
create_enhancer (const SeConfig *config, const SeStreamInfo *stream, int64_t priming_length,
                 const char **error)
{
  SeEnhancer *self = calloc (1, sizeof *self);
  if (!self) {
    *error = se_out_of_memory_message;
    return nullptr;
  }
  self->params = se_config_get_params (config, stream->rate);
  self->stream = *stream;
  self->ops = se_select_engine_ops ();
  self->bytes_per_frame = (int64_t)se_get_bytes_per_frame (stream);
  self->bytes_per_hop = self->bytes_per_frame * self->params.hop_size;
  self->overlap_factor = self->params.synthesis_length / self->params.hop_size;
  self->delay_hops = self->overlap_factor + config->lookahead;
  self->priming_length = priming_length;
  if (!try_allocate_state (self, error)) {
    se_enhancer_free (self);
    return nullptr;
  }
  reset_positions (self);
  return self;
}

SeEnhancer *
se_enhancer_new (const SeConfig *config, const SeStreamInfo *stream, const char **error)
{
  const double priming_length = fmin (fmax (PRIMING_BYTES / (double)se_get_bytes_per_frame (stream),
                                            MIN_PRIMING_SECONDS * stream->rate),
                                      MAX_PRIMING_SECONDS * stream->rate);
  return create_enhancer (config, stream, (int64_t)priming_length, error);
}

SeEnhancer *
se_enhancer_new_without_history (const SeConfig *config, const SeStreamInfo *stream,
                                 const char **error)
{
  return create_enhancer (config, stream, 0, error);
}

void
se_enhancer_free (SeEnhancer *self)
{
  se_arena_clear (&self->engine_arena);
  se_arena_clear (&self->input_arena);
  se_arena_clear (&self->arena);
  free (self);
}

/* The engine is constructed again in its rewound arena, which resets all of its state. */
void
se_enhancer_reset (SeEnhancer *self, const double *profile, int entry_count, bool keep_noise)
{
  bool is_saved[SE_MAX_CHANNELS] = {};
  for (int c = 0; keep_noise && c < self->stream.channel_count; c++)
    is_saved[c] = self->ops->get_noise (self->engine, c, self->saved_noise[c]);

  const char *error;
  se_arena_rewind (&self->engine_arena);
  self->engine = self->ops->create (&self->engine_arena, &self->params, &self->stream, &error);
  self->report.length = 0;
  reset_positions (self);

  se_enhancer_set_profile (self, profile, entry_count);
  for (int c = 0; c < self->stream.channel_count; c++)
    if (is_saved[c])
      self->ops->set_noise (self->engine, c, self->saved_noise[c], self->params.bin_count);
}

const char *
se_enhancer_get_cpu_path (const SeEnhancer *self)
{
  return self->ops->name;
}

int
se_enhancer_get_hop_size (const SeEnhancer *self)
{
  return self->params.hop_size;
}

static char *
get_input_pointer (const SeEnhancer *self, int64_t byte_offset)
{
  return self->input_ring + byte_offset % self->input_ring_size;
}

/* Returns the number of bytes that the next frame still needs. */
static int64_t
get_missing_byte_count (const SeEnhancer *self)
{
  return max_int64 ((self->hop_index + 1) * self->bytes_per_hop - self->input_byte_count, 0);
}

size_t
se_enhancer_write (SeEnhancer *self, const void *data, size_t size)
{
  const size_t consumed_size =
      size < (size_t)get_missing_byte_count (self) ? size : (size_t)get_missing_byte_count (self);
  char *destination = get_input_pointer (self, self->input_byte_count);
  if (data)
    memcpy (destination, data, consumed_size);
  else
    memset (destination, 0, consumed_size);
  self->next_hop_has_gap |= !data && consumed_size > 0;
  self->input_byte_count += (int64_t)consumed_size;
  return consumed_size;
}

int64_t
se_enhancer_get_input_position (const SeEnhancer *self)
{
  return self->drain_position >= 0 ? self->drain_position
                                   : self->input_byte_count / self->bytes_per_frame;
}

/* Returns the position of the hop that is output when input hop `hop_index` is processed. It is
 * negative for the first `delay_hops` - 1 hops. */
static int64_t
get_output_hop_start (const SeEnhancer *self, int64_t hop_index)
{
  return (hop_index + 1 - self->delay_hops) * self->params.hop_size;
}

/* Returns the position of the hop at the centre of the next frame. */
static int64_t
get_next_centre_hop_start (const SeEnhancer *self)
{
  return get_output_hop_start (self, self->hop_index) +
         (self->params.synthesis_length - self->params.hop_size) / 2;
}

int64_t
se_enhancer_get_processing_position (const SeEnhancer *self)
{
  return max_int64 (get_next_centre_hop_start (self), self->report_position);
}

size_t
se_enhancer_get_output_size (const SeEnhancer *self, size_t size)
{
  const int64_t hop_count = (self->input_byte_count + (int64_t)size) / self->bytes_per_hop;
  return (size_t)max_int64 (get_output_hop_start (self, hop_count) - self->output_position, 0);
}

void
se_enhancer_drain (SeEnhancer *self)
{
  if (self->drain_position >= 0)
    return;
  self->drain_position = se_enhancer_get_input_position (self);
  self->input_byte_count = self->drain_position * self->bytes_per_frame;
  if (self->drain_position == 0)
    reset_positions (self);
}

bool
se_enhancer_is_frame_ready (const SeEnhancer *self)
{
  return get_missing_byte_count (self) == 0 || self->drain_position >= 0;
}

/* Returns the number of input samples between `position` and the end of the hop at `start`. */
static int
get_pending_count (const SeEnhancer *self, int64_t start, int64_t position)
{
  int64_t end = start + self->params.hop_size;
  if (self->drain_position >= 0 && end > self->drain_position)
    end = self->drain_position;
  return (int)max_int64 (end - position, 0);
}

static void
update_report (SeEnhancer *self, bool is_enabled)
{
  const int length =
      get_pending_count (self, get_next_centre_hop_start (self), self->report_position);
  self->report.start = self->report_position;
  self->report_position += length;
  if (!is_enabled)
    return;
  self->report.length = length;
  self->report.speech_probability = 0;
  for (int c = 0; c < self->stream.channel_count; c++)
    if (self->channel_reports[c].speech_probability > self->report.speech_probability)
      self->report.speech_probability = self->channel_reports[c].speech_probability;
}

static void
apply_cross_fade (const SeEnhancer *self, void *out, int sample_count)
{
  const int position = (int)(self->output_position - self->fade.start),
            length = (int)(self->fade.end - self->fade.start);
  se_cross_fade (&self->stream, out, self->fade.samples + position * self->bytes_per_frame,
                 sample_count < length - position ? sample_count : length - position, position,
                 length);
}

static int
write_output_hop (SeEnhancer *self, const SeControls *controls, void *out)
{
  const char *hop = self->ops->enhance_frame (self->engine, controls, self->channel_reports);
  update_report (self, controls->report_enabled);
  self->bypassed_frame_count =
      controls->bypass
          ? self->bypassed_frame_count + (self->bypassed_frame_count < self->overlap_factor)
          : 0;

  const int64_t start = get_output_hop_start (self, self->hop_index);
  const int sample_count = get_pending_count (self, start, self->output_position);
  if (sample_count == 0)
    return 0;
  /* The synthesis windows cross-fade into bypass. Once all overlapping frames are bypassed, the
   * input bytes are copied, which is bit-exact. */
  if (self->bypassed_frame_count == self->overlap_factor)
    hop = get_input_pointer (self, start * self->bytes_per_frame);
  memcpy (out, hop + (self->output_position - start) * self->bytes_per_frame,
          sample_count * self->bytes_per_frame);
  if (self->output_position < self->fade.end)
    apply_cross_fade (self, out, sample_count);
  self->output_position += sample_count;
  return sample_count;
}

int
se_enhancer_process_frame (SeEnhancer *self, const SeControls *controls, void *out)
{
  const unsigned long float_mode = se_flush_denormals ();
  if (self->drain_position >= 0)
    se_enhancer_write (self, nullptr, self->bytes_per_hop);
  self->has_invalid_samples |= !self->ops->analyse_hop (
      self->engine, get_input_pointer (self, self->hop_index * self->bytes_per_hop),
      self->next_hop_has_gap);
  self->next_hop_has_gap = false;

  self->controls = *controls;
  self->report.length = 0;
  const bool is_queue_full =
      self->hop_index - self->first_hop_index >= self->params.config.lookahead;
  const int sample_count = is_queue_full ? write_output_hop (self, controls, out) : 0;
  self->hop_index++;
  if (self->output_position == self->drain_position)
    reset_positions (self);
  se_restore_float_mode (float_mode);
  return sample_count;
}

const SeFrameReport *
se_enhancer_get_report (const SeEnhancer *self)
{
  return self->report.length > 0 ? &self->report : nullptr;
}

bool
se_enhancer_has_invalid_samples (const SeEnhancer *self)
{
  return self->has_invalid_samples;
}

void
se_enhancer_set_channel_profile (SeEnhancer *self, int channel, const double *profile,
                                 int entry_count)
{
  SeNoiseSnapshot noise = {.rate = self->params.rate, .bin_count = self->params.bin_count};
  const int covered_bin_count = se_snapshot_from_profile (&noise, profile, entry_count);
  self->ops->set_noise (self->engine, channel, noise.power, covered_bin_count);
}

void
se_enhancer_set_profile (SeEnhancer *self, const double *profile, int entry_count)
{
  for (int c = 0; entry_count > 0 && c < self->stream.channel_count; c++)
    se_enhancer_set_channel_profile (self, c, profile, entry_count);
}

void
se_enhancer_get_noise_snapshot (const SeEnhancer *self, SeNoiseSnapshot *snapshot)
{
  snapshot->rate = self->params.rate;
  snapshot->bin_count =
      self->ops->get_mean_noise (self->engine, snapshot->power) ? self->params.bin_count : 0;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A change of configuration in mid-stream. The new enhancer reprocesses the recent input, so that
 * its estimators have adapted by its first output sample. The old enhancer is drained, and the
 * output cross-fades from its last samples. Both produce the same positions, so their latencies may
 * differ. */
#include <string.h>

#include "stream/enhancer_private.h"

void
se_enhancer_copy_noise_estimate (SeEnhancer *self, const SeEnhancer *source)
{
  SeNoiseSnapshot noise = {.rate = source->params.rate, .bin_count = source->params.bin_count};
  double profile[SE_PROFILE_MAX_ENTRIES];
  for (int c = 0; c < self->stream.channel_count; c++) {
    if (!source->ops->get_noise (source->engine, c % source->stream.channel_count, noise.power))
      continue;
    if (noise.rate == self->params.rate)
      self->ops->set_noise (self->engine, c, noise.power, noise.bin_count);
    else
      se_enhancer_set_channel_profile (self, c, profile, se_snapshot_to_profile (&noise, profile));
  }
}

static void
copy_input (SeEnhancer *self, const SeEnhancer *source)
{
  const int64_t start =
      source->output_position - min_int64 (self->priming_length, source->output_position);
  /* Hop boundaries are multiples of `hop_size`, as if `self` had run from position 0. */
  self->first_hop_index = self->hop_index = start / self->params.hop_size;
  self->next_hop_has_gap = start % self->params.hop_size > 0;
  se_enhancer_allocate_input_ring (self, se_enhancer_get_input_position (source) + 1 -
                                             self->hop_index * self->params.hop_size);

  for (self->input_byte_count = start * self->bytes_per_frame;
       self->input_byte_count < source->input_byte_count;) {
    const int64_t source_offset = self->input_byte_count % source->input_ring_size,
                  target_offset = self->input_byte_count % self->input_ring_size;
    const int64_t size = min_int64 (
        source->input_byte_count - self->input_byte_count,
        min_int64 (source->input_ring_size - source_offset, self->input_ring_size - target_offset));
    memcpy (self->input_ring + target_offset, source->input_ring + source_offset, size);
    self->input_byte_count += size;
  }
}

/* The last drained samples are processed as if the input ended there, but the cross-fade gives them
 * almost no weight. */
static SeCrossFade
drain_into_cross_fade (SeArena *arena, SeEnhancer *source)
{
  const int64_t length = min_int64 (
      se_enhancer_get_input_position (source) - source->output_position, source->params.fft_size);
  const SeCrossFade fade = {
      se_arena_alloc (arena, length * source->bytes_per_frame + source->bytes_per_hop),
      source->output_position, source->output_position + length};
  const SeControls controls = source->controls;
  se_enhancer_drain (source);
  for (int64_t drained_count = 0; drained_count < length;)
    drained_count += se_enhancer_process_frame (
        source, &controls, fade.samples + drained_count * source->bytes_per_frame);
  return fade;
}

void
se_enhancer_transfer_state (SeEnhancer *self, SeEnhancer *source)
{
  self->output_position = source->output_position;
  self->report_position = source->report_position;
  self->has_invalid_samples = source->has_invalid_samples;
  self->controls = source->controls;
  copy_input (self, source);
  if (source->output_position > 0)
    self->fade = drain_into_cross_fade (&self->arena, source);
}

bool
se_enhancer_has_config (const SeEnhancer *self, const SeConfig *config)
{
  const SeConfig a = se_config_resolve (&self->params.config, &self->stream),
                 b = se_config_resolve (config, &self->stream);
  return a.gain == b.gain && a.snr == b.snr && a.noise == b.noise && a.framing == b.framing &&
         a.presence_weighting == b.presence_weighting && a.lookahead == b.lookahead &&
         a.noise_window == b.noise_window && a.snr_smoothing == b.snr_smoothing &&
         a.min_snr == b.min_snr && a.remove_hum == b.remove_hum && a.keep_dtmf == b.keep_dtmf &&
         (a.link_channels == b.link_channels || self->stream.channel_count == 1);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "speech_segments.h"

/* Returns the absolute difference, so that a backward timestamp jump also counts as a pause. */
static uint64_t
get_time_distance (uint64_t a, uint64_t b)
{
  return a > b ? a - b : b - a;
}

/* Returns true if a segment closed before this frame, which may also open the next segment. */
static bool
update_segment (SeSpeechSegmenter *self, const SeSettings *settings, bool is_above_threshold,
                uint64_t start, uint64_t end)
{
  const uint64_t hangover = settings->speech_hold, pause_end = is_above_threshold ? start : end;
  if (get_time_distance (self->burst_end, pause_end) > hangover)
    self->is_voice_active = self->is_in_burst = false;

  /* A burst that started within `hangover` keeps the segment open, because it may still reach
   * `speech_min_duration`. */
  const bool is_same_burst = is_above_threshold && self->is_in_burst;
  const bool has_closed = self->is_segment_open && !is_same_burst &&
                          get_time_distance (self->segment_end, pause_end) > hangover;
  self->is_segment_open &= !has_closed;
  self->is_in_burst = is_above_threshold;
  if (!is_above_threshold)
    return has_closed;

  self->is_voice_active = true;
  self->burst_end = end;
  if (!is_same_burst)
    self->burst_start = start;
  if (get_time_distance (self->burst_start, end) >= settings->speech_min_duration) {
    self->is_segment_open = true;
    self->segment_end = self->long_burst_end = end;
  } else if (get_time_distance (self->long_burst_end, self->burst_start) <= hangover) {
    self->segment_end = end;
  }
  return has_closed;
}

static void
report_boundary (SeSpeechSegmenter *self, SeSpeechCallback callback, bool is_speech, uint64_t time)
{
  self->is_start_reported = is_speech;
  callback.function (callback.user_data, is_speech, time);
}

void
se_segmenter_add_frame (SeSpeechSegmenter *self, const SeSettings *settings, float probability,
                        uint64_t start, uint64_t end, SeSpeechCallback callback)
{
  const bool is_above_threshold = probability > settings->speech_threshold;
  const uint64_t previous_end = self->segment_end;
  if (update_segment (self, settings, is_above_threshold, start, end) && self->is_start_reported)
    report_boundary (self, callback, false, previous_end);
  if (settings->post_speech_events && self->is_segment_open && is_above_threshold &&
      !self->is_start_reported)
    report_boundary (self, callback, true, self->burst_start);
}

void
se_segmenter_finish (SeSpeechSegmenter *self, SeSpeechCallback callback)
{
  const SeSpeechSegmenter last = *self;
  *self = (SeSpeechSegmenter){};
  if (last.is_start_reported)
    report_boundary (self, callback, false, last.segment_end);
}

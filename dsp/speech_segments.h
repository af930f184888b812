/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts per-frame speech probabilities to a voice activity flag and to speech segments, with a
 * hangover of `speech_hold`. Times are in nanoseconds. */
#pragma once

#include "settings.h"

/* Receives the start (`is_speech` is true) and the end of each segment, alternately. */
typedef struct {
  void (*function) (void *user_data, bool is_speech, uint64_t time);
  void *user_data;
} SeSpeechCallback;

/* A burst is a sequence of consecutive STFT frames above `speech_threshold`. It is long if it lasts
 * at least `speech_min_duration`. The initial state is all zeros. */
typedef struct {
  /* Set from a burst's first frame, whatever its duration, since a flag cannot be backdated. */
  bool is_voice_active;
  bool is_in_burst;
  uint64_t burst_start, burst_end;

  /* A long burst opens a segment. A short one extends it only if it starts within `speech_hold` of
   * `long_burst_end`. */
  bool is_segment_open;
  uint64_t long_burst_end;
  uint64_t segment_end; /* the end of the last burst that extended the segment */

  bool is_start_reported; /* and the matching end is not reported yet */
} SeSpeechSegmenter;

/* Adds the frame from `start` to `end`. `callback` receives the start of a segment only if
 * `settings->post_speech_events` is set. */
void se_segmenter_add_frame (SeSpeechSegmenter *segmenter, const SeSettings *settings,
                             float probability, uint64_t start, uint64_t end,
                             SeSpeechCallback callback);

/* Reports the end of a segment whose start was reported, and restores the initial state. */
void se_segmenter_finish (SeSpeechSegmenter *segmenter, SeSpeechCallback callback);

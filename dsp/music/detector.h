/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detects foreground music: seconds of it, about as loud as the speech, with no speech over it.
 *
 *   input, enhanced, speech probability -> analyzer -> classifier -> segmenter -> segments
 *
 * Its memory is constant. */
#pragma once

#include "music/segmenter.h"

constexpr double SE_MUSIC_DELAY = 18; /* seconds */

typedef struct SeMusicDetector SeMusicDetector;

/* `on_segment` gets each edge of a segment at most SE_MUSIC_DELAY after its fade starts. `weights`
 * is normally se_music_weights. */
SeMusicDetector *se_music_detector_new (int rate, int channel_count, const float *weights,
                                        SeKeptSegmentFunc *on_segment, void *user_data);
void se_music_detector_free (SeMusicDetector *self);

/* The parameters are those of se_music_analyzer_add_samples. */
void se_music_detector_add_samples (SeMusicDetector *self, const float *input,
                                    const float *enhanced, int sample_count,
                                    float speech_probability);

/* Adds a frame from another analyzer, instead of samples. `detector` is an SeMusicDetector. */
SeMusicFrameFunc se_music_detector_add_frame;

/* Ends the stream, and reports the remaining segments. */
void se_music_detector_finish (SeMusicDetector *self);

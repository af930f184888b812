/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides whether two channels are a stereo image, which is linked, or separate microphones. */
#pragma once

#include "base/frame.h"

/* Weighted sums over the voice band and over one block of frames. */
typedef struct {
  float speech[2], noise[2]; /* each channel's powers */
  float product;             /* of the two channels' speech magnitudes */
} SeLinkBlock;

typedef struct {
  bool is_linked;
  bool needs_standby; /* A changeover may follow, so the other state's SNR estimators must run. */

  int voice_first_bin, voice_end_bin;
  int stride, stride_phase; /* One frame in `stride` is added to `block`. */
  int frame_count;          /* in `block` */
  SeLinkBlock block;

  float peak_speech[2]; /* decaying maxima of `block.speech` */
  bool has_level_differences;
  float min_difference_db, max_difference_db; /* of channel 0 over channel 1, in recent blocks */
  int score;                                  /* votes for a changeover minus votes against it */
  int ignored_blocks_left, startup_blocks_left, standby_blocks_left;
  int standby_block_count; /* consecutive, up to the length of the warm-up */
} SeLinkDetector;

void se_link_detector_init (SeLinkDetector *detector, const SeParams *params)
    SE_PER_CPU (se_link_detector_init);

/* Takes the two `frames` after their a priori SNR has been estimated. */
void se_link_detector_update (SeLinkDetector *detector, const SeFrame frames[2])
    SE_PER_CPU (se_link_detector_update);

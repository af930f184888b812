/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills a channel's SeChannelReport from its frame. */
#pragma once

#include "chain/vad.h"

typedef struct {
  SeVad vad;
  float *mean_gain; /* per bin: the mean of the real and imaginary parts' gains */
} SeReporter;

void se_reporter_init (SeReporter *reporter, SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_reporter_init);

/* `is_snr_shared` is as in se_vad_update. */
void se_reporter_fill_report (SeReporter *reporter, const SeFrame *frame, bool is_snr_shared,
                              SeChannelReport *report) SE_PER_CPU (se_reporter_fill_report);

/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "chain/report.h"

#include "base/bins.h"

void
se_reporter_init (SeReporter *self, SeArena *arena, const SeParams *params)
{
  se_vad_init (&self->vad, arena, params);
  self->mean_gain = se_arena_alloc_floats (arena, params->bin_count);
}

void
se_reporter_fill_report (SeReporter *self, const SeFrame *frame, bool is_snr_shared,
                         SeChannelReport *report)
{
  const int bin_count = frame->bin_count;
  SE_FOR_VECTORS (k, bin_count)
    store (self->mean_gain + k,
           0.5f * (load (frame->real_part_gain + k) + load (frame->imag_part_gain + k)));
  *report = (SeChannelReport){
      .speech_probability = se_vad_update (&self->vad, frame, is_snr_shared),
      .noise_power = sum_bins (frame->noise, 0, bin_count) / (float)bin_count,
      .bins = {[SE_BINS_PRESENCE] = frame->presence,
               [SE_BINS_NOISE] = frame->noise,
               [SE_BINS_PRIOR_SNR] = frame->prior_snr,
               [SE_BINS_GAIN] = self->mean_gain},
  };
  if (!frame->spectrum->is_silent)
    report->speech_power =
        se_estimate_speech_power (frame, is_snr_shared, 0, bin_count) / (float)bin_count;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Channel linking, which gives all channels the same gains and so preserves the stereo image.
 *
 * Where the SNR estimator can be shared, the channels are combined into one frame for it. Each
 * channel then applies the maximum of all channels' gains, whether or not the estimator is shared.
 */
#pragma once

#include "base/frame.h"
#include "gain/rule.h"

typedef struct {
  int channel_count;
  int voice_first_bin, voice_end_bin;
  float activity_decay;
  float *activity; /* per channel: a decaying peak of its voice-band SNR, mapped to 0 to 1 */
  SeSpectrum *normalized_spectra; /* per channel; null if the estimator has no `push_spectra` */

  SeFrame frame; /* the combined frame, which points to the three members below */
  SeSpectrum spectrum;
  float *noise, *posterior_snr;
} SeChannelLink;

/* Returns how many of `linked_count` linked channels share one SNR estimator: all of them, or 1. */
int se_channel_link_get_group_size (const SeParams *params, int linked_count)
    SE_PER_CPU (se_channel_link_get_group_size);

void se_channel_link_init (SeChannelLink *link, SeArena *arena, const SeParams *params,
                           int channel_count, bool needs_spectra) SE_PER_CPU (se_channel_link_init);

/* Updates `activity` from the `newest` spectrum of each channel, and fills `normalized_spectra`. */
void se_channel_link_update_weights (SeChannelLink *link, const SeFrame *frames,
                                     const SeSpectrum *newest)
    SE_PER_CPU (se_channel_link_update_weights);

/* Combines `frames` into `link->frame`. Their noise estimates must be up to date, and at least one
 * must not be silent. */
void se_channel_link_combine_frames (SeChannelLink *link, const SeFrame *frames)
    SE_PER_CPU (se_channel_link_combine_frames);

/* Replaces every channel's gains with the per-bin maximum over the channels, so that a silent or
 * noisy channel cannot attenuate speech in another. */
void se_channel_link_apply_max_gains (const SeGains *const *gains, int channel_count, int bin_count)
    SE_PER_CPU (se_channel_link_apply_max_gains);

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages from spectra to gains, for one channel or for linked channels that share an SNR
 * estimator. */
#pragma once

#include "chain/channel_link.h"
#include "chain/link_detector.h"
#include "chain/presence.h"
#include "chain/report.h"
#include "gain/gain.h"
#include "noise/noise.h"
#include "snr/snr.h"

/* One instance of the SNR estimator. */
typedef struct {
  void *state;
  SeSnrEstimate estimate;
} SeSnrStage;

/* The stages that have separate state for each channel. */
typedef struct {
  SeNoiseStage noise;
  SeSnrStage snr; /* initialised only if the chain can be unlinked */
  SeGainStage gain;
  SePresence presence;
  SeReporter reporter;
} SeChannelStages;

typedef struct {
  const SeParams *params;
  int channel_count;
  SeFrame *frames;         /* one per channel */
  SeChannelStages *stages; /* one per channel */
  const SeSnrEstimator *snr;

  /* A linked chain takes its a priori SNR from `shared_snr`, and an unlinked chain from each
   * channel's stage. A single channel is unlinked. */
  bool is_linked;
  bool has_standby; /* The estimators of the other state run too, to adapt before a changeover. */
  SeChannelLink link;
  SeSnrStage shared_snr;
  SeLinkDetector *link_detector; /* null if `is_linked` is constant */
} SeChain;

/* With `detects_link`, which needs a `channel_count` of 2, the chain unlinks separate microphones.
 * Returns false, with a static message in `error`, if an estimator is not available. */
bool se_chain_init (SeChain *chain, SeArena *arena, const SeParams *params, int channel_count,
                    bool detects_link, const char **error) SE_PER_CPU (se_chain_init);

/* `queues[c]` is the look-ahead queue of channel c: `lookahead` + 1 spectra, the oldest first. */

/* Passes the newest spectrum of each queue to the SNR estimator. */
void se_chain_push_spectra (SeChain *chain, const SeSpectrum *const *queues)
    SE_PER_CPU (se_chain_push_spectra);

/* Computes the gains for the oldest spectrum of each queue, into `chain->frames`. */
void se_chain_compute_gains (SeChain *chain, const SeSpectrum *const *queues,
                             const SeControls *controls) SE_PER_CPU (se_chain_compute_gains);

/* Fills `*reports[c]` for each channel c. */
void se_chain_fill_reports (SeChain *chain, SeChannelReport *const *reports)
    SE_PER_CPU (se_chain_fill_reports);

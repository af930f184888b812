/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "snr/snr.h"

static const SeSnrEstimator *const estimators[] = {
    [SE_SNR_FUSED] = &se_fused,
    [SE_SNR_DECISION_DIRECTED] = &se_decision_directed,
    [SE_SNR_RECURSIVE] = &se_recursive,
#ifdef SE_WITH_LEARNED
    [SE_SNR_LEARNED] = &se_learned,
#else
    [SE_SNR_LEARNED] = nullptr,
#endif
};

const SeSnrEstimator *
se_get_snr_estimator (SeSnrKind kind)
{
  return estimators[kind];
}

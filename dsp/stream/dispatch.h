/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine does all the signal processing. Its sources are compiled once per instruction set, and
 * each copy is reached only through its SeEngineOps. */
#pragma once

#include "base/arena.h"
#include "base/params.h"

typedef struct SeEngine SeEngine;

/* A `hop` is `hop_size` samples of all channels, interleaved in the stream's format. */
typedef struct {
  const char *name;
  void (*init_thread_safety) ();
  SeEngine *(*create) (SeArena *arena, const SeParams *params, const SeStreamInfo *stream,
                       const char **error);
  /* Appends `hop` and queues its frame's spectrum. With `has_gap`, no frame that includes the hop
   * updates the noise estimate. Returns false if `hop` had invalid samples. */
  bool (*analyse_hop) (SeEngine *engine, const void *hop, bool has_gap);
  /* Enhances the oldest queued frame, and returns the output hop that it completes. */
  const void *(*enhance_frame) (SeEngine *engine, const SeControls *controls,
                                SeChannelReport *reports);
  /* Discards the buffered audio, and keeps the estimators' state. */
  void (*clear_audio) (SeEngine *engine);
  /* Restarts a channel's tracker from the noise `power` of the first `bin_count` bins. */
  void (*set_noise) (SeEngine *engine, int channel, const float *power, int bin_count);
  /* Copies a channel's noise estimate to `power`. Returns false if it has not converged. */
  bool (*get_noise) (const SeEngine *engine, int channel, float *power);
  /* Copies the mean noise estimate over the channels to `power`: the current one or, directly after
   * `clear_audio`, the long-term one. Returns false if no channel has an estimate. */
  bool (*get_mean_noise) (const SeEngine *engine, float *power);
} SeEngineOps;

/* Returns the fastest engine that this CPU supports, up to the one that SPECENHANCE_CPU names. */
const SeEngineOps *se_select_engine_ops ();

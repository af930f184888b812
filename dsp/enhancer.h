/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The speech enhancer, which maps interleaved samples to the same samples with less noise.
 *
 *   while (size > 0) {
 *     size_t consumed = se_enhancer_write (enhancer, data, size);
 *     data += consumed, size -= consumed;
 *     if (se_enhancer_is_frame_ready (enhancer))
 *       out += se_enhancer_process_frame (enhancer, &controls, out) * bytes_per_frame;
 *   }
 *   se_enhancer_drain (enhancer);
 *   while (se_enhancer_is_frame_ready (enhancer))
 *     out += se_enhancer_process_frame (enhancer, &controls, out) * bytes_per_frame;
 *
 * Lengths and positions are in samples per channel, and positions restart from 0 after each drain.
 * "Frame" means an STFT frame, except in "bytes per frame", which is GStreamer's term for the size
 * of one sample of every channel.
 *
 * No object is thread-safe. Only the constructors and se_enhancer_transfer_state allocate. If
 * allocation fails, se_statistics_new and se_enhancer_transfer_state abort, as GLib does. */
#pragma once

#include "types.h"

typedef struct SeEnhancer SeEnhancer;

/* Installs FFTW's planner lock. Call it once, as early as possible, in a process where several
 * threads may use FFTW. */
void se_init_thread_safety ();

/* Returns `config` with its automatic values resolved. SE_NOISE_AUTO remains, since it names the
 * default tracker, and SE_LINK_AUTO remains if `stream` is null. */
SeConfig se_config_resolve (const SeConfig *config, const SeStreamInfo *stream);

/* Returns the default of SeControls.reduction for the selected estimators, in dB. */
double se_config_get_default_reduction (const SeConfig *config);

/* Returns the maximum delay of any sample, in samples at `rate`. */
int se_config_get_latency (const SeConfig *config, int rate);

/* Stores a static message in `warnings` for each setting that the selected estimators ignore, and
 * returns the number of messages. */
constexpr int SE_MAX_CONFIG_WARNINGS = 8;
int se_config_get_warnings (const SeConfig *config, const char *warnings[SE_MAX_CONFIG_WARNINGS]);

extern const char se_out_of_memory_message[], se_invalid_samples_message[];

/* Returns null, with a static message in `error`, if an estimator is not available or allocation
 * fails. */
SeEnhancer *se_enhancer_new (const SeConfig *config, const SeStreamInfo *stream,
                             const char **error);

/* Like se_enhancer_new, but the enhancer keeps no past input. It needs less memory, and cannot be
 * an argument of se_enhancer_transfer_state. */
SeEnhancer *se_enhancer_new_without_history (const SeConfig *config, const SeStreamInfo *stream,
                                             const char **error);
void se_enhancer_free (SeEnhancer *enhancer);

/* Returns the number of samples per channel between frames. The latency is a multiple of it. */
int se_enhancer_get_hop_size (const SeEnhancer *enhancer);

/* Returns the name of the instruction set in use, as SPECENHANCE_CPU spells it. */
const char *se_enhancer_get_cpu_path (const SeEnhancer *enhancer);

/* Restores the initial state and applies `profile`, without allocating. With `keep_noise`, a
 * channel whose noise estimate has converged keeps that estimate instead of `profile`. */
void se_enhancer_reset (SeEnhancer *enhancer, const double *profile, int entry_count,
                        bool keep_noise);

/* Returns true if `config` resolves to the configuration that `enhancer` runs. */
bool se_enhancer_has_config (const SeEnhancer *enhancer, const SeConfig *config);

/* Makes a new `enhancer` continue the stream of `source`, with a short cross-fade. Both must have
 * the same SeStreamInfo. Several frames may then be ready before `enhancer` accepts input, and
 * `source` may only be freed. */
void se_enhancer_transfer_state (SeEnhancer *enhancer, SeEnhancer *source);

/* Consumes up to `size` bytes, stopping when a frame is ready, and returns the number consumed.
 * Null `data` stands for a gap, which is read as zeros. */
size_t se_enhancer_write (SeEnhancer *enhancer, const void *data, size_t size);

/* Marks the end of the input: frames stay ready until every sample has been output. Positions then
 * restart from 0, and the estimators keep their state. */
void se_enhancer_drain (SeEnhancer *enhancer);

bool se_enhancer_is_frame_ready (const SeEnhancer *enhancer);

/* Processes one frame, and returns the number of samples per channel written to `out`, which is at
 * most one hop. */
int se_enhancer_process_frame (SeEnhancer *enhancer, const SeControls *controls, void *out);

/* Returns the last frame's report, or null if that frame covered no input or `report_enabled` was
 * false. */
const SeFrameReport *se_enhancer_get_report (const SeEnhancer *enhancer);

/* Returns the position of the end of the input written so far. */
int64_t se_enhancer_get_input_position (const SeEnhancer *enhancer);

/* Returns the position of the first sample that the next frame's report will cover. */
int64_t se_enhancer_get_processing_position (const SeEnhancer *enhancer);

/* Returns the number of samples per channel that become available once `size` more bytes are
 * written. */
size_t se_enhancer_get_output_size (const SeEnhancer *enhancer, size_t size);

/* Returns true if any input sample so far was NaN or exceeded SE_MAX_SAMPLE_VALUE. */
bool se_enhancer_has_invalid_samples (const SeEnhancer *enhancer);

/* Restarts the noise trackers from `profile`. Bins above its last entry are estimated from the
 * input, and an `entry_count` of 0 changes nothing. */
void se_enhancer_set_profile (SeEnhancer *enhancer, const double *profile, int entry_count);

/* Initialises each channel's noise estimate from that of `source`, where it has converged. */
void se_enhancer_copy_noise_estimate (SeEnhancer *enhancer, const SeEnhancer *source);

/* The noise power per bin, averaged over the channels. It holds no pointer into the enhancer. */
typedef struct {
  int rate;
  int bin_count;                            /* 0 if there is no estimate */
  float power[SE_PROFILE_MAX_ENTRIES + 15]; /* the bins at SE_MAX_RATE, padded to whole vectors */
} SeNoiseSnapshot;

void se_enhancer_get_noise_snapshot (const SeEnhancer *enhancer, SeNoiseSnapshot *snapshot);

/* Fills `profile`, and returns its number of entries. */
int se_snapshot_to_profile (const SeNoiseSnapshot *snapshot,
                            double profile[SE_PROFILE_MAX_ENTRIES]);

/* Accumulates frame reports, and returns their means in the units of the bus messages. */
typedef struct SeStatistics SeStatistics;

typedef struct {
  double speech_probability;
  double noise_level; /* dBFS */
  double snr;         /* dB */
} SeLevels;

constexpr int SE_ALL_CHANNELS = -1;

SeStatistics *se_statistics_new (const SeConfig *config, const SeStreamInfo *stream);
void se_statistics_free (SeStatistics *statistics);
void se_statistics_clear (SeStatistics *statistics);

/* Bit i of `quantity_mask` also accumulates the per-bin array of SeBinQuantity i. */
void se_statistics_add_report (SeStatistics *statistics, const SeFrameReport *report,
                               unsigned quantity_mask);

/* `channel` is an index or SE_ALL_CHANNELS. */
SeLevels se_statistics_get_levels (const SeStatistics *statistics, int channel);
int se_statistics_get_bin_count (const SeStatistics *statistics);
double se_statistics_get_bin_width (const SeStatistics *statistics);

/* Presence and gain are linear, the a priori SNR is in dB, and noise is in a profile's units. */
double se_statistics_get_bin_mean (const SeStatistics *statistics, SeBinQuantity quantity, int bin);

/* Returns the size in bytes of one sample of every channel. */
size_t se_get_bytes_per_frame (const SeStreamInfo *stream);

/* Returns the mean square of `sample_count` interleaved samples per channel, over all channels,
 * with full scale at 1. */
double se_compute_mean_square (const SeStreamInfo *stream, const void *data, size_t sample_count);

/* Converts a power ratio to dB, with a floor of -120 dB. */
double se_power_to_db (double ratio);

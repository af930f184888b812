/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libspecenhance removes noise from speech. This header is C99 and C++.
 *
 *   const char *error;
 *   SpecEnhance *enhancer = specenhance_create (48000, 1, "preset=call reduction=20", &error);
 *   if (!enhancer)
 *     fprintf (stderr, "%s\n", error);
 *   ...
 *   specenhance_process (enhancer, samples, samples, frame_count);
 *   ...
 *   specenhance_destroy (enhancer);
 *
 * Audio is interleaved float with full scale at 1. A frame is one sample of every channel.
 *
 * Enhancers are independent, and any threads may create and destroy them at the same time. The
 * functions that are marked "Any thread" may run during other calls on the same enhancer. The
 * others need one thread at a time. After specenhance_create, no successful call allocates memory,
 * takes a lock or makes a system call, except specenhance_destroy.
 *
 * A function that fails stores a message in `*error`, unless `error` is NULL. The library owns the
 * message, which is valid until the calling thread's next failure or its exit. */
#ifndef SPECENHANCE_H
#define SPECENHANCE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct SpecEnhance SpecEnhance;

/* Returns an enhancer for 8000 to 192000 Hz and 1 to 64 channels, or NULL on failure. `options` has
 * the element's properties as NAME=VALUE pairs, as gst-launch takes them; NULL selects the
 * defaults. `preset=NAME` applies a preset before the other pairs, and `@preset=NAME` after them.
 */
SpecEnhance *specenhance_create (int sample_rate, int channel_count, const char *options,
                                 const char **error);

/* Frees `enhancer`, which may be NULL. */
void specenhance_destroy (SpecEnhance *enhancer);

/* Reads `frame_count` frames from `input` and writes as many to `output`, delayed by the latency.
 * `output` may equal `input`; otherwise they must not overlap. The audio does not depend on how the
 * stream is divided into calls. */
void specenhance_process (SpecEnhance *enhancer, const float *input, float *output,
                          size_t frame_count);

/* Ends the stream, and writes its last specenhance_get_latency frames to `output`. Further input
 * starts a new stream, for which the estimators keep their state. */
void specenhance_drain (SpecEnhance *enhancer, float *output);

/* Discards the delayed audio and the estimators' state, except for a frozen noise estimate. The
 * options keep their current values. */
void specenhance_reset (SpecEnhance *enhancer);

/* Changes `reduction`, `bypass`, `residual` or `freeze-noise`, with a cross-fade. The other options
 * are constant. Returns 0, or -1 on failure. Any thread. */
int specenhance_set_option (SpecEnhance *enhancer, const char *name, const char *value,
                            const char **error);

/* Sets `reduction` from a number, limited to 60 dB. A negative value or NaN restores the value that
 * `enhancer` was created with. Any thread. */
void specenhance_set_reduction (SpecEnhance *enhancer, double decibels);

/* Returns the constant delay from input to output, in frames. Any thread. */
int specenhance_get_latency (const SpecEnhance *enhancer);

/* Returns the probability, from 0 to 1, that the newest analysed audio has speech in any channel.
 * Any thread. */
float specenhance_get_speech_probability (const SpecEnhance *enhancer);

/* Receives the start (`is_speech` is 1) and the end (0) of each speech segment, alternately.
 * `seconds` is the position in the input since the start of the stream. */
typedef void SpecEnhanceSpeechCallback (void *user_data, int is_speech, double seconds);

/* Sets the function that specenhance_process, _drain and _reset call, or none if it is NULL. The
 * function may call only the "Any thread" functions on `enhancer`. */
void specenhance_set_speech_callback (SpecEnhance *enhancer, SpecEnhanceSpeechCallback *callback,
                                      void *user_data);

/* Returns a static message for each `index` from 0, and then NULL. There is one for each option
 * that the selected estimators ignore, and a last one once the input has had invalid samples, such
 * as NaN, which are read as 0. Any thread. */
const char *specenhance_get_warning (const SpecEnhance *enhancer, int index);

/* Returns the library's version, such as "1.2.3". */
const char *specenhance_get_version (void);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif

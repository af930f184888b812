/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gstreamer-fft-1.0: slower than FFTW, but LGPL. */
#include <gst/fft/gstfftf32.h>

#include "base/fft.h"

struct SeFft {
  int bin_count;
  GstFFTF32 *forward, *inverse;
  float *packed; /* the spectrum, interleaved */
};

/* GstFFTF32 objects share no state, so no lock is needed. */
void
se_fft_init_thread_safety ()
{
}

static void
free_plan (void *plan)
{
  gst_fft_f32_free (plan);
}

static GstFFTF32 *
get_plan (SeArena *arena, int size, gboolean inverse)
{
  void **plan = se_arena_alloc_slot (arena, free_plan);
  if (!*plan)
    *plan = gst_fft_f32_new (size, inverse);
  return *plan;
}

SeFft *
se_fft_new (SeArena *arena, int size)
{
  SeFft *self = se_arena_alloc (arena, sizeof *self);
  self->bin_count = size / 2 + 1;
  self->packed = se_arena_alloc_floats (arena, 2 * se_pad_count (self->bin_count));
  self->forward = get_plan (arena, size, FALSE);
  self->inverse = get_plan (arena, size, TRUE);
  return self;
}

void
se_fft_forward (SeFft *self, const float *samples, float *re, float *im)
{
  gst_fft_f32_fft (self->forward, samples, (GstFFTF32Complex *)self->packed);
  SE_FOR_VECTORS (k, self->bin_count) {
    const VecPair bin = load_pairs (self->packed + 2 * k);
    const Vec is_in_range = mask_to_float (get_lane_indices () + k < self->bin_count);
    store (re + k, bin.even * is_in_range);
    store (im + k, bin.odd * is_in_range);
  }
}

void
se_fft_inverse (SeFft *self, const float *re, const float *im, float *samples)
{
  SE_FOR_VECTORS (k, self->bin_count)
    store_pairs (self->packed + 2 * k, load (re + k), load (im + k));
  gst_fft_f32_inverse_fft (self->inverse, (GstFFTF32Complex *)self->packed, samples);
}

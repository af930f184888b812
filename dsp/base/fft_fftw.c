/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The real FFT as FFTW's complex FFT of half the size, with the even and odd samples as its real
 * and imaginary parts. Separating their spectra here is faster than FFTW's real transform, and
 * also deinterleaves `re` and `im`. */
#include "base/fft.h"
#include "base/fftw_plans.h"
#include "simd/vmath.h"

/* With FFTW_ESTIMATE, FFTW plans a longer transform than this poorly if its size is a multiple of
 * 3: 768 takes 5.3 times as long as 256. Such a transform is computed as three transforms and a
 * radix-3 pass. FFTW_MEASURE would delay the start and make the output vary between runs. */
constexpr int MAX_UNSPLIT_SIZE = 512;

#define LANE_REAL_PART(i) ((i) & ~1)
#define LANE_IMAG_PART(i) ((i) | 1)
#define LANE_OTHER_PART(i) ((i) ^ 1)

struct SeFft {
  int half_size;
  int third_size; /* half_size / 3 if the complex transform is split, and 0 otherwise */
  SeFftwPlans plans;
  float *packed;        /* the complex spectrum, interleaved */
  float *cosine, *sine; /* of pi k / half_size */
  /* For a split transform: its three inputs; and for the second and third transforms, j = 1 and 2,
   * the cosine and sine of 2 pi j k / half_size, interleaved. */
  float *decimated, *twiddles[2];
};

typedef struct {
  Vec re, im;
} Complex;

void
se_fft_init_thread_safety ()
{
  se_fftw_install_planner_lock ();
}

static void
init_split_transform (SeFft *self, SeArena *arena)
{
  self->third_size = self->half_size / 3;
  self->decimated = se_arena_alloc_floats (arena, 2 * self->half_size);
  for (int j = 1; j <= 2; j++) {
    float *twiddles = self->twiddles[j - 1] = se_arena_alloc_floats (arena, 2 * self->third_size);
    for (int k = 0; k < self->third_size; k++) {
      twiddles[2 * k] = (float)cos (2 * SE_PI * j * k / self->half_size);
      twiddles[2 * k + 1] = (float)sin (2 * SE_PI * j * k / self->half_size);
    }
  }
}

SeFft *
se_fft_new (SeArena *arena, int size)
{
  SeFft *self = se_arena_alloc (arena, sizeof *self);
  const int half_size = self->half_size = size / 2;
  self->packed = se_arena_alloc_floats (arena, size + 2);
  self->cosine = se_arena_alloc_floats (arena, half_size / 2 + 1);
  self->sine = se_arena_alloc_floats (arena, half_size / 2 + 1);
  for (int k = 0; k < se_pad_count (half_size / 2 + 1); k++) {
    self->cosine[k] = (float)cos (SE_PI * k / half_size);
    self->sine[k] = (float)sin (SE_PI * k / half_size);
  }
  /* Each third must be whole vectors, because combine_thirds works in place. */
  if (half_size > MAX_UNSPLIT_SIZE && size % (3 * SE_PADDING) == 0)
    init_split_transform (self, arena);
  self->plans = se_fftw_get_plans (arena, self->third_size > 0 ? self->third_size : half_size);
  return self;
}

/* In three consecutive vectors, the complex numbers 3 n + PHASE are all in different lanes. Two
 * blends therefore collect them, and one permutation sorts them. */
#define LANE_BLEND(i, vector) ((i) + (((vector) * SE_LANES + (i)) / 2 % 3 == PHASE) * SE_LANES)
#define LANE_BLEND_SECOND(i) LANE_BLEND (i, 1)
#define LANE_BLEND_THIRD(i) LANE_BLEND (i, 2)
#define LANE_SORTED(i) ((2 * ((i) / 2 * 3 + PHASE) + (i) % 2) % SE_LANES)
#define STORE_PHASE(destination, a, b, c, phase)                                                   \
  do {                                                                                             \
    constexpr int PHASE = phase;                                                                   \
    const Vec blended = SE_SHUFFLE (SE_SHUFFLE (a, b, LANE_BLEND_SECOND), c, LANE_BLEND_THIRD);    \
    store (destination, SE_SHUFFLE (blended, blended, LANE_SORTED));                               \
  } while (false)

/* Copies complex number 3 n + j of `input` to index n of third j of `decimated`. */
static void
decimate_by_three (const SeFft *self, const float *input)
{
  const int length = 2 * self->third_size;
  SE_FOR_VECTORS (n, length) {
    const Vec a = load (input + 3 * n), b = load (input + 3 * n + SE_LANES),
              c = load (input + 3 * n + 2 * SE_LANES);
    STORE_PHASE (self->decimated + n, a, b, c, 0);
    STORE_PHASE (self->decimated + length + n, a, b, c, 1);
    STORE_PHASE (self->decimated + 2 * length + n, a, b, c, 2);
  }
}

/* Multiplies interleaved complex numbers by i or -i, as `signs` selects. */
static inline Vec
rotate_quarter_turn (Vec z, Vec signs)
{
  return SE_SHUFFLE (z, z, LANE_OTHER_PART) * signs;
}

static inline Vec
apply_twiddles (Vec z, Vec twiddles, Vec signs)
{
  return z * SE_SHUFFLE (twiddles, twiddles, LANE_REAL_PART) +
         rotate_quarter_turn (z, signs) * SE_SHUFFLE (twiddles, twiddles, LANE_IMAG_PART);
}

/* The radix-3 pass of a decimation in time. `direction` is FFTW_FORWARD or FFTW_BACKWARD. */
static void
combine_thirds (const SeFft *self, float *values, int direction)
{
  const int length = 2 * self->third_size;
  const Vec signs = __builtin_convertvector (direction * (2 * (get_lane_indices () & 1) - 1), Vec);
  SE_FOR_VECTORS (n, length) {
    const Vec a = load (values + n);
    const Vec b = apply_twiddles (load (values + length + n), load (self->twiddles[0] + n), signs);
    const Vec c =
        apply_twiddles (load (values + 2 * length + n), load (self->twiddles[1] + n), signs);
    const Vec center = a - 0.5f * (b + c),
              offset = rotate_quarter_turn (b - c, sqrtf (0.75f) * signs);
    store (values + n, a + (b + c));
    store (values + length + n, center + offset);
    store (values + 2 * length + n, center - offset);
  }
}

/* The complex transform of half_size. `input` and `output` must not overlap. */
static void
transform_complex (const SeFft *self, const float *input, float *output, int direction)
{
  fftwf_plan plan = direction == FFTW_FORWARD ? self->plans.forward : self->plans.inverse;
  if (self->third_size == 0) {
    fftwf_execute_dft (plan, (fftwf_complex *)input, (fftwf_complex *)output);
    return;
  }
  decimate_by_three (self, input);
  for (int first = 0; first < self->half_size; first += self->third_size)
    fftwf_execute_dft (plan, (fftwf_complex *)self->decimated + first,
                       (fftwf_complex *)output + first);
  combine_thirds (self, output, direction);
}

/* Converts bins k (`low`) and half_size - k (`high`) between the packed and the real spectrum, in
 * place. The sign of `cosine` selects the direction. */
static inline void
apply_butterfly (Complex *low, Complex *high, Vec cosine, Vec sine, float scale)
{
  const Complex even = {low->re + high->re, low->im - high->im};
  const Complex odd = {low->im + high->im, high->re - low->re};
  const Complex rotated = {cosine * odd.re + sine * odd.im, cosine * odd.im - sine * odd.re};
  *low = (Complex){scale * (even.re + rotated.re), scale * (even.im + rotated.im)};
  *high = (Complex){scale * (even.re - rotated.re), scale * (rotated.im - even.im)};
}

void
se_fft_forward (SeFft *self, const float *samples, float *re, float *im)
{
  const int half_size = self->half_size;
  float *packed = self->packed;
  transform_complex (self, samples, packed, FFTW_FORWARD);
  memcpy (packed + 2 * half_size, packed, sizeof (fftwf_complex));

  SE_FOR_VECTORS (k, half_size / 2 + 1) {
    const int mirror = half_size - k - (SE_LANES - 1);
    const VecPair ascending = load_pairs (packed + 2 * k),
                  descending = load_pairs (packed + 2 * mirror);
    Complex low = {ascending.even, ascending.odd},
            high = {reverse_lanes (descending.even), reverse_lanes (descending.odd)};
    apply_butterfly (&low, &high, load (self->cosine + k), load (self->sine + k), 0.5f);
    store (re + k, low.re);
    store (im + k, low.im);
    store (re + mirror, reverse_lanes (high.re));
    store (im + mirror, reverse_lanes (high.im));
  }
}

void
se_fft_inverse (SeFft *self, const float *re, const float *im, float *samples)
{
  const int half_size = self->half_size;
  float *packed = self->packed;

  SE_FOR_VECTORS (k, half_size / 2 + 1) {
    const int mirror = half_size - k - (SE_LANES - 1);
    Complex low = {load (re + k), load (im + k)};
    Complex high = {reverse_lanes (load (re + mirror)), reverse_lanes (load (im + mirror))};
    apply_butterfly (&low, &high, -load (self->cosine + k), load (self->sine + k), 1);
    store_pairs (packed + 2 * k, low.re, low.im);
    store_pairs (packed + 2 * mirror, reverse_lanes (high.re), reverse_lanes (high.im));
  }
  transform_complex (self, packed, samples, FFTW_BACKWARD);
}

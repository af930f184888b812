/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Denoises 48 kHz mono floats from stdin to stdout, with the options in the first argument. The
 * output has the input's length and alignment. This file is valid C99 and C++. */
#include <specenhance.h>
#include <stdio.h>
#include <stdlib.h>

/* Writes `samples`, except for the first `*skip_count` of the stream. */
static void
write_samples (const float *samples, size_t count, size_t *skip_count)
{
  const size_t offset = count < *skip_count ? count : *skip_count;
  *skip_count -= offset;
  if (fwrite (samples + offset, sizeof (float), count - offset, stdout) != count - offset)
    exit (EXIT_FAILURE);
}

int
main (int argc, char **argv)
{
  static float samples[48000]; /* longer than any latency */
  const char *error;
  SpecEnhance *enhancer = specenhance_create (48000, 1, argc > 1 ? argv[1] : NULL, &error);
  if (!enhancer) {
    (void)fprintf (stderr, "%s\n", error);
    return EXIT_FAILURE;
  }
  const size_t latency = (size_t)specenhance_get_latency (enhancer);
  size_t skip_count = latency;
  while (!feof (stdin) && !ferror (stdin)) {
    const size_t count = fread (samples, sizeof (float), 480, stdin);
    specenhance_process (enhancer, samples, samples, count);
    write_samples (samples, count, &skip_count);
  }
  specenhance_drain (enhancer, samples);
  write_samples (samples, latency, &skip_count);
  specenhance_destroy (enhancer);
  return ferror (stdin) ? EXIT_FAILURE : EXIT_SUCCESS;
}

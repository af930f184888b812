/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The C part of benchmark.py.
 *
 *   measure INTERFACE OPTIONS RATE CHANNEL_COUNT BLOCK_SIZE SECONDS STREAM_COUNT
 *
 * INTERFACE is element, library or ladspa; for ladspa, OPTIONS is the preset's index. The program
 * creates the streams, gives each a block of noisy speech in turn, and prints the CPU seconds of
 * creation, the CPU seconds of processing, and the heap bytes of the streams. */
#define _POSIX_C_SOURCE 200809L
#include <gst/audio/audio.h>
#include <gst/check/gstharness.h>
#include <malloc.h>
#include <time.h>

#include "fixture.h"
#include "ladspa_host.h"

constexpr double LOOP_SECONDS = 4;

typedef struct {
  const char *options;
  int rate, channel_count, block_size;
  float *interleaved, *output;
  float *planes[2], *output_planes[2]; /* for LADSPA */
} Setup;

typedef struct {
  const char *name;
  void *(*create) (const Setup *setup);
  /* Processes the block at `offset` of the input, which is at `position` of the stream. */
  void (*process) (void *stream, const Setup *setup, int offset, int64_t position);
} Interface;

static void *
create_element (const Setup *setup)
{
  g_autofree gchar *description = g_strconcat ("specenhance ", setup->options, nullptr);
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_parse_launch (description, nullptr));
  GstHarness *harness = gst_harness_new_with_element (element, "sink", "src");
  gst_harness_set_drop_buffers (harness, TRUE);
  gst_harness_set_src_caps (
      harness, gst_caps_new_simple ("audio/x-raw", "format", G_TYPE_STRING, GST_AUDIO_NE (F32),
                                    "layout", G_TYPE_STRING, "interleaved", "rate", G_TYPE_INT,
                                    setup->rate, "channels", G_TYPE_INT, setup->channel_count,
                                    "channel-mask", GST_TYPE_BITMASK,
                                    (guint64)(setup->channel_count == 2 ? 3 : 0), nullptr));
  return harness;
}

static void
process_element (void *harness, const Setup *setup, int offset, int64_t position)
{
  const gsize size = sizeof (float) * setup->block_size * setup->channel_count;
  GstBuffer *buffer = gst_buffer_new_wrapped_full (
      GST_MEMORY_FLAG_READONLY, setup->interleaved + offset * setup->channel_count, size, 0, size,
      nullptr, nullptr);
  GST_BUFFER_PTS (buffer) = gst_util_uint64_scale_int (position, GST_SECOND, setup->rate);
  const GstFlowReturn flow = gst_harness_push (harness, buffer);
  g_assert_true (flow == GST_FLOW_OK);
}

static void *
create_library (const Setup *setup)
{
  return create_enhancer (setup->rate, setup->channel_count, setup->options);
}

static void
process_library (void *enhancer, const Setup *setup, int offset, int64_t position)
{
  specenhance_process (enhancer, setup->interleaved + offset * setup->channel_count, setup->output,
                       setup->block_size);
}

static void *
create_ladspa (const Setup *setup)
{
  LadspaHost *host = g_new (LadspaHost, 1);
  open_ladspa_host (host, setup->rate, setup->channel_count);
  host->preset = (float)g_ascii_strtod (setup->options, nullptr);
  return host;
}

static void
process_ladspa (void *host, const Setup *setup, int offset, int64_t position)
{
  run_ladspa_host (host, setup->planes, setup->output_planes, offset, setup->block_size);
}

/* Fills the buffers of `setup` with one loop of input plus one block, and returns the loop's
 * length. Each channel has the same speech in its own noise. */
static int
generate_input (Setup *setup)
{
  const Audio speech =
      resample_audio (slice_audio (load_speech (RATE), 0, LOOP_SECONDS), setup->rate);
  const int length = speech.length + setup->block_size, channel_count = setup->channel_count;
  setup->interleaved = allocate_temporary (length * channel_count, sizeof (float));
  setup->output = allocate_temporary (setup->block_size * channel_count, sizeof (float));
  for (int c = 0; c < 2; c++) {
    setup->planes[c] = allocate_temporary (length, sizeof (float));
    setup->output_planes[c] = allocate_temporary (length, sizeof (float));
  }
  uint64_t random_state = 1;
  for (int n = 0; n < length; n++) {
    for (int c = 0; c < channel_count; c++) {
      const float noise = 0.06f * ((float)sample_uniform (&random_state) - 0.5f);
      setup->interleaved[n * channel_count + c] = setup->output_planes[c % 2][n] =
          setup->planes[c % 2][n] = speech.samples[n % speech.length] + noise;
    }
  }
  return speech.length;
}

static double
get_cpu_seconds ()
{
  struct timespec now;
  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double
get_heap_bytes ()
{
  const struct mallinfo2 info = mallinfo2 ();
  return (double)(info.uordblks + info.hblkhd);
}

static void
measure_interface (const Interface *interface, Setup *setup, double seconds, int stream_count)
{
  const int loop_length = generate_input (setup);
  void **streams = allocate_temporary (stream_count, sizeof *streams);
  interface->create (setup); /* loads the plugin and creates the shared FFT plans */

  const double initial_bytes = get_heap_bytes (), start_time = get_cpu_seconds ();
  for (int i = 0; i < stream_count; i++)
    streams[i] = interface->create (setup);
  const double creation_time = get_cpu_seconds ();
  int64_t position = 0;
  for (; (double)position < seconds * setup->rate; position += setup->block_size)
    for (int i = 0; i < stream_count; i++)
      interface->process (streams[i], setup, (int)(position % loop_length), position);
  /* The processing time is scaled to `seconds`, because the last block may end after it. */
  g_print ("%g %g %g\n", creation_time - start_time,
           (get_cpu_seconds () - creation_time) * seconds * setup->rate / (double)position,
           get_heap_bytes () - initial_bytes);
}

static int
parse_integer (const char *text)
{
  return (int)g_ascii_strtoll (text, nullptr, 10);
}

int
main (int argc, char **argv)
{
  static const Interface interfaces[] = {{"element", create_element, process_element},
                                         {"library", create_library, process_library},
                                         {"ladspa", create_ladspa, process_ladspa}};
  gst_init (nullptr, nullptr);
  g_assert_true (argc == 8);
  Setup setup = {argv[2], parse_integer (argv[3]), parse_integer (argv[4]),
                 parse_integer (argv[5])};
  for (int i = 0; i < ARRAY_LENGTH (interfaces); i++)
    if (g_str_equal (argv[1], interfaces[i].name))
      measure_interface (&interfaces[i], &setup, g_ascii_strtod (argv[6], nullptr),
                         parse_integer (argv[7]));
  return 0;
}

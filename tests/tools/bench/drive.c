/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmarks that gst-launch cannot run. FILE is a 16-bit WAV file.
 *
 *   drive appsrc FILE ELEMENT LENGTH      pushes buffers of LENGTH audio frames through ELEMENT
 *   drive speex FILE                      runs SpeexDSP's preprocessor
 *   drive read FILE                       only reads FILE, as the baseline for `speex`
 *   drive path FILE                       prints the name of the CPU path in use
 *   drive buffers FILE ELEMENT            prints the mean and the worst time of a 10 ms buffer
 *   drive live FILE                       prints one row of the live-stream table */
#define _POSIX_C_SOURCE 200809L
#include <gst/app/app.h>
#include <gst/audio/audio.h>
#include <gst/check/gstharness.h>
#include <sndfile.h>
#include <speex/speex_preprocess.h>
#include <time.h>

#include "base/fft.h"
#include "chain/config.h"
#include "enhancer.h"
#include "stream/dispatch.h"

constexpr int STREAM_COUNT = 200;
constexpr int EVICTION_BYTES = 64 << 20; /* larger than the caches available to one core */
constexpr int CACHE_LINE_BYTES = 64;
constexpr int COLD_BUFFER_COUNT = 400;
constexpr int REPETITION_COUNT = 5;
constexpr int BUFFERS_PER_SECOND = 100;

typedef struct {
  GstAudioInfo info;
  gint16 *samples;
  gint64 frame_count;
} Clip;

static Clip
read_clip (const char *path)
{
  SF_INFO format = {};
  SNDFILE *file = sf_open (path, SFM_READ, &format);
  if (!file)
    g_error ("%s: %s", path, sf_strerror (nullptr));
  Clip clip = {.samples = g_new (gint16, format.frames * format.channels)};
  clip.frame_count = sf_readf_short (file, clip.samples, format.frames);
  gst_audio_info_set_format (&clip.info, GST_AUDIO_FORMAT_S16, format.samplerate, format.channels,
                             nullptr);
  sf_close (file);
  return clip;
}

static GstBuffer *
wrap_buffer (const Clip *clip, gint64 position, gint64 frame_count)
{
  const gsize size = frame_count * clip->info.bpf;
  GstBuffer *buffer = gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY,
                                                   clip->samples + position * clip->info.channels,
                                                   size, 0, size, nullptr, nullptr);
  GST_BUFFER_PTS (buffer) = gst_util_uint64_scale_int (position, GST_SECOND, clip->info.rate);
  return buffer;
}

static GstFlowReturn
discard_sample (GstAppSink *sink, gpointer data)
{
  gst_sample_unref (gst_app_sink_pull_sample (sink));
  return GST_FLOW_OK;
}

static void
run_appsrc (const Clip *clip, const char *element, gint64 buffer_length)
{
  g_autofree gchar *description = g_strdup_printf (
      "appsrc name=in format=time max-bytes=0 ! %s ! appsink name=out sync=false", element);
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, nullptr);
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  g_autoptr (GstCaps) caps = gst_audio_info_to_caps (&clip->info);
  gst_app_src_set_caps (GST_APP_SRC (source), caps);
  gst_app_sink_set_callbacks (
      GST_APP_SINK (sink), &(GstAppSinkCallbacks){.new_sample = discard_sample}, nullptr, nullptr);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);

  for (gint64 position = 0; position < clip->frame_count; position += buffer_length)
    gst_app_src_push_buffer (
        GST_APP_SRC (source),
        wrap_buffer (clip, position, MIN (buffer_length, clip->frame_count - position)));
  gst_app_src_end_of_stream (GST_APP_SRC (source));
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  g_assert_true (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

static void
run_speex (const Clip *clip)
{
  const int block_length = clip->info.rate / 50, channel_count = clip->info.channels;
  gint16 *mono = g_new (gint16, block_length);
  for (int c = 0; c < channel_count; c++) {
    SpeexPreprocessState *state = speex_preprocess_state_init (block_length, clip->info.rate);
    for (gint64 position = 0; position + block_length <= clip->frame_count;
         position += block_length) {
      for (int n = 0; n < block_length; n++)
        mono[n] = clip->samples[(position + n) * channel_count + c];
      speex_preprocess_run (state, mono);
    }
    speex_preprocess_state_destroy (state);
  }
  g_free (mono);
}

static double
get_time_us (clockid_t clock)
{
  struct timespec now;
  clock_gettime (clock, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static GstHarness *
create_stream (const char *element)
{
  GstHarness *stream = gst_harness_new_parse (element);
  gst_harness_set_drop_buffers (stream, TRUE);
  return stream;
}

/* Prints the median and the 99th percentile of `durations_us`, which it sorts. */
static void
print_percentiles (double *durations_us, gint64 duration_count)
{
  qsort (durations_us, duration_count, sizeof *durations_us, compare_doubles);
  g_print ("%.0f %.0f ", durations_us[duration_count / 2],
           durations_us[duration_count - 1 - duration_count / 100]);
}

static double
time_push (GstHarness *stream, GstBuffer *buffer)
{
  const double start = get_time_us (CLOCK_MONOTONIC);
  gst_harness_push (stream, buffer);
  return get_time_us (CLOCK_MONOTONIC) - start;
}

/* Prints the mean and the maximum time of a push. Each buffer's time is its minimum over
 * REPETITION_COUNT streams, which excludes interruptions by other processes. */
static void
time_buffers (const Clip *clip, const char *element)
{
  const gint64 buffer_length = clip->info.rate / BUFFERS_PER_SECOND,
               buffer_count = clip->frame_count / buffer_length;
  g_autofree double *durations_us = g_new (double, buffer_count);
  for (int repetition = 0; repetition < REPETITION_COUNT; repetition++) {
    GstHarness *stream = create_stream (element);
    gst_harness_set_src_caps (stream, gst_audio_info_to_caps (&clip->info));
    for (gint64 i = 0; i < buffer_count; i++) {
      const double duration_us =
          time_push (stream, wrap_buffer (clip, i * buffer_length, buffer_length));
      durations_us[i] = repetition == 0 ? duration_us : MIN (durations_us[i], duration_us);
    }
    gst_harness_teardown (stream);
  }
  double sum_us = 0, max_us = 0;
  for (gint64 i = 0; i < buffer_count; i++) {
    sum_us += durations_us[i];
    max_us = MAX (max_us, durations_us[i]);
  }
  g_print ("%.0f %.0f\n", sum_us / (double)buffer_count, max_us);
}

/* Prints the milliseconds from caps to the first output, and the percentiles of a push. */
static void
time_one_stream (const Clip *clip)
{
  const gint64 buffer_length = clip->info.rate / BUFFERS_PER_SECOND,
               buffer_count = clip->frame_count / buffer_length;
  GstHarness *stream = create_stream ("specenhance");
  g_autofree double *durations_us = g_new (double, buffer_count);
  const double start = get_time_us (CLOCK_MONOTONIC);
  gst_harness_set_src_caps (stream, gst_audio_info_to_caps (&clip->info));
  gboolean is_awaiting_output = TRUE;
  for (gint64 i = 0; i < buffer_count; i++) {
    durations_us[i] = time_push (stream, wrap_buffer (clip, i * buffer_length, buffer_length));
    if (is_awaiting_output && gst_harness_buffers_received (stream) > 0) {
      g_print ("%.1f ", (get_time_us (CLOCK_MONOTONIC) - start) / 1000);
      is_awaiting_output = FALSE;
    }
  }
  print_percentiles (durations_us, buffer_count);
  gst_harness_teardown (stream);
}

/* Prints the percentiles of a push after writing EVICTION_BYTES. This models a live stream, where
 * other processes evict the weights from the caches between buffers. */
static void
time_with_cold_caches (const Clip *clip)
{
  const gint64 buffer_length = clip->info.rate / BUFFERS_PER_SECOND;
  GstHarness *stream = create_stream ("specenhance");
  g_autofree double *durations_us = g_new (double, COLD_BUFFER_COUNT);
  g_autofree char *eviction_buffer = g_malloc0 (EVICTION_BYTES);
  gst_harness_set_src_caps (stream, gst_audio_info_to_caps (&clip->info));
  for (gint64 i = 0; i < COLD_BUFFER_COUNT; i++) {
    for (int offset = 0; offset < EVICTION_BYTES; offset += CACHE_LINE_BYTES)
      ((volatile char *)eviction_buffer)[offset]++;
    durations_us[i] = time_push (stream, wrap_buffer (clip, i * buffer_length, buffer_length));
  }
  print_percentiles (durations_us, COLD_BUFFER_COUNT);
  gst_harness_teardown (stream);
}

/* Prints the percentage of one core that STREAM_COUNT streams use in real time. */
static void
time_many_streams (const Clip *clip)
{
  const gint64 buffer_length = clip->info.rate / BUFFERS_PER_SECOND, seconds = 1;
  GstHarness *streams[STREAM_COUNT];
  for (int s = 0; s < STREAM_COUNT; s++) {
    streams[s] = create_stream ("specenhance");
    gst_harness_set_src_caps (streams[s], gst_audio_info_to_caps (&clip->info));
  }
  const double start = get_time_us (CLOCK_PROCESS_CPUTIME_ID);
  for (gint64 i = 0; i < BUFFERS_PER_SECOND * seconds; i++)
    for (int s = 0; s < STREAM_COUNT; s++)
      gst_harness_push (streams[s], wrap_buffer (clip, i * buffer_length, buffer_length));
  g_print ("%.1f ", (get_time_us (CLOCK_PROCESS_CPUTIME_ID) - start) / 1e4 / (double)seconds);
  for (int s = 0; s < STREAM_COUNT; s++)
    gst_harness_teardown (streams[s]);
}

/* Prints the CPU microseconds per second of audio of the default framing's two FFTs. */
static void
time_transforms (int rate)
{
  const int frame_count = 100000;
  const SeParams params = se_config_get_params (&(SeConfig)SE_CONFIG_DEFAULT, rate);
  SeArena arena = {};
  SeFft *fft = se_fft_new (&arena, params.fft_size);
  float *in = se_arena_alloc_floats (&arena, params.fft_size),
        *out = se_arena_alloc_floats (&arena, params.fft_size);
  float *re = se_arena_alloc_floats (&arena, params.bin_count),
        *im = se_arena_alloc_floats (&arena, params.bin_count);
  const double start = get_time_us (CLOCK_PROCESS_CPUTIME_ID);
  for (int t = 0; t < frame_count; t++) {
    se_fft_forward (fft, in, re, im);
    se_fft_inverse (fft, re, im, out);
  }
  g_print ("%.0f\n",
           (get_time_us (CLOCK_PROCESS_CPUTIME_ID) - start) / frame_count / params.hop_seconds);
  se_arena_clear (&arena);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_assert_true (argc >= 3);
  const Clip clip = read_clip (argv[2]);
  if (g_str_equal (argv[1], "appsrc"))
    run_appsrc (&clip, argv[3], g_ascii_strtoll (argv[4], nullptr, 10));
  if (g_str_equal (argv[1], "speex"))
    run_speex (&clip);
  if (g_str_equal (argv[1], "path"))
    g_print ("%s\n", se_select_engine_ops ()->name);
  if (g_str_equal (argv[1], "buffers"))
    time_buffers (&clip, argv[3]);
  if (g_str_equal (argv[1], "live")) {
    time_one_stream (&clip);
    time_with_cold_caches (&clip);
    time_many_streams (&clip);
    time_transforms (clip.info.rate);
  }
  g_free (clip.samples);
  return 0;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element in an application that also uses FFTW. This is built once for each of FFTW's two
 * thread libraries. It does not use the fixture, which links its own copy of FFTW. */
#include <fftw3.h>
#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

constexpr int PIPELINE_COUNT = 8;
constexpr int SAMPLE_COUNT = 8000;

GST_PLUGIN_STATIC_DECLARE (specenhance);

/* libfftw3f exports this function, but fftw3.h does not declare it. */
void fftwf_set_planner_hooks (void (*before) (), void (*after) ());

static void
set_rate (GstHarness *harness, gint rate)
{
  gst_harness_set_src_caps (
      harness, gst_caps_new_simple ("audio/x-raw", "format", G_TYPE_STRING,
                                    G_BYTE_ORDER == G_LITTLE_ENDIAN ? "S16LE" : "S16BE", "layout",
                                    G_TYPE_STRING, "interleaved", "channels", G_TYPE_INT, 1, "rate",
                                    G_TYPE_INT, rate, nullptr));
}

static gboolean
push_and_pull_buffer (GstHarness *harness)
{
  static const gint16 impulse[SAMPLE_COUNT] = {1000};
  gst_harness_push (harness, gst_buffer_new_memdup (impulse, sizeof impulse));
  g_autoptr (GstBuffer) get_output = gst_harness_try_pull (harness);
  return get_output != nullptr;
}

/* The threads share `next_rate`, so together they plan every FFT size that the element uses. */
static gpointer
process_at_many_rates (gpointer harness)
{
  static gint next_rate = 8000;
  gboolean has_output = TRUE;
  for (gint rate; (rate = g_atomic_int_add (&next_rate, 1000)) <= 192000;) {
    set_rate (harness, rate);
    has_output &= push_and_pull_buffer (harness);
    while (gst_harness_buffers_in_queue (harness) > 0)
      gst_buffer_unref (gst_harness_pull (harness));
  }
  return GINT_TO_POINTER (has_output);
}

static gpointer
plan_transforms (gpointer should_stop)
{
  fftwf_complex *data = fftwf_alloc_complex (4000);
  for (int size = 0; !g_atomic_int_get ((gint *)should_stop); size++)
    fftwf_destroy_plan (
        fftwf_plan_dft_1d (128 + 4 * (size % 900), data, data, FFTW_FORWARD, FFTW_ESTIMATE));
  fftwf_free (data);
  return nullptr;
}

GST_START_TEST (pipelines_start_while_the_host_creates_plans)
{
  GstHarness *harnesses[PIPELINE_COUNT];
  GThread *threads[PIPELINE_COUNT];
  gint should_stop = FALSE;
  for (int i = 0; i < PIPELINE_COUNT; i++)
    harnesses[i] = gst_harness_new ("specenhance");
  GThread *planner = g_thread_new ("plan", plan_transforms, &should_stop);
  for (int i = 0; i < PIPELINE_COUNT; i++)
    threads[i] = g_thread_new ("pipeline", process_at_many_rates, harnesses[i]);
  for (int i = 0; i < PIPELINE_COUNT; i++)
    ck_assert (g_thread_join (threads[i]));
  g_atomic_int_set (&should_stop, TRUE);
  g_thread_join (planner);
  for (int i = 0; i < PIPELINE_COUNT; i++)
    gst_harness_teardown (harnesses[i]);
}
GST_END_TEST

static void
fail_on_planning ()
{
  ck_abort_msg ("the element called the host's FFTW planner");
}

GST_START_TEST (seeks_reconfiguration_and_further_elements_create_no_plans)
{
  GstHarness *harness = gst_harness_new ("specenhance"), *second = gst_harness_new ("specenhance");
  set_rate (harness, 48000);
  fftwf_set_planner_hooks (fail_on_planning, nullptr);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  set_rate (harness, 48000);
  g_object_set (harness->element, "lookahead", 2, nullptr);
  ck_assert (push_and_pull_buffer (harness));
  set_rate (second, 48000);
  ck_assert (push_and_pull_buffer (second));
  gst_harness_teardown (harness);
  gst_harness_teardown (second);
}
GST_END_TEST

#ifndef SHARED_FFTW
static void
fail_on_threaded_transform (void *(*work) (char *), char *jobs, size_t size, int count, void *data)
{
  ck_abort_msg ("the element ran a transform in %d of the host's threads", count);
}

GST_START_TEST (the_hosts_thread_count_is_neither_used_nor_changed)
{
  ck_assert (fftwf_init_threads ());
  fftwf_plan_with_nthreads (4);
  fftwf_threads_set_callback (fail_on_threaded_transform, nullptr);
  GstHarness *harness = gst_harness_new ("specenhance");
  set_rate (harness, 48000);
  ck_assert (push_and_pull_buffer (harness));
  gst_harness_teardown (harness);
  ck_assert_int_eq (fftwf_planner_nthreads (), 4);
}
GST_END_TEST
#endif

int
main (int argc, char **argv)
{
  gst_check_init (&argc, &argv);
  GST_PLUGIN_STATIC_REGISTER (specenhance);
  Suite *suite = suite_create ("specenhance");
  TCase *tests = tcase_create ("fftw");
  tcase_set_timeout (tests, 0); /* meson enforces the timeout */
  suite_add_tcase (suite, tests);
  tcase_add_loop_test (tests, pipelines_start_while_the_host_creates_plans, 0, 5);
  tcase_add_test (tests, seeks_reconfiguration_and_further_elements_create_no_plans);
#ifndef SHARED_FFTW
  tcase_add_test (tests, the_hosts_thread_count_is_neither_used_nor_changed);
#endif
  return gst_check_run_suite (suite, "specenhance", argv[0]);
}

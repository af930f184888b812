/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random event sequences, concurrent threads and long streams. SPECENHANCE_SOAK=1 selects the long
 * versions. */
#include <float.h>

#include "fixture.h"

#define CHOOSE_RANDOM(random, array) ((array)[g_rand_int_range (random, 0, ARRAY_LENGTH (array))])

typedef struct {
  Fixture *fixture;
  GRand *random;
  gint should_stop;
  gsize pending_size; /* bytes pushed since the last flush or restart and not yet output */
} StressState;

static void
set_random_property (GstElement *element, GRand *random)
{
  static const gchar *const settings[][5] = {
      {"reduction", "0", "6", "20", "60"},
      {"gain-estimator", "auto", "lsa", "stsa", "wiener"},
      {"gain-estimator", "mmse-gamma", "mmse-laplace", "subtraction", "subspace"},
      {"snr-estimator", "auto", "decision-directed", "recursive",
       WITH_LEARNED ? "learned" : "auto"},
      {"noise-estimator", "auto", "imcra", "mcra", "minimum-statistics"},
      {"noise-estimator", "auto", "spp", "spp", "eigen"},
      {"lookahead", "0", "1", "3", "16"},
      {"framing", "auto", "standard", "economy", "low-latency"},
      {"noise-window", "0", "1", "300000000", "60000000000"},
      {"snr-smoothing", "-1", "0", "0.98", "1"},
      {"min-snr", "-999", "-100", "-20", "30"},
      {"presence-weighting", "auto", "auto", "on", "off"},
      {"link-channels", "auto", "auto", "false", "true"},
      {"snr-estimator", "auto", "auto", "auto", "fused"},
      {"@preset", "call", "recording", "light", "textbook"},
      {"speech-min-duration", "0", "1", "100000000", "18446744073709551615"},
      {"residual", "false", "false", "false", "true"},
      {"freeze-noise", "false", "false", "false", "true"},
      {"noise-profile", "<>", "<-250,130,-250>", "<-60,-60,-60,-60>", "<bad>"},
      {"post-messages", "false", "false", "true", "true"},
      {"interval", "0", "1", "100000000", "18446744073709551615"},
      {"message-details", "0", "channels", "presence+gain", "noise+prior-snr"},
      {"post-speech-events", "false", "false", "true", "true"},
      {"speech-threshold", "0", "0.2", "0.5", "1"},
      {"speech-hold", "0", "1", "300000000", "18446744073709551615"},
      {"audio-level-meta", "false", "false", "true", "true"},
  };
  const gchar *const *setting = CHOOSE_RANDOM (random, settings);
  const gchar *value = setting[g_rand_int_range (random, 1, 5)];
  if (g_str_equal (setting[0], "@preset"))
    gst_preset_load_preset (GST_PRESET (element), value);
  else
    gst_util_set_object_arg (G_OBJECT (element), setting[0], value);
}

/* A sanitizer slows the streaming thread, so the other thread sleeps longer to keep about the same
 * number of property changes per buffer. */
constexpr int SLEEP_FACTOR = IS_SANITIZED ? 20 : 1;

static gpointer
set_random_properties_thread (gpointer data)
{
  StressState *state = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  while (!g_atomic_int_get (&state->should_stop)) {
    g_auto (GValue) estimate = G_VALUE_INIT;
    set_random_property (state->fixture->element, random);
    g_object_get_property (G_OBJECT (state->fixture->element), "noise-estimate", &estimate);
    gst_element_query_position (state->fixture->element, GST_FORMAT_TIME, nullptr);
    g_usleep (500 * SLEEP_FACTOR);
  }
  return nullptr;
}

static void
set_random_format (StressState *state)
{
  static const GstAudioFormat formats[] = {GST_AUDIO_FORMAT_F32, GST_AUDIO_FORMAT_F32,
                                           GST_AUDIO_FORMAT_S16, GST_AUDIO_FORMAT_S32,
                                           GST_AUDIO_FORMAT_F64};
  static const gint rates[] = {8000, 11025, 16000, 16000, 44100, 48000, 192000},
                    channel_counts[] = {1, 1, 2, 5};
  const gint rate = g_rand_int_range (state->random, 0, 4)
                        ? CHOOSE_RANDOM (state->random, rates)
                        : g_rand_int_range (state->random, 8000, 50000);
  const GstAudioFormat format = CHOOSE_RANDOM (state->random, formats);
  set_format (state->fixture, format, rate, CHOOSE_RANDOM (state->random, channel_counts));
}

static void
push_random_buffer (StressState *state)
{
  static const float scales[] = {0, 1e-38f, 1e-4f, 0.1f, 0.1f, 0.1f, 1, 32768, FLT_MAX, NAN};
  static const GstBufferFlags flags[12] = {GST_BUFFER_FLAG_DISCONT, GST_BUFFER_FLAG_GAP,
                                           GST_BUFFER_FLAG_RESYNC, GST_BUFFER_FLAG_MARKER};
  Fixture *fixture = state->fixture;
  const gsize sample_count =
      (gsize)(fixture->info.rate * 0.2 * pow (g_rand_double (state->random), 3));
  const gsize float_count = sample_count * fixture->info.bpf / sizeof (float) + 1;
  float *data = g_new (float, float_count); /* Other formats reinterpret these bytes. */
  const float scale = CHOOSE_RANDOM (state->random, scales);
  guint64 seed = g_rand_int (state->random);
  for (gsize i = 0; i < float_count; i++)
    data[i] = scale * (float)(2 * sample_uniform (&seed) - 1);

  GstBuffer *buffer = create_next_buffer (fixture, data, sample_count);
  g_free (data);
  GST_BUFFER_FLAG_SET (buffer, CHOOSE_RANDOM (state->random, flags));
  if (g_rand_int_range (state->random, 0, 10) == 0)
    GST_BUFFER_PTS (buffer) = GST_CLOCK_TIME_NONE;
  state->pending_size += gst_buffer_get_size (buffer);
  push_buffer (fixture, buffer);
  gsize size;
  if (fixture->info.finfo->format == GST_AUDIO_FORMAT_F32)
    ck_assert (isfinite (measure_peak (get_output (fixture))));
  get_output_data (fixture, &size);
  ck_assert_uint_le (size, state->pending_size);
}

static void
consume_output (StressState *state)
{
  gsize size;
  get_output_data (state->fixture, &size);
  state->pending_size -= size;
  g_ptr_array_set_size (state->fixture->buffers, 0);
  ck_assert_uint_eq (count_messages (state->fixture, GST_MESSAGE_ERROR, ""), 0);
  free_temporaries ();
}

enum { SEEK, RESTART, CHANGE_FORMAT, NEW_SEGMENT, GAP_EVENT, TIMESTAMP_JUMP };

/* An `action` above TIMESTAMP_JUMP pushes a buffer. */
static void
perform_action (StressState *state, gint action)
{
  Fixture *fixture = state->fixture;
  const GstClockTime random_time = g_rand_int_range (state->random, 0, 100) * GST_SECOND;
  switch (action) {
  case SEEK:
    flush_and_seek (fixture, random_time);
    state->pending_size = 0;
    break;
  case RESTART:
    gst_element_set_state (fixture->element, GST_STATE_READY);
    for (int i = 0; i < 12; i++)
      set_random_property (fixture->element, state->random);
    gst_element_set_state (fixture->element, GST_STATE_PLAYING);
    push_event (fixture, gst_event_new_stream_start ("again"));
    set_random_format (state);
    push_segment (fixture, 0, 1);
    state->pending_size = 0;
    break;
  case CHANGE_FORMAT:
    set_random_format (state);
    break;
  case NEW_SEGMENT:
    push_segment (fixture, random_time, 1.5);
    break;
  case GAP_EVENT:
    push_event (fixture, gst_event_new_gap (random_time, GST_SECOND));
    consume_output (state);
    ck_assert_uint_eq (state->pending_size, 0);
    break;
  case TIMESTAMP_JUMP:
    fixture->base_pts += random_time / 100;
    break;
  default:
    push_random_buffer (state);
  }
}

GST_START_TEST (random_sequences_account_for_every_sample)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  StressState state = {fixture, random};
  GThread *thread = g_thread_new ("set-properties", set_random_properties_thread, &state);
  for (int i = 0; i < 400; i++) {
    perform_action (&state, g_rand_int_range (random, 0, 36));
    consume_output (&state);
  }
  drain_and_get_output (fixture);
  g_atomic_int_set (&state.should_stop, TRUE);
  g_thread_join (thread);
  consume_output (&state);
  ck_assert_uint_eq (state.pending_size, 0);
}
GST_END_TEST

static gpointer
reconfigure_thread (gpointer data)
{
  static const gchar *const changes[] = {"@preset=call",
                                         "@preset=recording",
                                         "@preset=light",
                                         "framing=standard lookahead=16",
                                         "lookahead=1",
                                         "framing=auto lookahead=0",
                                         "snr-estimator=recursive",
                                         "snr-estimator=auto",
                                         "freeze-noise=true",
                                         "freeze-noise=false",
                                         "link-channels=false",
                                         "link-channels=auto"};
  StressState *state = data;
  while (!g_atomic_int_get (&state->should_stop)) {
    set_properties (state->fixture, CHOOSE_RANDOM (state->random, changes));
    g_usleep (g_rand_int_range (state->random, 0, 2000 * SLEEP_FACTOR));
  }
  return nullptr;
}

GST_START_TEST (reconfiguration_from_another_thread_preserves_every_sample)
{
  const Audio input = make_white_noise (RATE, 2, -20, 1);
  g_autoptr (Fixture) fixture =
      fixture_new_with_format ("reduction=0", GST_AUDIO_FORMAT_F32, RATE, 2);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  StressState state = {fixture, random};
  GThread *thread = g_thread_new ("change", reconfigure_thread, &state);
  int seconds = 0;
  for (guint change_count = 0; change_count < (is_soak_test () ? 2000 : 60); seconds++) {
    push_samples (fixture, input.samples, input.length / 2, RANDOM_SIZES);
    change_count += count_messages (fixture, GST_MESSAGE_LATENCY, "");
  }
  const Audio output = drain_and_get_output (fixture);
  g_atomic_int_set (&state.should_stop, TRUE);
  g_thread_join (thread);
  assert_contiguous_output (fixture, 0, 0);
  for (int i = 0; i < seconds; i++)
    assert_identical (slice_audio (output, 2 * i, 2 * i + 2), input);
}
GST_END_TEST

static gpointer
start_and_stop_thread (gpointer data)
{
  static const gint rates[] = {8000, 11025, 16000, 22050, 32000, 44100, 48000, 96000};
  const gsize sample_count = 3000;
  gsize complete_count = 0;
  for (int i = 0; i < (is_soak_test () ? 400 : 8); i++) {
    Fixture *fixture = data;
    gst_element_set_state (fixture->element, GST_STATE_READY);
    gst_element_set_state (fixture->element, GST_STATE_PLAYING);
    gst_harness_push_event (fixture->harness, gst_event_new_stream_start ("again"));
    set_format (fixture, GST_AUDIO_FORMAT_S16, rates[g_random_int_range (0, ARRAY_LENGTH (rates))],
                1);
    push_segment (fixture, 0, 1);
    gint16 *zeros = g_new0 (gint16, sample_count);
    push_buffer (fixture, create_next_buffer (fixture, zeros, sample_count));
    g_free (zeros);
    gst_harness_push_event (fixture->harness, gst_event_new_eos ());
    complete_count += GST_BUFFER_OFFSET_END (
                          get_output_buffer (fixture, fixture->buffers->len - 1)) == sample_count;
    g_ptr_array_set_size (fixture->buffers, 0);
  }
  return GSIZE_TO_POINTER (complete_count);
}

GST_START_TEST (many_pipelines_start_and_stop_concurrently)
{
  Fixture *fixtures[16];
  GThread *threads[16];
  for (int i = 0; i < ARRAY_LENGTH (fixtures); i++)
    fixtures[i] = fixture_new_without_caps ("");
  for (int i = 0; i < ARRAY_LENGTH (fixtures); i++)
    threads[i] = g_thread_new ("pipeline", start_and_stop_thread, fixtures[i]);
  for (int i = 0; i < ARRAY_LENGTH (fixtures); i++)
    ck_assert_uint_eq (GPOINTER_TO_SIZE (g_thread_join (threads[i])), is_soak_test () ? 400 : 8);
  for (int i = 0; i < ARRAY_LENGTH (fixtures); i++)
    fixture_free (fixtures[i]);
}
GST_END_TEST

GST_START_TEST (memory_timestamps_and_output_are_stable_in_a_long_stream)
{
  static const gchar *const cases[] = {"", "@preset=textbook", "@preset=light"};
  const gboolean is_statistical = __i__ > 0;
  const int loop_count = is_soak_test () ? 24 * 300 : 12;
  const Audio clean = concatenate_audio (load_speech (RATE), make_silence (RATE, 2));
  const Audio input = mix_audio (clean, make_white_noise (RATE, 12, -35, 1), 0);
  g_autoptr (Fixture) fixture = fixture_new (cases[__i__]);
  double steady_heap_size = 0;
  Audio early_output = {}, late_output = {};
  for (int loop = 0; loop < loop_count; loop++) {
    g_ptr_array_set_size (fixture->buffers, 0);
    push_samples (fixture, input.samples, input.length, 1600);
    if (loop == 4)
      early_output = get_output (fixture);
    if (loop == 5)
      steady_heap_size = get_heap_size ();
  }
  assert_near (get_heap_size (), steady_heap_size, 50000);
  late_output = get_output (fixture);
  if (is_statistical) {
    assert_near (measure_attenuation_db (early_output, late_output, 0, 10), 0, 0.1);
    assert_near (measure_attenuation_db (early_output, late_output, 10.5, 11.9), 0, 0.5);
    assert_above (measure_snr_db (early_output, late_output), 25);
  }
  drain_and_get_output (fixture);
  GstBuffer *last = get_output_buffer (fixture, fixture->buffers->len - 1);
  ck_assert_uint_eq (GST_BUFFER_PTS (last) + GST_BUFFER_DURATION (last),
                     12 * GST_SECOND * loop_count);
  ck_assert_uint_lt (fixture->max_delay, query_latency (fixture));
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, random_sequences_account_for_every_sample, 0,
                       is_soak_test () ? 300
                       : IS_SANITIZED  ? 2
                                       : 6);
  tcase_add_test (tests, reconfiguration_from_another_thread_preserves_every_sample);
  tcase_add_test (tests, many_pipelines_start_and_stop_concurrently);
  if (!IS_SANITIZED) /* It has one thread, and cannot measure a sanitizer's heap. */
    tcase_add_loop_test (tests, memory_timestamps_and_output_are_stable_in_a_long_stream, 0, 3);
}

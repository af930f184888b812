/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* No sample is lost, shifted or corrupted, for any sample format or buffer size. */
#include "fixture.h"

GST_START_TEST (zero_reduction_returns_the_input_at_any_length)
{
  static const int lengths[] = {0, 1, 63, 127, 255, 256, 512, 513, 512 + 3 * 256 + 1, 51761};
  for (const gchar *const *variant = variants; *variant; variant++) {
    for (int i = 0; i < ARRAY_LENGTH (lengths); i++) {
      g_autofree gchar *properties = g_strconcat ("reduction=0 ", *variant, nullptr);
      const Audio input = make_white_noise (RATE, (double)lengths[i] / RATE, -12, 1),
                  output = process_audio (properties, input);
      ck_assert_int_eq (output.length, input.length);
      assert_below (measure_peak (subtract_audio (output, input)), 1e-6);
    }
  }
}
GST_END_TEST

/* At reduction=0 the removed signal is zero, so the normal output does not test the inverse STFT.
 * With residual=true, the output is the input minus the fully resynthesized input. */
GST_START_TEST (resynthesis_is_exact_at_every_rate)
{
  static const int rates[] = {8000, 8001, 11025, 16000, 22050, 37800, 44100, 48000, 96000, 192000};
  for (const gchar *const *variant = variants; *variant; variant++) {
    for (int i = 0; i < ARRAY_LENGTH (rates); i++) {
      g_autofree gchar *properties = g_strconcat ("reduction=0 residual=true ", *variant, nullptr);
      const Audio input = make_white_noise (rates[i], 0.2, -12, 1),
                  output = process_audio (properties, input);
      ck_assert_int_eq (output.length, input.length);
      assert_below (measure_peak (output), 1e-6);
    }
  }
}
GST_END_TEST

GST_START_TEST (buffer_sizes_do_not_change_the_output)
{
  static const gsize sizes[] = {1,   100,  127,    HOP_SIZE - 1, HOP_SIZE, HOP_SIZE + 1,
                                441, 4096, 100000, RANDOM_SIZES};
  const Audio input = add_white_noise (slice_audio (load_speech (RATE), 0, 0.7), 5);
  for (const gchar *const *variant = variants; *variant; variant++) {
    const Audio reference = process_audio (*variant, input);
    if (variant >= statistical_variants) /* The estimator must have modified the input. */
      assert_below (measure_snr_db (input, reference), 15);
    for (int i = 0; i < ARRAY_LENGTH (sizes); i++) {
      g_autoptr (Fixture) fixture = fixture_new (*variant);
      push_samples (fixture, input.samples, input.length, sizes[i]);
      assert_identical (drain_and_get_output (fixture), reference);
    }
  }
}
GST_END_TEST

static gpointer
convert_samples (gconstpointer data, gsize sample_count, GstAudioFormat input_format,
                 GstAudioFormat output_format)
{
  GstAudioInfo input_info, output_info;
  gst_audio_info_set_format (&input_info, input_format, RATE, 1, nullptr);
  gst_audio_info_set_format (&output_info, output_format, RATE, 1, nullptr);
  GstAudioConverter *converter = gst_audio_converter_new (0, &input_info, &output_info, nullptr);
  gpointer result = allocate_temporary ((int)sample_count, output_info.bpf);
  ck_assert (gst_audio_converter_samples (converter, 0, (gpointer *)&data, sample_count, &result,
                                          sample_count));
  gst_audio_converter_free (converter);
  return result;
}

static Audio
process_in_format (const gchar *properties, Audio input, GstAudioFormat format, gint channel_count)
{
  g_autoptr (Fixture) fixture = fixture_new_with_format (properties, format, RATE, channel_count);
  push_samples (fixture,
                convert_samples (input.samples, input.length, GST_AUDIO_FORMAT_F32, format),
                input.length / channel_count, 333);
  drain_and_get_output (fixture);
  gsize size;
  gconstpointer data = get_output_data (fixture, &size);
  ck_assert_uint_eq (size, (gsize)input.length / channel_count * fixture->info.bpf);
  return (Audio){convert_samples (data, input.length, format, GST_AUDIO_FORMAT_F32), input.length,
                 RATE};
}

static Audio
clip_to_16_bits (Audio audio)
{
  const Audio output = apply_gain_db (audio, 0);
  for (int n = 0; n < output.length; n++)
    output.samples[n] = CLAMP (roundf (output.samples[n] * 32768), -32768, 32767) / 32768;
  return output;
}

GST_START_TEST (formats_agree_and_integers_saturate)
{
  const Audio input = clip_to_16_bits (
      apply_gain_db (add_white_noise (slice_audio (load_speech (RATE), 0, 3), 10), 20));
  const Audio reference = process_audio (FUSED, input), saturated = clip_to_16_bits (reference);
  assert_above (measure_peak (reference), 1.01);
  assert_below (measure_peak (subtract_audio (
                    process_in_format (FUSED, input, GST_AUDIO_FORMAT_S16, 1), saturated)),
                0x1p-15);
  assert_below (measure_peak (subtract_audio (
                    process_in_format (FUSED, input, GST_AUDIO_FORMAT_S32, 1), saturated)),
                0x1p-15);
  assert_below (measure_peak (subtract_audio (
                    process_in_format (FUSED, input, GST_AUDIO_FORMAT_F64, 1), reference)),
                1e-6);
  ck_assert (measure_peak (subtract_audio (
                 process_in_format ("reduction=0", input, GST_AUDIO_FORMAT_S16, 3), input)) == 0);
  assert_below (measure_peak (subtract_audio (
                    process_in_format ("reduction=0", input, GST_AUDIO_FORMAT_S32, 2), input)),
                1e-6);
}
GST_END_TEST

GST_START_TEST (partial_samples_continue_in_the_next_buffer)
{
  const Audio input = make_white_noise (RATE, 0.5, -20, 1);
  g_autoptr (Fixture) fixture = fixture_new ("");
  const gsize total_size = input.length * sizeof (float);
  for (gsize offset = 0; offset < total_size; offset += 641)
    push_buffer (fixture, gst_buffer_new_memdup ((guint8 *)input.samples + offset,
                                                 MIN (641, total_size - offset)));
  push_buffer (fixture, gst_buffer_new_memdup ("end", 3));
  assert_identical (drain_and_get_output (fixture), process_audio ("", input));
}
GST_END_TEST

GST_START_TEST (invalid_samples_are_zeroed_with_one_warning)
{
  const Audio input = make_white_noise (RATE, 1, -20, 1), corrupted = apply_gain_db (input, 0);
  static const float values[] = {NAN, INFINITY, -INFINITY, 1e30f};
  for (int i = 0; i < ARRAY_LENGTH (values); i++) {
    input.samples[3000 * (i + 1)] = 0;
    corrupted.samples[3000 * (i + 1)] = values[i];
  }
  g_autoptr (Fixture) fixture = fixture_new ("");
  g_autoptr (GstBuffer) buffer = create_next_buffer (fixture, corrupted.samples, corrupted.length);
  push_buffer (fixture, gst_buffer_ref (buffer));
  assert_identical (drain_and_get_output (fixture), process_audio ("", input));
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_WARNING, "NaN"), 1);
  ck_assert (gst_buffer_memcmp (buffer, 0, corrupted.samples, corrupted.length * sizeof (float)) ==
             0);
}
GST_END_TEST

GST_START_TEST (the_threads_denormal_mode_is_restored)
{
  process_audio ("", make_white_noise (RATE, 0.1, -20, 1));
  volatile float small = 1e-30f;
  ck_assert (small * 1e-10f > 0);
}
GST_END_TEST

GST_START_TEST (audio_before_caps_is_an_error)
{
  g_autoptr (Fixture) fixture = fixture_new_without_caps ("");
  GstSegment segment;
  gst_segment_init (&segment, __i__ ? GST_FORMAT_TIME : GST_FORMAT_BYTES);
  push_event (fixture, gst_event_new_segment (&segment));
  ck_assert_int_eq (gst_harness_push (fixture->harness, gst_buffer_new_memdup ("data", 4)),
                    GST_FLOW_NOT_NEGOTIATED);
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_ERROR, "caps"), 1);
}
GST_END_TEST

GST_START_TEST (caps_outside_the_limits_are_not_accepted)
{
  static const gchar *const fields[] = {
      "format=" GST_AUDIO_NE (S16) ",rate=8000,channels=1,layout=interleaved",
      "format=" GST_AUDIO_NE (S16) ",rate=7999,channels=1,layout=interleaved",
      "format=" GST_AUDIO_NE (S16) ",rate=192001,channels=1,layout=interleaved",
      "format=" GST_AUDIO_NE (S16) ",rate=8000,channels=65,layout=interleaved",
      "format=" GST_AUDIO_NE (S16) ",rate=8000,channels=2,layout=non-interleaved",
      "format=U8,rate=8000,channels=1,layout=interleaved",
  };
  g_autoptr (Fixture) fixture = fixture_new_without_caps ("");
  for (int i = 0; i < ARRAY_LENGTH (fields); i++) {
    g_autofree gchar *text = g_strconcat ("audio/x-raw,", fields[i], nullptr);
    g_autoptr (GstCaps) caps = gst_caps_from_string (text);
    ck_assert_int_eq (gst_pad_peer_query_accept_caps (fixture->harness->srcpad, caps), i == 0);
  }
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_test (tests, zero_reduction_returns_the_input_at_any_length);
  tcase_add_test (tests, resynthesis_is_exact_at_every_rate);
  tcase_add_test (tests, buffer_sizes_do_not_change_the_output);
  tcase_add_test (tests, formats_agree_and_integers_saturate);
  tcase_add_test (tests, partial_samples_continue_in_the_next_buffer);
  tcase_add_test (tests, invalid_samples_are_zeroed_with_one_warning);
  tcase_add_test (tests, the_threads_denormal_mode_is_restored);
  tcase_add_loop_test (tests, audio_before_caps_is_an_error, 0, 2);
  tcase_add_test (tests, caps_outside_the_limits_are_not_accepted);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Multichannel streams: channel linking, and the channel positions in the caps. */
#include "fixture.h"

constexpr int UNPOSITIONED_MASK = 0;
constexpr int STEREO_MASK = 0x3;
constexpr int STEREO_AND_LFE_MASK = 0xb;

static Audio
interleave_channels (const Audio *channels, int channel_count)
{
  const Audio output = {allocate_temporary (channels[0].length * channel_count, sizeof (float)),
                        channels[0].length * channel_count, RATE};
  for (int i = 0; i < output.length; i++)
    output.samples[i] = channels[i % channel_count].samples[i / channel_count];
  return output;
}

static Audio
extract_channel (Audio audio, int index, int channel_count)
{
  const Audio output = {allocate_temporary (audio.length / channel_count, sizeof (float)),
                        audio.length / channel_count, RATE};
  for (int n = 0; n < output.length; n++)
    output.samples[n] = audio.samples[n * channel_count + index];
  return output;
}

static Fixture *
fixture_new_with_mask (const gchar *properties, gint channel_count, guint64 mask)
{
  Fixture *fixture =
      fixture_new_with_format (properties, GST_AUDIO_FORMAT_F32, RATE, channel_count);
  g_autoptr (GstCaps) caps = gst_audio_info_to_caps (&fixture->info);
  gst_caps_set_simple (caps, "channel-mask", GST_TYPE_BITMASK, mask, nullptr);
  push_event (fixture, gst_event_new_caps (caps));
  return fixture;
}

static Audio
process_with_mask (const gchar *properties, Audio input, gint channel_count, guint64 mask)
{
  g_autoptr (Fixture) fixture = fixture_new_with_mask (properties, channel_count, mask);
  push_audio (fixture, input);
  return drain_and_get_output (fixture);
}

GST_START_TEST (each_of_64_unlinked_channels_equals_its_mono_output)
{
  const Audio speech = slice_audio (load_speech (RATE), 0, 0.5);
  Audio inputs[64];
  for (int c = 0; c < ARRAY_LENGTH (inputs); c++)
    inputs[c] = mix_audio (make_white_noise (RATE, 0.5, -30 - c / 2.0, c), speech, c * 0.005);
  const Audio output = process_with_mask (FUSED "link-channels=false",
                                          interleave_channels (inputs, 64), 64, UNPOSITIONED_MASK);
  for (int c = 0; c < ARRAY_LENGTH (inputs); c++)
    assert_identical (extract_channel (output, c, 64), process_audio (FUSED, inputs[c]));
}
GST_END_TEST

/* With the same gains in every channel, the output for left + right is the sum of their outputs. */
GST_START_TEST (every_estimator_applies_the_same_gains_to_linked_channels)
{
  const Audio speech = slice_audio (load_speech (RATE), 1, 2);
  const Audio left = mix_audio (make_white_noise (RATE, 1, -35, 1), speech, 0),
              right = mix_audio (make_white_noise (RATE, 1, -35, 2), apply_gain_db (speech, -6), 0);
  const Audio input = interleave_channels ((Audio[]){left, right, mix_audio (left, right, 0)}, 3);
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autofree gchar *properties = g_strconcat ("link-channels=true ", *variant, nullptr);
    const Audio output = process_with_mask (properties, input, 3, UNPOSITIONED_MASK);
    const Audio sum = mix_audio (extract_channel (output, 0, 3), extract_channel (output, 1, 3), 0);
    assert_below (measure_peak (subtract_audio (sum, extract_channel (output, 2, 3))), 1e-6);
  }
}
GST_END_TEST

GST_START_TEST (a_silent_linked_channel_does_not_change_the_other)
{
  const Audio right = add_white_noise (slice_audio (load_speech (RATE), 0, 3), 10);
  const Audio input = interleave_channels ((Audio[]){make_silence (RATE, 3), right}, 2);
  const Audio output = process_with_mask ("link-channels=true", input, 2, STEREO_MASK);
  assert_identical (extract_channel (output, 1, 2), process_audio ("", right));
}
GST_END_TEST

GST_START_TEST (auto_links_a_stereo_image_only_if_it_has_positions)
{
  const Audio speech = slice_audio (load_speech (RATE), 0, 1);
  const Audio input =
      interleave_channels ((Audio[]){add_white_noise (speech, 10),
                                     mix_audio (make_white_noise (RATE, 1, -35, 7), speech, 0)},
                           2);
  const Audio linked = process_with_mask (FUSED "link-channels=true", input, 2, STEREO_MASK),
              unlinked = process_with_mask (FUSED "link-channels=false", input, 2, STEREO_MASK);
  assert_above (measure_peak (subtract_audio (linked, unlinked)), 1e-3);
  assert_identical (process_with_mask (FUSED, input, 2, STEREO_MASK), linked);
  assert_identical (process_with_mask (FUSED, input, 2, UNPOSITIONED_MASK), unlinked);
}
GST_END_TEST

GST_START_TEST (auto_unlinks_separate_microphones)
{
  const Audio left = add_white_noise (slice_audio (load_speech (RATE), 0, 2), 30),
              right = make_white_noise (RATE, 2, -35, 7);
  const Audio output =
      process_with_mask (FUSED, interleave_channels ((Audio[]){left, right}, 2), 2, STEREO_MASK);
  assert_identical (slice_audio (extract_channel (output, 1, 2), 1, 2),
                    slice_audio (process_audio (FUSED, right), 1, 2));
}
GST_END_TEST

GST_START_TEST (lfe_is_unmodified_and_excluded_from_the_noise_level)
{
  const Audio left = make_white_noise (RATE, 1, -40, 1), right = make_white_noise (RATE, 1, -40, 2),
              lfe = make_white_noise (RATE, 1, -20, 3);
  g_autoptr (Fixture) fixture =
      fixture_new_with_mask (FUSED "post-messages=true", 3, STEREO_AND_LFE_MASK);
  push_audio (fixture, interleave_channels ((Audio[]){left, right, lfe}, 3));
  const Audio output = drain_and_get_output (fixture);
  assert_identical (extract_channel (output, 2, 3), lfe);
  assert_above (measure_attenuation_db (left, extract_channel (output, 0, 3), 0.5, 1), 18);
  g_autoptr (GPtrArray) messages = take_structures (fixture, "specenhance");
  assert_near (get_double_field (messages->pdata[50], "noise-level"), -40, 1);
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_test (tests, lfe_is_unmodified_and_excluded_from_the_noise_level);
  tcase_add_test (tests, each_of_64_unlinked_channels_equals_its_mono_output);
  tcase_add_test (tests, every_estimator_applies_the_same_gains_to_linked_channels);
  tcase_add_test (tests, a_silent_linked_channel_does_not_change_the_other);
  tcase_add_test (tests, auto_links_a_stereo_image_only_if_it_has_positions);
  tcase_add_test (tests, auto_unlinks_separate_microphones);
}

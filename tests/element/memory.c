/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element's memory use, its allocations while streaming, and its choice of allocator. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>

#include "fixture.h"

static gint allocation_count;

/* Overrides the C library's function to count allocations. The DSP allocates in no other way. */
[[gnu::visibility ("default")]] void *
aligned_alloc (size_t alignment, size_t size)
{
  void *memory;
  g_atomic_int_inc (&allocation_count);
  return posix_memalign (&memory, alignment, size) == 0 ? memory : nullptr;
}

GST_START_TEST (a_flush_allocates_nothing_and_a_new_stream_creates_one_enhancer)
{
  const Audio input = make_white_noise (RATE, 0.5, -30, 1);
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autofree gchar *properties = g_strconcat ("post-messages=true ", *variant, nullptr);
    allocation_count = 0;
    g_autoptr (Fixture) fixture = fixture_new (properties);
    const gint allocations_per_enhancer = allocation_count;
    ck_assert_int_gt (allocations_per_enhancer, 0);

    allocation_count = 0;
    push_audio (fixture, input);
    flush_and_seek (fixture, 0);
    push_audio (fixture, input);
    ck_assert_int_eq (allocation_count, 0);

    push_event (fixture, gst_event_new_stream_start ("second"));
    set_format (fixture, GST_AUDIO_FORMAT_S16, RATE, 1);
    ck_assert_int_eq (allocation_count, allocations_per_enhancer);
  }
}
GST_END_TEST

static double
measure_heap_increase (const gchar *properties, gint channel_count)
{
  const double initial_size = get_heap_size ();
  [[maybe_unused]] g_autoptr (Fixture) fixture =
      fixture_new_with_format (properties, GST_AUDIO_FORMAT_F32, 48000, channel_count);
  return get_heap_size () - initial_size;
}

/* Returns the heap bytes of one element at 48 kHz. The first element allocates the data that all
 * elements share, so the second one is measured. */
static double
measure_element_size (const gchar *properties, gint channel_count)
{
  measure_heap_increase (properties, channel_count);
  return measure_heap_increase (properties, channel_count);
}

/* In these two tests, the limits for the network are about twice its size, so that they detect a
 * gross regression and still admit a retrained or resized model. */
GST_START_TEST (memory_per_48_khz_channel_is_bounded)
{
  static const struct {
    const gchar *properties;
    double max_size;
  } cases[] = {
      {"@preset=textbook", 200e3}, {"@preset=light", 200e3}, {"", 400e3}, {"@preset=call", 400e3}};
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    g_autofree gchar *properties =
        g_strconcat ("link-channels=false ", cases[i].properties, nullptr);
    const double mono_size = measure_element_size (properties, 1);
    const double channel_size =
        (measure_element_size (properties, 32) - measure_element_size (properties, 16)) / 16;
    g_print ("%4.0f kB, and %3.0f kB for each further channel: %s\n", mono_size / 1000,
             channel_size / 1000, cases[i].properties);
    assert_below (channel_size, cases[i].max_size);
  }
}
GST_END_TEST

GST_START_TEST (memory_per_48_khz_mono_element_is_bounded)
{
  for (const gchar *const *variant = variants; *variant; variant++)
    assert_below (measure_element_size (*variant, 1),
                  variant >= statistical_variants ? 1e6 : 1.6e6);
}
GST_END_TEST

/* Allocates system memory, and stores itself in the memory's qdata under `allocator_quark`. */
typedef struct {
  GstAllocator parent;
} TaggingAllocator;

typedef GstAllocatorClass TaggingAllocatorClass;

GType tagging_allocator_get_type ();
G_DEFINE_TYPE (TaggingAllocator, tagging_allocator, GST_TYPE_ALLOCATOR)

static GQuark allocator_quark;

static GstMemory *
allocate_tagged_memory (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  GstMemory *memory = gst_allocator_alloc (nullptr, size, params);
  gst_mini_object_set_qdata (GST_MINI_OBJECT (memory), allocator_quark, allocator, nullptr);
  return memory;
}

static void
tagging_allocator_class_init (TaggingAllocatorClass *klass)
{
  allocator_quark = g_quark_from_static_string ("test-allocator");
  klass->alloc = allocate_tagged_memory;
}

static void
tagging_allocator_init (TaggingAllocator *self)
{
}

GST_START_TEST (output_uses_the_allocator_and_alignment_that_downstream_proposes)
{
  const Audio input = make_white_noise (RATE, 0.2, -30, 1);
  g_autoptr (Fixture) fixture = fixture_new ("");
  /* The harness owns one reference to `allocator`, even if it is proposed repeatedly. */
  GstAllocator *allocator =
      gst_object_ref_sink (g_object_new (tagging_allocator_get_type (), nullptr));
  for (gsize alignment = 256; alignment <= 4096; alignment *= 16) {
    gst_harness_set_propose_allocator (fixture->harness, allocator,
                                       &(GstAllocationParams){.align = alignment - 1});
    gst_harness_push_upstream_event (fixture->harness, gst_event_new_reconfigure ());
    g_ptr_array_set_size (fixture->buffers, 0);
    push_audio (fixture, slice_audio (input, 0, 0.01));
    GstBuffer *marker_buffer = create_next_buffer (fixture, input.samples, 33);
    GST_BUFFER_FLAG_SET (marker_buffer, GST_BUFFER_FLAG_MARKER);
    push_buffer (fixture, marker_buffer);
    push_audio (fixture, input);
    push_event (fixture, gst_event_new_segment_done (GST_FORMAT_TIME, 0));

    ck_assert_uint_gt (fixture->buffers->len, 10);
    for (guint i = 0; i < fixture->buffers->len; i++) {
      GstMemory *memory = gst_buffer_peek_memory (get_output_buffer (fixture, i), 0);
      GstMapInfo map;
      ck_assert (gst_memory_map (memory, &map, GST_MAP_READ));
      ck_assert_uint_eq (GPOINTER_TO_SIZE (map.data) & (alignment - 1), 0);
      gst_memory_unmap (memory, &map);
      ck_assert (gst_mini_object_get_qdata (GST_MINI_OBJECT (memory), allocator_quark) ==
                 allocator);
    }
  }
}
GST_END_TEST

/* Empties the bus, and returns the number of `specenhance` messages. */
static guint
count_bus_messages (Fixture *fixture, guint *speech_event_count, guint *warning_count)
{
  guint frame_message_count = 0;
  *speech_event_count = *warning_count = 0;
  for (GstMessage *message; (message = gst_bus_pop (fixture->bus)); gst_message_unref (message)) {
    frame_message_count += gst_message_has_name (message, "specenhance");
    *speech_event_count += gst_message_has_name (message, "specenhance-speech");
    *warning_count += GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING;
  }
  return frame_message_count;
}

/* Each repetition of the 2 s input has 125 STFT frames and one vowel. */
GST_START_TEST (an_unread_bus_is_bounded_and_keeps_every_speech_event)
{
  const int repeat_count = 150;
  const Audio input =
      mix_audio (make_white_noise (RATE, 2, -40, 1), make_vowel (RATE, 0.3, -25), 1);
  g_autoptr (Fixture) fixture =
      fixture_new (FUSED "post-messages=true post-speech-events=true "
                         "message-details=channels+presence+noise+prior-snr+gain");
  const double initial_heap_size = get_heap_size ();
  for (int i = 0; i < repeat_count; i++) {
    push_audio (fixture, input);
    g_ptr_array_set_size (fixture->buffers, 0);
  }
  if (!IS_SANITIZED)
    assert_below (get_heap_size () - initial_heap_size, 400e6);
  guint speech_event_count, warning_count;
  assert_between (count_bus_messages (fixture, &speech_event_count, &warning_count), 125 * 75,
                  125 * 90);
  ck_assert_uint_eq (speech_event_count, 2 * repeat_count);
  ck_assert_uint_eq (warning_count, 1);

  push_audio (fixture, input);
  assert_near (count_bus_messages (fixture, &speech_event_count, &warning_count), 125, 1);
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_test (tests, a_flush_allocates_nothing_and_a_new_stream_creates_one_enhancer);
  if (!IS_SANITIZED) {
    tcase_add_test (tests, memory_per_48_khz_channel_is_bounded);
    tcase_add_test (tests, memory_per_48_khz_mono_element_is_bounded);
  }
  tcase_add_test (tests, output_uses_the_allocator_and_alignment_that_downstream_proposes);
  tcase_add_test (tests, an_unread_bus_is_bounded_and_keeps_every_speech_event);
}

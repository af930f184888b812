/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GstHarness around the element that timestamps the input, and records the output buffers, the
 * events and the bus messages. Sample counts and positions are per channel. */
#pragma once

#include <gst/audio/audio.h>
#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>
#include <math.h>

#include "signals.h"

/* Under AddressSanitizer the network is about 100 times slower, so sanitized builds run it in fewer
 * configurations and on shorter input. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED 1
#else
#define IS_SANITIZED 0
#endif

constexpr int RATE = 16000;
constexpr int HOP_SIZE = 256;   /* in samples, for the default framing at RATE */
constexpr int RANDOM_SIZES = 0; /* as `samples_per_buffer`, selects random buffer sizes */

/* No test may depend on the network's weights. A test that measures attenuation or voice activity
 * therefore selects the statistical estimator with this prefix. Tests that run the network assert
 * only sample counts, timestamps, and relations between outputs. */
#define FUSED "snr-estimator=fused "

#define assert_between(value, low, high) check_between (value, low, high, #value, __LINE__)
#define assert_near(value, target, tolerance)                                                      \
  assert_between (value, (target) - (tolerance), (target) + (tolerance))
#define assert_above(value, low) assert_between (value, low, INFINITY)
#define assert_below(value, high) assert_between (value, -INFINITY, high)

typedef struct {
  GstHarness *harness;
  GstElement *element;
  GstBus *bus;
  GstAudioInfo info;
  GstClockTime base_pts; /* the next input PTS is `base_pts` plus `position` samples */
  guint64 position;
  GPtrArray *buffers;
  GString *event_log; /* 'b' per sequence of buffers, and a letter per event; see record_output */
  GstClockTime max_delay; /* the maximum of input PTS minus output PTS over the pushes */
} Fixture;

/* Null-terminated property strings that cover every estimator and framing, and several values of
 * `lookahead`. `statistical_variants` is the suffix of `variants` that does not use the network. */
extern const gchar *const variants[];
extern const gchar *const *const statistical_variants;

/* Whether SPECENHANCE_SOAK is set, which selects the long versions of the tests. */
gboolean is_soak_test ();

/* `properties` has gst-launch syntax. fixture_new sets mono F32 caps at RATE. */
Fixture *fixture_new_without_caps (const gchar *properties);
Fixture *fixture_new_with_format (const gchar *properties, GstAudioFormat format, gint rate,
                                  gint channel_count);
Fixture *fixture_new (const gchar *properties);
void fixture_free (Fixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Fixture, fixture_free)

/* `properties` is a list of name=value pairs separated by single spaces. set_properties sets them
 * in order, as one batch of notifications. */
void set_properties (Fixture *fixture, const gchar *properties);
void assert_properties (Fixture *fixture, const gchar *properties);
void increment_counter (gpointer call_count); /* a swapped signal handler for a guint */

void set_format (Fixture *fixture, GstAudioFormat format, gint rate, gint channel_count);
void push_event (Fixture *fixture, GstEvent *event);
void push_segment (Fixture *fixture, GstClockTime start, gdouble rate);
void flush_and_seek (Fixture *fixture, GstClockTime start);

/* Returns a buffer whose PTS and offset follow those of the previous one. */
GstBuffer *create_next_buffer (Fixture *fixture, gconstpointer data, gsize sample_count);
void push_buffer (Fixture *fixture, GstBuffer *buffer);
void push_samples (Fixture *fixture, gconstpointer data, gsize sample_count,
                   gsize samples_per_buffer);
void push_audio (Fixture *fixture, Audio audio);

/* These concatenate the recorded output buffers. `Audio.length` counts the values of all
 * channels. */
gpointer get_output_data (Fixture *fixture, gsize *size);
Audio get_output (Fixture *fixture);
Audio drain_and_get_output (Fixture *fixture); /* pushes EOS first */
Audio process_audio (const gchar *properties, Audio input);
GstBuffer *get_output_buffer (Fixture *fixture, guint index);

void check_between (double value, double low, double high, const gchar *text, int line);
void assert_identical (Audio actual, Audio expected);
guint count_disconts (Fixture *fixture);

/* These assert that the output buffers, or the messages, have neither gaps nor overlaps from
 * `base_pts` on. */
void assert_contiguous_output (Fixture *fixture, GstClockTime base_pts, guint64 first_offset);
void assert_contiguous_messages (GPtrArray *messages, GstClockTime base_pts, GstClockTime length);

/* Returns the allocated bytes, or 0 under a sanitizer, whose heap mallinfo2 does not report. */
double get_heap_size ();

GstClockTime samples_to_time (gint64 sample_count, gint rate);
GstClockTime query_latency (Fixture *fixture);

/* These remove all messages from the bus. */
GPtrArray *take_structures (Fixture *fixture, const gchar *name);
guint count_messages (Fixture *fixture, GstMessageType type, const gchar *substring);

gdouble get_double_field (const GstStructure *structure, const gchar *name);
GstClockTime get_time_field (const GstStructure *structure, const gchar *name);

/* Each test program defines this to register its tests. */
void add_tests (TCase *tests);

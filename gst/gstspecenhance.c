/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-specenhance
 *
 * Suppresses noise in speech. Output sample k corresponds to input sample k and has its timestamp.
 * The latency query reports the maximum time for which a sample is buffered. docs/reference.md
 * lists the properties and messages.
 *
 * |[
 * gst-launch-1.0 filesrc location=noisy.flac ! decodebin ! audioconvert ! audioresample \
 *     ! specenhance ! audioconvert ! wavenc ! filesink location=clean.wav
 * ]|
 */
#include "gstspecenhance.h"

#include "presets.h"
#include "properties.h"
#include "reconfigure.h"
#include "streaming.h"

GST_DEBUG_CATEGORY (gst_spec_enhance_debug);

/* The sample rate that the latency query assumes before caps are negotiated. */
constexpr int NOMINAL_RATE = 48000;

/* clang-format off */
#define CAPS "audio/x-raw, layout = interleaved, " \
  "format = { " GST_AUDIO_NE (F32) ", " GST_AUDIO_NE (S16) ", " GST_AUDIO_NE (S32) ", " \
      GST_AUDIO_NE (F64) " }, " \
  "rate = [ " G_STRINGIFY (SE_MIN_RATE) ", " G_STRINGIFY (SE_MAX_RATE) " ], " \
  "channels = [ 1, " G_STRINGIFY (SE_MAX_CHANNELS) " ]"
/* clang-format on */

#define parent_class gst_spec_enhance_parent_class
G_DEFINE_TYPE_WITH_CODE (GstSpecEnhance, gst_spec_enhance, GST_TYPE_AUDIO_FILTER,
                         G_IMPLEMENT_INTERFACE (GST_TYPE_PRESET, se_presets_interface_init))
GST_ELEMENT_REGISTER_DEFINE (specenhance, "specenhance", GST_RANK_NONE,
                             gst_spec_enhance_get_type ())

static SeSampleFormat
get_sample_format (const GstAudioInfo *info)
{
  if (GST_AUDIO_INFO_IS_FLOAT (info))
    return GST_AUDIO_INFO_WIDTH (info) == 32 ? SE_FORMAT_F32 : SE_FORMAT_F64;
  return GST_AUDIO_INFO_WIDTH (info) == 16 ? SE_FORMAT_S16 : SE_FORMAT_S32;
}

static SeStreamInfo
get_stream_info (const GstAudioInfo *info)
{
  SeStreamInfo stream = {get_sample_format (info), info->rate, info->channels,
                         .has_positions = !GST_AUDIO_INFO_IS_UNPOSITIONED (info)};
  for (gint c = 0; c < info->channels; c++)
    if (info->position[c] == GST_AUDIO_CHANNEL_POSITION_LFE1 ||
        info->position[c] == GST_AUDIO_CHANNEL_POSITION_LFE2)
      stream.lfe_mask |= G_GUINT64_CONSTANT (1) << c;
  return stream;
}

static gboolean
setup (GstAudioFilter *filter, const GstAudioInfo *info)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (filter);
  /* `filter->info` still has the old format, and the new caps are not yet pushed downstream. */
  se_streaming_drain (self, "new caps");
  const SeStreamInfo stream = get_stream_info (info);
  return se_element_create_enhancer (self, &stream);
}

/* Discards the timestamps and metas of the buffered audio, and clears `position`. */
static void
reset_segment (GstSpecEnhance *self)
{
  se_timeline_reset (&self->timeline);
  se_metas_discard (&self->metas);
  GST_OBJECT_LOCK (self);
  self->position = GST_CLOCK_TIME_NONE;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
start (GstBaseTransform *transform)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (transform);
  self->has_warned_of_invalid_samples = self->is_prerolled = FALSE;
  se_properties_clear_noise_estimate (self);
  se_properties_post_profile_warning (self);
  return TRUE;
}

static gboolean
stop (GstBaseTransform *transform)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (transform);
  GST_DEBUG_OBJECT (self, "resetting: stopped");
  reset_segment (self);
  se_element_destroy_enhancer (self);
  return TRUE;
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *transform, gboolean is_sticky_discont, GstBuffer *input)
{
  GstSpecEnhance *self = (GstSpecEnhance *)transform;
  if (!self->enhancer) {
    gst_buffer_unref (input);
    GST_ELEMENT_ERROR (
        self, CORE, NEGOTIATION,
        ("Received a buffer before raw audio caps. Insert a decoder or rawaudioparse, "
         "and then audioconvert ! audioresample, before specenhance."),
        (nullptr));
    return GST_FLOW_NOT_NEGOTIATED;
  }
  /* `is_sticky_discont` stays TRUE until output is produced, so the buffer's flag is used instead.
   * It is saved here because segment clipping may drop `input`. */
  self->has_pending_discont |= GST_BUFFER_IS_DISCONT (input);
  self->unclipped_pts = GST_BUFFER_PTS (input);
  return GST_BASE_TRANSFORM_CLASS (parent_class)
      ->submit_input_buffer (transform, is_sticky_discont, input);
}

static GstFlowReturn
generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  g_autoptr (GstBuffer) input = g_steal_pointer (&transform->queued_buf);
  *output = nullptr;
  if (!input)
    return GST_FLOW_OK;
  /* In reverse playback, consecutive buffers are not contiguous, so they are passed through. */
  if (transform->segment.rate < 0) {
    *output = g_steal_pointer (&input);
    return GST_FLOW_OK;
  }
  /* se_streaming_process pushes the output itself, because the base class would set DISCONT on the
   * next output buffer rather than on the one that starts with the flagged sample. */
  return se_streaming_process ((GstSpecEnhance *)transform, input);
}

/* Never called. Without a `transform` method, the base class operates in place and sends no
 * allocation query downstream. */
static GstFlowReturn
transform_buffer (GstBaseTransform *transform, GstBuffer *input, GstBuffer *output)
{
  g_return_val_if_reached (GST_FLOW_ERROR);
}

/* Removes the proposed buffer pools, because output buffers vary in size. */
static gboolean
decide_allocation (GstBaseTransform *transform, GstQuery *query)
{
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->decide_allocation (transform, query);
}

static gboolean
is_duplicate_segment (const GstBaseTransform *transform, GstEvent *event)
{
  const GstSegment *segment;
  gst_event_parse_segment (event, &segment);
  GstSegment current = transform->segment;
  current.position = segment->position; /* The base class advances it with each buffer. */
  return gst_segment_is_equal (&current, segment);
}

static gboolean
is_duplicate_stream_start (const GstBaseTransform *transform, GstEvent *event)
{
  g_autoptr (GstEvent) current =
      gst_pad_get_sticky_event (transform->sinkpad, GST_EVENT_STREAM_START, 0);
  return current && gst_structure_is_equal (gst_event_get_structure (current),
                                            gst_event_get_structure (event));
}

/* Ignores the flow return of the drain, because `event`, and EOS in particular, must be forwarded
 * even if the push fails. The next buffer's push reports the same failure. */
static void
drain_stream (GstSpecEnhance *self, GstEvent *event)
{
  se_streaming_drain (self, GST_EVENT_TYPE_NAME (event));
  se_messages_end_speech (self->messages);
}

static void
reset_stream (GstSpecEnhance *self, GstEvent *event)
{
  GST_DEBUG_OBJECT (self, "resetting: %s", GST_EVENT_TYPE_NAME (event));
  reset_segment (self);
  se_element_reset_enhancer (self);
}

static gboolean
sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (transform);
  switch (GST_EVENT_TYPE (event)) {
  case GST_EVENT_EOS:
    drain_stream (self, event);
    g_object_notify (G_OBJECT (self), "noise-estimate");
    break;
  case GST_EVENT_SEGMENT_DONE:
  case GST_EVENT_STREAM_GROUP_DONE:
    drain_stream (self, event);
    break;
  case GST_EVENT_GAP: {
    GstClockTime time, duration;
    gst_event_parse_gap (event, &time, &duration);
    drain_stream (self, event);
    self->timeline.resume_time = time + (GST_CLOCK_TIME_IS_VALID (duration) ? duration : 0);
    break;
  }
  case GST_EVENT_SEGMENT:
    if (!is_duplicate_segment (transform, event)) {
      drain_stream (self, event);
      reset_segment (self);
    }
    break;
  case GST_EVENT_STREAM_START:
    if (!is_duplicate_stream_start (transform, event)) {
      drain_stream (self, event);
      reset_stream (self, event);
    }
    break;
  case GST_EVENT_FLUSH_STOP:
    self->is_prerolled = FALSE;
    reset_stream (self, event);
    break;
  default:
    break;
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (transform, event);
}

/* Forwards QOS events upstream directly: with `qos` set, the base class would drop late input. An
 * upstream element that drops buffers sets DISCONT on the next one. */
static gboolean
src_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    return gst_pad_push_event (transform->sinkpad, event);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->src_event (transform, event);
}

static gboolean
query_position (GstSpecEnhance *self, GstQuery *query)
{
  GstFormat format;
  gst_query_parse_position (query, &format, nullptr);
  GST_OBJECT_LOCK (self);
  const GstClockTime position = self->position;
  GST_OBJECT_UNLOCK (self);
  if (format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (position))
    return FALSE;
  gst_query_set_position (query, format, (gint64)position);
  return TRUE;
}

static gboolean
query_latency (GstSpecEnhance *self, GstQuery *query)
{
  if (!gst_pad_peer_query (GST_BASE_TRANSFORM_SINK_PAD (self), query))
    return FALSE;
  const SeConfig config = se_properties_get_config (self);
  GST_OBJECT_LOCK (self);
  GstClockTime latency = self->latency;
  GST_OBJECT_UNLOCK (self);
  if (!GST_CLOCK_TIME_IS_VALID (latency))
    latency = se_compute_latency (&config, NOMINAL_RATE);

  gboolean is_live;
  GstClockTime min_latency, max_latency;
  gst_query_parse_latency (query, &is_live, &min_latency, &max_latency);
  gst_query_set_latency (query, is_live, min_latency + latency,
                         GST_CLOCK_TIME_IS_VALID (max_latency) ? max_latency + latency
                                                               : max_latency);
  return TRUE;
}

static gboolean
query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  /* The base class would read `transform->segment` without a lock, which races with a flush. */
  if (GST_QUERY_TYPE (query) == GST_QUERY_POSITION)
    return query_position (GST_SPEC_ENHANCE (transform), query) ||
           gst_pad_peer_query (direction == GST_PAD_SRC ? transform->sinkpad : transform->srcpad,
                               query);
  if (direction == GST_PAD_SRC && GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    return query_latency (GST_SPEC_ENHANCE (transform), query);
  if (direction == GST_PAD_SRC && GST_QUERY_TYPE (query) == GST_QUERY_SCHEDULING) {
    /* The base class would offer pull mode, in which the buffered audio cannot be drained. */
    gst_query_set_scheduling (query, GST_SCHEDULING_FLAG_SEQUENTIAL, 1, -1, 0);
    gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)->query (transform, direction, query);
}

static void
finalize (GObject *object)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (object);
  se_timeline_clear (&self->timeline);
  se_messages_free (self->messages);
  se_properties_free (self->properties);
  G_OBJECT_CLASS (parent_class)->finalize (object);
}

static void
gst_spec_enhance_class_init (GstSpecEnhanceClass *klass)
{
  GST_DEBUG_CATEGORY_INIT (gst_spec_enhance_debug, "specenhance", 0, "Speech noise suppression");
  se_init_thread_safety ();
  G_OBJECT_CLASS (klass)->finalize = finalize;
  se_properties_install (G_OBJECT_CLASS (klass));

  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Speech noise suppression (denoise)", "Filter/Effect/Audio",
      "Suppresses noise in speech, and detects voice activity", "The specenhance project");
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  gst_audio_filter_class_add_pad_templates (GST_AUDIO_FILTER_CLASS (klass), caps);
  GST_AUDIO_FILTER_CLASS (klass)->setup = setup;

  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->generate_output = generate_output;
  transform_class->transform = transform_buffer;
  transform_class->decide_allocation = decide_allocation;
  transform_class->sink_event = sink_event;
  transform_class->src_event = src_event;
  transform_class->query = query;
}

static void
gst_spec_enhance_init (GstSpecEnhance *self)
{
  self->properties = se_properties_new ();
  self->active_config = se_default_settings.config;
  se_timeline_init (&self->timeline);
  self->messages = se_messages_new (GST_BASE_TRANSFORM (self));
  self->latency = self->position = GST_CLOCK_TIME_NONE;
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}

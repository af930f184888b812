/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "element_runner.h"

#include "console.h"

#include <gst/audio/audio.h>

/* Handles element messages at once, so that they do not accumulate on the bus. */
static GstBusSyncReply
dispatch_message (GstBus *bus, GstMessage *message, gpointer data)
{
  const SeElementRunner *self = data;
  if (GST_MESSAGE_TYPE (message) & (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))
    return GST_BUS_PASS;
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT && self->on_message)
    self->on_message (gst_message_get_structure (message), self->user_data);
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static GstFlowReturn
on_output_buffer (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  gst_adapter_push (gst_pad_get_element_private (pad), buffer);
  return GST_FLOW_OK;
}

/* Answers the latency query with zero latency. The default handler fails on an unparented pad. */
static gboolean
on_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  return GST_QUERY_TYPE (query) == GST_QUERY_LATENCY || gst_pad_query_default (pad, parent, query);
}

void
se_element_runner_init (SeElementRunner *self, GstElement *element, gint rate, gint channel_count,
                        guint64 channel_mask, gboolean is_double, SeMessageFunc on_message,
                        gpointer user_data)
{
  *self = (SeElementRunner){gst_object_ref_sink (element),
                            gst_adapter_new (),
                            gst_object_ref_sink (gst_pad_new ("src", GST_PAD_SRC)),
                            gst_object_ref_sink (gst_pad_new ("sink", GST_PAD_SINK)),
                            gst_bus_new (),
                            on_message,
                            user_data};
  gst_bus_set_sync_handler (self->bus, dispatch_message, self, nullptr);
  gst_element_set_bus (element, self->bus);
  gst_pad_set_element_private (self->sinkpad, self->output);
  gst_pad_set_chain_function (self->sinkpad, on_output_buffer);
  gst_pad_set_query_function (self->srcpad, on_query);
  gst_pad_link (self->srcpad, element->sinkpads->data);
  gst_pad_link (element->srcpads->data, self->sinkpad);
  gst_pad_set_active (self->sinkpad, TRUE);
  gst_element_set_state (element, GST_STATE_PLAYING);
  gst_pad_set_active (self->srcpad, TRUE);

  g_autoptr (GstCaps) caps = gst_caps_new_simple (
      "audio/x-raw", "format", G_TYPE_STRING, is_double ? GST_AUDIO_NE (F64) : GST_AUDIO_NE (F32),
      "layout", G_TYPE_STRING, "interleaved", "rate", G_TYPE_INT, rate, "channels", G_TYPE_INT,
      channel_count, nullptr);
  if (channel_count > 1)
    gst_caps_set_simple (caps, "channel-mask", GST_TYPE_BITMASK, channel_mask, nullptr);
  gst_pad_push_event (self->srcpad, gst_event_new_stream_start ("specenhance"));
  gst_pad_push_event (self->srcpad, gst_event_new_caps (caps));
  se_element_runner_restart (self);
}

void
se_element_runner_restart (SeElementRunner *self)
{
  GstSegment segment;
  gst_segment_init (&segment, GST_FORMAT_TIME);
  /* The element ignores a segment that equals the previous one. */
  segment.base = self->segment_count++;
  gst_pad_push_event (self->srcpad, gst_event_new_segment (&segment));
}

void
se_element_runner_clear (SeElementRunner *self)
{
  if (!self->element)
    return;
  self->on_message = nullptr;
  gst_element_set_state (self->element, GST_STATE_NULL);
  gst_clear_object (&self->element);
  gst_object_unref (self->srcpad);
  gst_object_unref (self->sinkpad);
  gst_object_unref (self->bus);
  g_object_unref (self->output);
}

void
se_element_runner_push (SeElementRunner *self, GstBuffer *buffer)
{
  if (buffer)
    gst_pad_push (self->srcpad, buffer);
  else
    gst_pad_push_event (self->srcpad, gst_event_new_eos ());
}

GstClockTime
se_element_runner_get_latency (SeElementRunner *self)
{
  GstClockTime latency = 0;
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  if (gst_pad_peer_query (self->sinkpad, query))
    gst_query_parse_latency (query, nullptr, &latency, nullptr);
  return latency;
}

gboolean
se_element_runner_check (SeElementRunner *self, const gchar *subject, GError **error)
{
  for (;;) {
    g_autoptr (GstMessage) message = gst_bus_pop (self->bus);
    g_autoptr (GError) warning = nullptr;
    if (!message)
      return TRUE;
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      gst_message_parse_error (message, error, nullptr);
      return FALSE;
    }
    gst_message_parse_warning (message, &warning, nullptr);
    if (subject)
      se_print_warning (subject, "%s", warning->message);
  }
}

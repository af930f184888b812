/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "element_chain.h"

#include <math.h>

/* GStreamer's positions are FFmpeg's, with LFE2 inserted at bit 9. Only their order and the LFE
 * bit matter to the element. */
static guint64
get_gstreamer_mask (const SeTrack *track)
{
  const guint64 mask = track->format.mask, low_bits = (1 << 9) - 1;
  return track->has_full_band_lfe || mask >> 27 ? 0 : (mask & low_bits) | (mask & ~low_bits) << 1;
}

/* The clamp states the bounds of `runners` for static analysis. */
static gint
get_pass_count (const SeElementChain *self)
{
  return CLAMP (self->pass_config->pass_count, 1, SE_MAX_PASS_COUNT);
}

static void
forward_message (const GstStructure *message, gpointer data)
{
  const SeElementChain *self = data;
  if (!self->is_priming)
    self->on_message (message, self->user_data);
}

void
se_element_chain_start (SeElementChain *self, const SeTrack *track, gboolean is_double)
{
  const SePassConfig *pass_config = self->pass_config;
  const SeAudioFormat *format = &track->format;
  const gsize frame_size = format->channel_count * (is_double ? sizeof (gdouble) : sizeof (gfloat));
  self->priming_size = lround (pass_config->priming_duration * format->rate) * frame_size;
  self->offset_size = lround (pass_config->pass_offset * format->rate) * frame_size;
  self->priming_input = gst_adapter_new ();
  self->output = gst_adapter_new ();
  for (gint i = 0; i < pass_config->pass_count; i++)
    se_element_runner_init (&self->runners[i], pass_config->elements[i], format->rate,
                            format->channel_count, get_gstreamer_mask (track), is_double,
                            i == 0 ? forward_message : nullptr, self);
}

void
se_element_chain_clear (SeElementChain *self)
{
  g_clear_pointer (&self->thread, se_threaded_runner_free);
  for (gint i = 0; i < SE_MAX_PASS_COUNT; i++)
    se_element_runner_clear (&self->runners[i]);
  g_clear_object (&self->priming_input);
  g_clear_object (&self->output);
}

/* Moves the output of pass `index` into the next pass, or into `output`. */
static void
forward_output (SeElementChain *self, gint index)
{
  const gint last_index = get_pass_count (self) - 1;
  GstAdapter *adapter =
      self->thread && index == last_index ? self->thread->output : self->runners[index].output;
  const gsize discard_size = MIN (self->discard_sizes[index], gst_adapter_available (adapter));
  gst_adapter_flush (adapter, discard_size);
  self->discard_sizes[index] -= discard_size;
  for (gsize size; (size = gst_adapter_available_fast (adapter)) > 0;) {
    GstBuffer *buffer = gst_buffer_make_writable (gst_adapter_take_buffer (adapter, size));
    /* The next element counts samples, so it needs no timestamps and no flags. */
    GST_BUFFER_PTS (buffer) = GST_BUFFER_DTS (buffer) = GST_CLOCK_TIME_NONE;
    GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC);
    if (index == 0 && !self->is_priming && self->on_first_output)
      self->on_first_output (buffer, self->user_data);
    if (self->thread && index + 1 == last_index)
      se_threaded_runner_push (self->thread, buffer);
    else if (index < last_index)
      se_element_runner_push (&self->runners[index + 1], buffer);
    else if (self->is_priming)
      gst_buffer_unref (buffer);
    else
      gst_adapter_push (self->output, buffer);
  }
}

static void
process_buffer (SeElementChain *self, GstBuffer *buffer)
{
  se_element_runner_push (&self->runners[0], buffer);
  for (gint i = 0; i < get_pass_count (self); i++)
    forward_output (self, i);
}

/* Processes the first `priming_size` bytes of `priming_input` only for their effect on the
 * estimators. Then starts the stream again, and processes all of `priming_input`. */
static void
prime_elements (SeElementChain *self)
{
  g_autoptr (GstAdapter) input = g_steal_pointer (&self->priming_input);
  const gsize size = gst_adapter_available (input), priming_size = MIN (size, self->priming_size);
  GList *buffers = priming_size ? gst_adapter_get_list (input, priming_size) : nullptr;
  self->is_priming = TRUE;
  for (const GList *item = buffers; item; item = item->next)
    process_buffer (self, item->data);
  g_list_free (buffers);
  for (gint i = 0; priming_size && i < get_pass_count (self); i++) {
    se_element_runner_restart (&self->runners[i]);
    forward_output (self, i);
  }
  self->is_priming = FALSE;
  for (gint i = 1; self->offset_size && i < get_pass_count (self); i++) {
    self->discard_sizes[i] = self->offset_size;
    se_element_runner_push (
        &self->runners[i],
        gst_buffer_new_wrapped (g_malloc0 (self->offset_size), self->offset_size));
  }
  if (self->pass_config->uses_thread)
    self->thread = se_threaded_runner_new (&self->runners[get_pass_count (self) - 1]);
  for (gsize buffer_size; (buffer_size = gst_adapter_available_fast (input)) > 0;)
    process_buffer (self, gst_adapter_take_buffer (input, buffer_size));
}

void
se_element_chain_join_thread (SeElementChain *self)
{
  g_clear_pointer (&self->thread, se_threaded_runner_free);
  forward_output (self, get_pass_count (self) - 1);
}

void
se_element_chain_push (SeElementChain *self, GstBuffer *buffer)
{
  if (buffer && self->priming_input)
    gst_adapter_push (self->priming_input, buffer);
  else if (buffer)
    process_buffer (self, buffer);
  if (self->priming_input &&
      (!buffer || gst_adapter_available (self->priming_input) >= self->priming_size))
    prime_elements (self);
  if (buffer)
    return;
  se_element_chain_join_thread (self);
  for (gint i = 0; i < get_pass_count (self); i++) {
    se_element_runner_push (&self->runners[i], nullptr);
    forward_output (self, i);
  }
}

gboolean
se_element_chain_check (SeElementChain *self, const gchar *subject, GError **error)
{
  for (gint i = 0; i < get_pass_count (self); i++)
    if (!se_element_runner_check (&self->runners[i], i == 0 ? subject : nullptr, error))
      return FALSE;
  return TRUE;
}

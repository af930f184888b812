/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metas.h"

#include <math.h>

constexpr int SILENCE_LEVEL = 127; /* -dBov, RFC 6464 */

/* Applies GstAudioFilter's rule, but excludes GstAudioLevelMeta, which denoising invalidates. */
static gboolean
is_meta_transferable (const GstMeta *meta)
{
  const gchar *const *tags = gst_meta_api_type_get_tags (meta->info->api);
  const gboolean has_only_audio_tags =
      !tags || !tags[0] || (!tags[1] && g_str_equal (tags[0], GST_META_TAG_AUDIO_STR));
  return has_only_audio_tags && meta->info->transform_func &&
         meta->info->api != GST_AUDIO_LEVEL_META_API_TYPE;
}

static void
copy_meta (GstBuffer *destination, GstBuffer *source, GstMeta *meta)
{
  GstMetaTransformCopy copy_params = {.region = FALSE, .size = -1};
  meta->info->transform_func (destination, meta, source, g_quark_from_static_string ("gst-copy"),
                              &copy_params);
}

void
se_metas_queue_input (SeMetas *self, GstBuffer *input, gint64 position,
                      GstClockTime clipped_duration)
{
  GstBuffer *meta_buffer = nullptr;
  gpointer input_iterator = nullptr, copy_iterator = nullptr;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (input, &input_iterator));) {
    if (!is_meta_transferable (meta))
      continue;
    if (!meta_buffer) {
      meta_buffer = gst_buffer_new ();
      GST_BUFFER_OFFSET (meta_buffer) = position;
      g_queue_push_tail (&self->pending_buffers, meta_buffer);
    }
    copy_meta (meta_buffer, input, meta);
  }
  for (GstMeta *meta;
       meta_buffer && (meta = gst_buffer_iterate_meta (meta_buffer, &copy_iterator));)
    if (meta->info->api == GST_REFERENCE_TIMESTAMP_META_API_TYPE)
      ((GstReferenceTimestampMeta *)meta)->timestamp += clipped_duration;
}

/* Subtracts `time_offset` from the timestamp of `meta`. Returns FALSE instead if the result would
 * be negative, or if `output` already has a meta for the same reference. The caller copies the
 * modified meta, which preserves the fields that newer GStreamer versions add. */
static gboolean
adjust_reference_timestamp (GstBuffer *output, GstReferenceTimestampMeta *meta,
                            GstClockTime time_offset)
{
  if (meta->timestamp < time_offset ||
      gst_buffer_get_reference_timestamp_meta (output, meta->reference))
    return FALSE;
  meta->timestamp -= time_offset;
  if (GST_CLOCK_TIME_IS_VALID (meta->duration))
    meta->duration = GST_BUFFER_DURATION (output);
  return TRUE;
}

void
se_metas_attach_to_output (SeMetas *self, GstBuffer *output, gint64 start, gint64 end, gint rate)
{
  while (self->pending_buffers.head &&
         (gint64)GST_BUFFER_OFFSET (self->pending_buffers.head->data) < end) {
    g_autoptr (GstBuffer) meta_buffer = g_queue_pop_head (&self->pending_buffers);
    const GstClockTime time_offset =
        gst_util_uint64_scale_int (GST_BUFFER_OFFSET (meta_buffer) - start, GST_SECOND, rate);
    gpointer iterator = nullptr;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta (meta_buffer, &iterator));) {
      if (meta->info->api != GST_REFERENCE_TIMESTAMP_META_API_TYPE ||
          adjust_reference_timestamp (output, (GstReferenceTimestampMeta *)meta, time_offset))
        copy_meta (output, meta_buffer, meta);
    }
  }
}

void
se_metas_discard (SeMetas *self)
{
  g_queue_clear_full (&self->pending_buffers, (GDestroyNotify)gst_mini_object_unref);
}

void
se_metas_add_level (GstBuffer *output, gdouble mean_square, gboolean is_voice_active)
{
  const gdouble level = fmax (fmin (-10 * log10 (mean_square), SILENCE_LEVEL), 0);
  gst_buffer_add_audio_level_meta (output, (guint8)lround (level), is_voice_active);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An application that registers the plugin statically, without GST_PLUGIN_PATH. */
#include <gst/gst.h>

GST_PLUGIN_STATIC_DECLARE (specenhance);

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_assert_null (gst_element_factory_find ("specenhance"));
  GST_PLUGIN_STATIC_REGISTER (specenhance);

  g_autoptr (GstElement) element = gst_element_factory_make ("specenhance", nullptr);
  g_assert_true (gst_preset_load_preset (GST_PRESET (element), "voice"));
  gst_element_set_state (element, GST_STATE_PAUSED);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstCaps) caps =
      gst_caps_from_string ("audio/x-raw,format=F32LE,layout=interleaved,rate=48000,channels=1");
  gst_pad_send_event (pad, gst_event_new_stream_start ("host"));
  g_assert_true (gst_pad_send_event (pad, gst_event_new_caps (caps)));
  gst_element_set_state (element, GST_STATE_NULL);
  return 0;
}

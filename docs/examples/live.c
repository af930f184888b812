/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A live pipeline that changes `reduction` once a second, and handles LATENCY messages. Usage: live
 * [SOURCE SINK], where the arguments replace autoaudiosrc and autoaudiosink. */
#include <gst/gst.h>

static void
handle_latency_message (GstElement *pipeline)
{
  /* GstPipeline does not recalculate its latency on this message; the application must. */
  gst_bin_recalculate_latency (GST_BIN (pipeline));

  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency;
  if (gst_element_query (pipeline, query)) {
    gst_query_parse_latency (query, nullptr, &latency, nullptr);
    g_print ("latency %.1f ms\n", (double)latency / GST_MSECOND);
  }
}

static void
cycle_reduction (GstElement *enhancer)
{
  gdouble reduction;
  g_object_get (enhancer, "reduction", &reduction, nullptr);
  reduction = reduction >= 20 ? 0 : reduction + 10;
  g_object_set (enhancer, "reduction", reduction, nullptr);
  g_print ("reduction %.0f dB\n", reduction);
}

/* Runs `pipeline` until EOS or an error. Returns the error, or null after EOS. */
static GError *
run_pipeline (GstElement *pipeline)
{
  g_autoptr (GstElement) enhancer = gst_bin_get_by_name (GST_BIN (pipeline), "enhancer");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  GError *error = nullptr;
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (gboolean is_playing = TRUE; is_playing;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
        bus, GST_SECOND, GST_MESSAGE_LATENCY | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    if (!message)
      cycle_reduction (enhancer);
    else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_LATENCY)
      handle_latency_message (pipeline);
    else
      is_playing = FALSE;
    if (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
      gst_message_parse_error (message, &error, nullptr);
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return error;
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_autofree gchar *description = g_strdup_printf (
      "%s ! audioconvert ! audioresample ! specenhance name=enhancer ! audioconvert ! %s",
      argc == 3 ? argv[1] : "autoaudiosrc", argc == 3 ? argv[2] : "autoaudiosink");
  g_autoptr (GError) error = nullptr;
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, &error);
  if (!error)
    error = run_pipeline (pipeline);
  if (error)
    g_printerr ("%s\n", error->message);
  return error != nullptr;
}

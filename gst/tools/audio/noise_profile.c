/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "noise_profile.h"

#include "base/console.h"

#include <math.h>

static gboolean
discard_block (SeAudioPath *path, const SeBlock *block, GError **error)
{
  return TRUE;
}

gboolean
se_estimate_noise_profile (SeSource *source, const SeTrack *track, SeTimeRange range,
                           const gchar *label, GValue *profile, GError **error)
{
  GstElement *element = gst_element_factory_make ("specenhance", nullptr);
  SeAudioPath path = {track, se_make_single_pass_config (element), range,
                      .on_block = discard_block};
  g_autoptr (GPtrArray) paths =
      g_ptr_array_new_with_free_func ((GDestroyNotify)se_audio_path_clear);
  g_ptr_array_add (paths, &path);
  gst_preset_load_preset (GST_PRESET (element), "light");
  if (!se_run_audio_paths (source, paths, nullptr, 0, error))
    return FALSE;
  if (path.decoded_position <= path.range_start)
    return se_set_error (error, "The range %s starts after the audio ends.", label);
  g_object_get_property (G_OBJECT (element), "noise-estimate", profile);
  return gst_value_array_get_size (profile) > 0 ||
         se_set_error (error, "%s is too short or silent, and gives no noise estimate.", label);
}

gboolean
se_read_noise_profile (const gchar *path, GValue *profile, GError **error)
{
  g_autoptr (SeSource) source = se_source_open (path, error);
  if (!source || !se_source_scan (source, INFINITY, error)) {
    g_prefix_error (error, "%s: ", path);
    return FALSE;
  }
  return se_estimate_noise_profile (source, se_source_find_track (source, SE_AUDIO),
                                    (SeTimeRange){-INFINITY, INFINITY}, path, profile, error);
}

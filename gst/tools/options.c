/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "options.h"

#include "base/console.h"
#include "media/formats.h"

#define SUMMARY                                                                                    \
  "Removes noise from speech, in files, videos and calls.\n\n"                                     \
  "  specenhance interview.m4a              writes interview.clean.m4a\n"                          \
  "  specenhance phone.mp4 -o clean.mp4     copies the video without encoding it\n"                \
  "  specenhance recordings/ -o clean/      cleans every file, on all cores\n"                     \
  "  specenhance --microphone               offers a clean microphone to other programs\n\n"       \
  "It writes WAV, FLAC, MP3, Ogg, Opus, M4A, MP4, MOV, MKV and WebM.\n"                            \
  "- is standard input or output, as WAV."

#define TIME_PATTERN "((\\d{1,4}:){0,2}\\d{1,6}(\\.\\d*)?|\\.\\d+)"

constexpr int MIN_LUFS = -70;
constexpr int MAX_LUFS = -5;

/* Converts [[H:]M:]S to seconds. */
static gdouble
parse_time (const gchar *text)
{
  g_auto (GStrv) fields = g_strsplit (text, ":", -1);
  gdouble seconds = 0;
  for (gchar **field = fields; *field; field++)
    seconds = 60 * seconds + g_ascii_strtod (*field, nullptr);
  return seconds;
}

/* `usage` is the start of the error for text that is not START-END. */
static gboolean
parse_range (const gchar *text, const gchar *usage, gdouble *start, gdouble *end, GError **error)
{
  if (!g_utf8_validate (text, -1, nullptr) ||
      !g_regex_match_simple ("^" TIME_PATTERN "-" TIME_PATTERN "$", text, 0, 0))
    return se_set_error (error, "%s a range like 0-2.5 or 1:10-1:12, not %s.", usage, text);
  g_auto (GStrv) times = g_strsplit (text, "-", 2);
  *start = parse_time (times[0]);
  *end = parse_time (times[1]);
  return *end > *start || se_set_error (error, "The range %s must end after it starts.", text);
}

static gboolean
parse_values (SeOptions *self, GError **error)
{
  if (self->noise_from && !g_file_test (self->noise_from, G_FILE_TEST_IS_REGULAR) &&
      !parse_range (self->noise_from, "--noise-from takes a file, or", &self->noise_start,
                    &self->noise_end, error))
    return FALSE;
  if (self->range &&
      !parse_range (self->range, "--range takes", &self->range_start, &self->range_end, error))
    return FALSE;
  self->kept_ranges = g_array_new (FALSE, FALSE, sizeof (SeOptionRange));
  for (gchar **text = self->keep; text && *text; text++) {
    SeOptionRange range;
    if (!parse_range (*text, "--keep takes", &range.start, &range.end, error))
      return FALSE;
    g_array_append_val (self->kept_ranges, range);
  }
  gchar *end = "";
  self->target_lufs = self->loudness ? g_ascii_strtod (self->loudness, &end) : MAX_LUFS;
  if (*end || !(self->target_lufs >= MIN_LUFS && self->target_lufs <= MAX_LUFS))
    return se_set_error (error, "--loudness takes LUFS from %d to %d, such as -16, not \"%s\".",
                         MIN_LUFS, MAX_LUFS, self->loudness);
  return self->job_count > 0 ||
         se_set_error (error, "--jobs takes a number from 1 up, not %d.", self->job_count);
}

gboolean
se_is_directory_path (const gchar *path)
{
  return g_str_has_suffix (path, "/") || g_file_test (path, G_FILE_TEST_IS_DIR);
}

static gboolean
check_multiple_inputs (const SeOptions *self, GError **error)
{
  if (self->removed || self->picture || g_strv_contains ((const gchar *const *)self->inputs, "-") ||
      !g_strcmp0 (self->output, "-"))
    return se_set_error (error, "--removed, --picture and - go with one input file.");
  if (self->output && !se_is_directory_path (self->output) && se_find_container (self->output))
    return se_set_error (
        error,
        "Each input gets its own output, so -o must name a directory, not %s. To mix files, clean "
        "them and then run:\n  ffmpeg -i a.clean.wav -i b.clean.wav -filter_complex "
        "amix=normalize=0 %s",
        self->output, self->output);
  if (self->labels && !se_is_directory_path (self->labels) && *se_get_extension (self->labels) &&
      !strstr (self->labels, SE_NAME_PLACEHOLDER))
    return se_set_error (error,
                         "%s can hold the labels of only one input. Name a directory, or a pattern "
                         "like labels/" SE_NAME_PLACEHOLDER ".srt.",
                         self->labels);
  return TRUE;
}

static gboolean
check_combination (SeOptions *self, GError **error)
{
  self->is_live = self->microphone || self->speakers;
  if (self->version || self->list_devices)
    return TRUE;
  if (self->is_live)
    return !(self->inputs || self->output || self->labels || self->picture || self->removed ||
             self->range || self->keep || self->loudness || self->labels_only ||
             self->noise_end > 0) ||
           se_set_error (error, "%s takes no file, output option, --loudness or time range.",
                         self->microphone ? "--microphone" : "--speakers");
  if (self->device)
    return se_set_error (error, "--device goes with --microphone or --speakers.");
  if (!self->inputs)
    return se_set_error (error, "Name a file or a directory to clean, or give --microphone.");
  if (!g_strcmp0 (self->labels, "-") || !g_strcmp0 (self->picture, "-") ||
      !g_strcmp0 (self->removed, "-"))
    return se_set_error (error, "--labels, --picture and --removed take a file name.");
  if (self->picture && g_ascii_strcasecmp (se_get_extension (self->picture), ".png") != 0)
    return se_set_error (error, "--picture writes PNG. Give it a name that ends in .png.");
  if (!g_strcmp0 (self->output, "") || !g_strcmp0 (self->labels, "") ||
      !g_strcmp0 (self->removed, ""))
    return se_set_error (error, "The name after -o, --labels or --removed is empty.");
  const gchar *placeholder = self->labels ? strstr (self->labels, SE_NAME_PLACEHOLDER) : nullptr;
  if (placeholder && strchr (placeholder, '/'))
    return se_set_error (error, "In --labels, " SE_NAME_PLACEHOLDER
                                " must be in the file name, not in a directory name.");
  if (self->labels_only && (!self->labels || self->output || self->removed || self->loudness))
    return se_set_error (error,
                         "--labels-only needs --labels, and takes no -o, --removed or --loudness.");
  self->has_multiple_inputs = self->inputs[1] || g_file_test (self->inputs[0], G_FILE_TEST_IS_DIR);
  return !self->has_multiple_inputs || check_multiple_inputs (self, error);
}

gboolean
se_options_parse (SeOptions *self, gchar ***argv, GError **error)
{
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
       "The file or directory to write; its extension selects the format", "PATH"},
      {"force", 'f', 0, G_OPTION_ARG_NONE, &self->force, "Replace outputs that exist"},
      {"preset", 'p', 0, G_OPTION_ARG_STRING, &self->preset,
       "recording (for files), call (for the microphone), light, voice or textbook", "NAME"},
      {"reduction", 'r', 0, G_OPTION_ARG_STRING, &self->reduction,
       "The maximum attenuation of noise, from 0 to 60", "DB"},
      {"set", 's', 0, G_OPTION_ARG_STRING_ARRAY, &self->settings,
       "Set a property of the element; may be repeated", "NAME=VALUE"},
      {"noise-from", 'n', 0, G_OPTION_ARG_FILENAME, &self->noise_from,
       "Remove only the noise found in a range, like 0-2.5, or in a file", "RANGE|FILE"},
      {"loudness", 0, 0, G_OPTION_ARG_STRING, &self->loudness,
       "Normalise to this loudness, with true peaks under -1 dBTP", "LUFS"},
      {"range", 0, 0, G_OPTION_ARG_STRING, &self->range,
       "Clean and write only this part, like 1:10-1:30", "START-END"},
      {"keep", 0, 0, G_OPTION_ARG_STRING_ARRAY, &self->keep,
       "Leave this part as it is; may be repeated", "START-END"},
      {"remove-music", 0, 0, G_OPTION_ARG_NONE, &self->remove_music,
       "Treat foreground music as noise"},
      {"removed", 0, 0, G_OPTION_ARG_FILENAME, &self->removed, "Also write what was removed",
       "FILE"},
      {"labels", 0, 0, G_OPTION_ARG_FILENAME, &self->labels,
       "Write the speech segments as .txt (Audacity), .json, .srt, .vtt or .csv", "PATH"},
      {"labels-only", 0, 0, G_OPTION_ARG_NONE, &self->labels_only, "Write the labels and no audio"},
      {"picture", 0, 0, G_OPTION_ARG_FILENAME, &self->picture,
       "Draw spectrograms before and after, as PNG", "FILE"},
      {"jobs", 'j', 0, G_OPTION_ARG_INT, &self->job_count, "The number of files to clean at once",
       "N"},
      {"quiet", 'q', 0, G_OPTION_ARG_NONE, &self->quiet, "Print only warnings and errors"},
      {"microphone", 'm', 0, G_OPTION_ARG_NONE, &self->microphone,
       "Offer \"Clean microphone\" to PipeWire or PulseAudio"},
      {"speakers", 0, 0, G_OPTION_ARG_NONE, &self->speakers,
       "Offer \"Clean speakers\", which cleans what other programs play"},
      {"device", 'd', 0, G_OPTION_ARG_FILENAME, &self->device,
       "The microphone or the speakers; \"default\" follows the default ones", "NAME"},
      {"list-devices", 0, 0, G_OPTION_ARG_NONE, &self->list_devices,
       "List the microphones, or with --speakers the outputs"},
      {"version", 0, 0, G_OPTION_ARG_NONE, &self->version, "Print the version"},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->inputs, nullptr,
       "FILE|DIRECTORY..."},
      {nullptr},
  };
  self->job_count = (gint)g_get_num_processors ();
  g_autoptr (GOptionContext) context = g_option_context_new (nullptr);
  g_option_context_set_summary (context, SUMMARY);
  g_option_context_add_main_entries (context, entries, nullptr);
  return g_option_context_parse_strv (context, argv, error) && parse_values (self, error) &&
         check_combination (self, error);
}

void
se_options_clear (SeOptions *self)
{
  g_strfreev (self->inputs);
  g_strfreev (self->settings);
  g_strfreev (self->keep);
  g_clear_pointer (&self->kept_ranges, g_array_unref);
  gchar *strings[] = {self->output,   self->removed,   self->labels,     self->picture,
                      self->preset,   self->reduction, self->noise_from, self->range,
                      self->loudness, self->device};
  for (gsize i = 0; i < G_N_ELEMENTS (strings); i++)
    g_free (strings[i]);
}

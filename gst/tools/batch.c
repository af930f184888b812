/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "batch.h"

#include "base/console.h"
#include "job.h"
#include "media/muxer.h"

#define CLEAN_SUFFIX ".clean"

typedef struct {
  gchar *input;
  gchar *subdirectory; /* Relative to the directory that the user named. Null for a named file. */
  gdouble size;
} Task;

typedef struct {
  const SeOptions *options;
  const GValue *noise_profile;
  GPtrArray *tasks;
  gboolean has_output_directory;
  gchar *real_output_path;           /* Of -o, if it exists. */
  gint finished_count, failed_count; /* Atomic. */
} Batch;

static void
free_task (gpointer data)
{
  Task *task = data;
  g_free (task->input);
  g_free (task->subdirectory);
  g_free (task);
}

static gchar *
remove_extension (const gchar *path)
{
  return g_strndup (path, se_get_extension (path) - path);
}

static gboolean
has_clean_suffix (const gchar *path)
{
  g_autofree gchar *stem = remove_extension (path);
  return g_str_has_suffix (stem, CLEAN_SUFFIX);
}

static void
add_task (Batch *self, const gchar *input, const gchar *subdirectory)
{
  /* Without -o, a directory or a glob may contain the outputs of an earlier run. */
  if (self->options->has_multiple_inputs && !self->options->output && has_clean_suffix (input))
    return;
  struct stat status;
  const Task task = {g_strdup (input), g_strdup (subdirectory),
                     stat (input, &status) == 0 ? (gdouble)status.st_size : 0};
  se_protect_input (input);
  g_ptr_array_add (self->tasks, g_memdup2 (&task, sizeof task));
}

static void
report_failure (Batch *self, const gchar *path, const GError *error)
{
  se_print_error ("%s: %s", path, error->message);
  g_atomic_int_inc (&self->failed_count);
}

/* Omits hidden names, symbolic links to directories, and the output directory. */
static void
/* NOLINTNEXTLINE(misc-no-recursion) */
add_directory (Batch *self, const gchar *input, const gchar *subdirectory)
{
  g_autoptr (GError) error = nullptr;
  g_autoptr (GDir) directory = g_dir_open (input, 0, &error);
  if (!directory)
    report_failure (self, input, error);
  for (const gchar *name; directory && (name = g_dir_read_name (directory));) {
    g_autofree gchar *path = g_build_filename (input, name, nullptr);
    g_autofree gchar *real_path = realpath (path, nullptr);
    g_autofree gchar *relative_path = g_build_filename (subdirectory, name, nullptr);
    if (name[0] == '.' || (real_path && !g_strcmp0 (real_path, self->real_output_path)))
      continue;
    if (g_file_test (path, G_FILE_TEST_IS_DIR) && !g_file_test (path, G_FILE_TEST_IS_SYMLINK))
      add_directory (self, path, relative_path);
    else if (!real_path || g_file_test (path, G_FILE_TEST_IS_REGULAR))
      add_task (self, path, subdirectory);
  }
}

/* Returns the path of `name` in the task's mirror of its subdirectory under `root`, and creates
 * that directory. */
static gchar *
prepare_mirrored_path (const Task *task, const gchar *root, const gchar *name, GError **error)
{
  g_autofree gchar *directory = g_build_filename (root, task->subdirectory, nullptr);
  g_autofree gchar *input_directory = g_path_get_dirname (task->input);
  return se_make_output_directory (directory, input_directory, error)
             ? g_build_filename (directory, name, nullptr)
             : nullptr;
}

/* A format that cannot be written gets a second extension, so that a.aiff and a.wav have different
 * outputs. A source of a known family has one only if its own container cannot hold its tracks. */
static const gchar *
get_added_extension (const SeSource *source)
{
  const SeContainer *named = se_find_container (source->name),
                    *chosen = se_choose_container (source, source->name);
  const gboolean has_video = se_source_find_track (source, SE_VIDEO) != nullptr;
  guint audio_count = 0;
  for (guint i = 0; i < source->track_count; i++)
    audio_count += source->tracks[i].kind == SE_AUDIO;
  if (chosen && se_can_hold_tracks (chosen, source) &&
      (!named || named == chosen || named->family != chosen->family || !named->video_codecs))
    return "";
  return has_video || audio_count > 1 || source->reader->family == SE_MATROSKA ? ".mkv" : ".wav";
}

static gchar *
prepare_output_path (const Batch *self, const Task *task, const SeSource *source, GError **error)
{
  const gchar *output = self->options->output;
  if (g_str_equal (task->input, "-") || (output && !self->has_output_directory))
    return g_strdup (output ? output : "-");
  g_autofree gchar *path = g_strconcat (task->input, get_added_extension (source), nullptr);
  g_autofree gchar *name = g_path_get_basename (path), *stem = remove_extension (path);
  return output ? prepare_mirrored_path (task, output, name, error)
                : g_strconcat (stem, CLEAN_SUFFIX, se_get_extension (path), nullptr);
}

/* Returns the input's name without its extension, or with it if another input has the same stem. */
static gchar *
get_unique_stem (const Batch *self, const Task *task)
{
  const gsize length = se_get_extension (task->input) - task->input;
  for (guint i = 0; i < self->tasks->len; i++) {
    const Task *other = self->tasks->pdata[i];
    if (other != task && strncmp (other->input, task->input, length) == 0 &&
        other->input + length == se_get_extension (other->input) &&
        se_find_container (other->input))
      return g_path_get_basename (task->input);
  }
  g_autofree gchar *stem = remove_extension (task->input);
  return g_path_get_basename (stem);
}

static gchar *
prepare_labels_path (const Batch *self, const Task *task, GError **error)
{
  const gchar *labels = self->options->labels;
  const gboolean is_pattern = strstr (labels, SE_NAME_PLACEHOLDER) != nullptr;
  if (!is_pattern && !self->options->has_multiple_inputs && !se_is_directory_path (labels))
    return g_strdup (labels);
  g_autofree gchar *root = is_pattern ? g_path_get_dirname (labels) : g_strdup (labels);
  g_autofree gchar *pattern =
      g_path_get_basename (is_pattern ? labels : SE_NAME_PLACEHOLDER ".txt");
  g_autofree gchar *stem = get_unique_stem (self, task);
  g_autoptr (GString) name = g_string_new (pattern);
  g_string_replace (name, SE_NAME_PLACEHOLDER, stem, 0);
  return prepare_mirrored_path (task, root, name->str, error);
}

static gboolean
clean_file (const Batch *self, const Task *task, GError **error)
{
  const SeOptions *options = self->options;
  g_autoptr (SeSource) source = se_source_open (task->input, error);
  g_autofree gchar *output =
      source && !options->labels_only ? prepare_output_path (self, task, source, error) : nullptr;
  g_autofree gchar *labels =
      !*error && options->labels ? prepare_labels_path (self, task, error) : nullptr;
  const gchar *paths[SE_OUTPUT_COUNT] = {output, options->removed, labels, options->picture};
  for (gint i = 0;
       i < SE_OUTPUT_COUNT && !*error && options->has_multiple_inputs && !options->force; i++)
    if (paths[i] && se_claim_current_output (paths[i], &source->status)) {
      if (!options->quiet)
        se_print_info ("%s: skipped: it is newer than its input", paths[i]);
      paths[i] = nullptr;
    }
  if (!*error && (paths[SE_AUDIO_OUTPUT] || paths[SE_LABELS_OUTPUT]))
    return se_run_job (options, source, paths, self->noise_profile, task->size, error);
  se_progress_add (task->size);
  return !*error;
}

static void
run_task (gpointer data, gpointer batch)
{
  Batch *self = batch;
  const Task *task = data;
  g_autoptr (GError) error = nullptr;
  if (clean_file (self, task, &error))
    g_atomic_int_inc (&self->finished_count);
  else if (!task->subdirectory || se_find_container (task->input) ||
           !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED))
    report_failure (self, task->input, error);
  else if (!self->options->quiet)
    se_print_error ("%s: skipped: %s", task->input, error->message);
}

/* Large files start first, so that the run does not end with one busy thread. */
static gint
compare_size_descending (gconstpointer a, gconstpointer b)
{
  const Task *first = *(Task *const *)a, *second = *(Task *const *)b;
  return first->size == second->size  ? strcmp (first->input, second->input)
         : first->size < second->size ? 1
                                      : -1;
}

gboolean
se_run_batch (const SeOptions *options, const GValue *noise_profile)
{
  const gchar *output = options->output;
  g_autoptr (GPtrArray) tasks = g_ptr_array_new_with_free_func (free_task);
  g_autofree gchar *real_output_path = output ? realpath (output, nullptr) : nullptr;
  Batch self = {options, noise_profile, tasks,
                output && (options->has_multiple_inputs || se_is_directory_path (output)),
                real_output_path};
  for (gchar **input = options->inputs; *input; input++)
    if (g_file_test (*input, G_FILE_TEST_IS_DIR))
      add_directory (&self, *input, "");
    else
      add_task (&self, *input, nullptr);
  g_ptr_array_sort (tasks, compare_size_descending);
  if (!options->labels_only && !g_strcmp0 (output ? output : options->inputs[0], "-"))
    se_console_reserve_stdout ();

  gdouble total_size = 0;
  for (guint i = 0; i < tasks->len; i++)
    total_size += ((Task *)tasks->pdata[i])->size;
  se_progress_start (options->quiet ? 0 : total_size);
  GThreadPool *pool = g_thread_pool_new (run_task, &self, options->job_count, FALSE, nullptr);
  for (guint i = 0; i < tasks->len; i++)
    g_thread_pool_push (pool, tasks->pdata[i], nullptr);
  g_thread_pool_free (pool, FALSE, TRUE);
  se_show_status (nullptr);

  const gint file_count = self.failed_count + self.finished_count;
  if (self.failed_count && file_count > 1)
    se_print_error ("%d of %d files failed.", self.failed_count, file_count);
  if (file_count == 0)
    se_print_error ("%s: There is nothing to clean in it.", options->inputs[0]);
  return self.finished_count && !self.failed_count;
}

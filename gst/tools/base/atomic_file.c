/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "atomic_file.h"

#include "console.h"

#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gstdio.h>
#include <stdint.h>

static GMutex lock;
static GList *uncommitted_files;
static GHashTable *input_ids, *target_paths;

/* Takes ownership of `key`. Returns whether it was absent from `set`. */
static gboolean
add_to_set (GHashTable **set, gchar *key)
{
  if (!*set)
    *set = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, nullptr);
  return g_hash_table_add (*set, key);
}

/* Returns "device:inode" for a regular file, and otherwise null. "-" means `standard_fd`. */
static gchar *
get_file_id (const gchar *path, int standard_fd)
{
  struct stat status;
  if ((g_str_equal (path, "-") ? fstat (standard_fd, &status) : stat (path, &status)) != 0 ||
      !S_ISREG (status.st_mode))
    return nullptr;
  return g_strdup_printf ("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

void
se_protect_input (const gchar *path)
{
  gchar *file_id = get_file_id (path, STDIN_FILENO);
  if (file_id)
    add_to_set (&input_ids, file_id);
}

static gboolean
is_protected (const gchar *path)
{
  g_autofree gchar *file_id = get_file_id (path, STDOUT_FILENO);
  return file_id && input_ids && g_hash_table_contains (input_ids, file_id);
}

static gboolean
open_stdout (SeAtomicFile *self, GError **error)
{
  const int flags = fcntl (STDOUT_FILENO, F_GETFL);
  if ((flags & O_ACCMODE) == O_RDONLY)
    return se_set_error (error, "Standard output is closed.");
  if (isatty (STDOUT_FILENO))
    return se_set_error (error,
                         "Standard output is a terminal. Redirect it, or name a file with -o.");
  self->fd = dup (STDOUT_FILENO);
  if (self->fd < 0)
    return se_set_errno_error (error, "Standard output");
  self->is_seekable = !(flags & O_APPEND) && lseek (self->fd, 0, SEEK_CUR) == 0;
  return TRUE;
}

/* Resolves symbolic links, so that the rename replaces a link's target and not the link. */
static gchar *
resolve_path (const gchar *path)
{
  if (g_file_test (path, G_FILE_TEST_IS_SYMLINK))
    return realpath (path, nullptr);
  g_autofree gchar *directory = g_path_get_dirname (path), *name = g_path_get_basename (path);
  g_autofree gchar *real_directory = realpath (directory, nullptr);
  return real_directory ? g_build_filename (real_directory, name, nullptr) : nullptr;
}

/* Gives `fd` the group of `source`. If that fails, limits the group's permission bits to those of
 * others, because the same bits would grant access to a different group. */
static void
copy_group (int fd, mode_t mode, const struct stat *source)
{
  struct stat status;
  if (S_ISREG (source->st_mode) && fchown (fd, -1, source->st_gid) != 0 && fstat (fd, &status) == 0)
    fchmod (fd, status.st_mode & (S_IRWXU | S_IRWXO | (mode & S_IRWXO) << 3));
}

static gboolean
open_file (SeAtomicFile *self, const struct stat *source, GError **error)
{
  mode_t mode = S_ISREG (source->st_mode) ? source->st_mode & 0666 : 0666;
  struct stat existing;
  if (stat (self->path, &existing) == 0) {
    if (!S_ISREG (existing.st_mode))
      return se_set_error (error, "%s is not a regular file.", self->path);
    mode &= existing.st_mode;
  }
  if (!self->may_replace && lstat (self->path, &existing) == 0)
    return se_set_error (error, "%s exists. Give --force to replace it.", self->path);
  self->target_path = resolve_path (self->path);
  if (!self->target_path)
    return se_set_errno_error (error, self->path);
  if (lstat (self->target_path, &existing) != 0 && errno != ENOENT)
    return se_set_errno_error (error, self->path);

  [[maybe_unused]] g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  if (!add_to_set (&target_paths, g_strdup (self->target_path)))
    return se_set_error (error, "%s is already an output of this run.", self->path);
  g_autofree gchar *directory = g_path_get_dirname (self->target_path);
  g_autofree gchar *temporary_path = g_build_filename (directory, ".specenhance-XXXXXX", nullptr);
  self->fd = g_mkstemp_full (temporary_path, O_RDWR | O_CLOEXEC, (int)mode);
  if (self->fd < 0)
    return se_set_errno_error (error, self->path);
  copy_group (self->fd, mode, source);
  self->temporary_path = g_steal_pointer (&temporary_path);
  self->is_seekable = TRUE;
  uncommitted_files = g_list_prepend (uncommitted_files, self);
  return TRUE;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
SeAtomicFile *
se_atomic_file_open (const gchar *path, const struct stat *source, gboolean may_replace,
                     GError **error)
{
  if (is_protected (path)) {
    se_set_error (error, "%s is an input, and would be overwritten.", path);
    return nullptr;
  }
  g_autoptr (SeAtomicFile) self = g_new (SeAtomicFile, 1);
  *self = (SeAtomicFile){.fd = -1, .path = g_strdup (path), .may_replace = may_replace};
  const gboolean is_open =
      g_str_equal (path, "-") ? open_stdout (self, error) : open_file (self, source, error);
  return is_open ? g_steal_pointer (&self) : nullptr;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

gboolean
se_make_output_directory (const gchar *path, const gchar *source, GError **error)
{
  struct stat status;
  const mode_t mode = stat (source, &status) == 0 ? status.st_mode | S_IRWXU : S_IRWXU;
  return g_mkdir_with_parents (path, (int)(mode & 0777)) == 0 || se_set_errno_error (error, path);
}

gboolean
se_claim_current_output (const gchar *path, const struct stat *source)
{
  struct stat status;
  if (is_protected (path) || stat (path, &status) != 0 || !S_ISREG (status.st_mode) ||
      (status.st_mtime == source->st_mtime ? status.st_mtim.tv_nsec < source->st_mtim.tv_nsec
                                           : status.st_mtime < source->st_mtime))
    return FALSE;
  gchar *target_path = resolve_path (path);
  [[maybe_unused]] g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  return target_path && add_to_set (&target_paths, target_path);
}

gboolean
se_atomic_file_write (SeAtomicFile *self, gconstpointer data, gsize size, GError **error)
{
  g_autoptr (GOutputStream) stream = g_unix_output_stream_new (self->fd, FALSE);
  return size == 0 || g_output_stream_write_all (stream, data, size, nullptr, nullptr, error);
}

gboolean
se_atomic_file_commit (SeAtomicFile *self, GError **error)
{
  if (!self->temporary_path)
    return TRUE;
  /* Without fsync, a system crash after the rename could lose both the old and the new contents. */
  if (g_file_test (self->target_path, G_FILE_TEST_EXISTS) && fsync (self->fd) != 0)
    return se_set_errno_error (error, self->path);
  const int close_result = close (self->fd);
  self->fd = -1;
  if (close_result != 0)
    return se_set_errno_error (error, self->path);

  g_autoptr (GFile) from = g_file_new_for_path (self->temporary_path);
  g_autoptr (GFile) to = g_file_new_for_path (self->target_path);
  [[maybe_unused]] g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  if (!g_file_move (from, to, self->may_replace ? G_FILE_COPY_OVERWRITE : 0, nullptr, nullptr,
                    nullptr, error))
    return FALSE;
  uncommitted_files = g_list_remove (uncommitted_files, self);
  return TRUE;
}

void
se_atomic_file_free (SeAtomicFile *self)
{
  g_mutex_lock (&lock);
  if (g_list_find (uncommitted_files, self))
    g_unlink (self->temporary_path);
  uncommitted_files = g_list_remove (uncommitted_files, self);
  g_mutex_unlock (&lock);

  if (self->fd >= 0)
    close (self->fd);
  g_free (self->path);
  g_free (self->target_path);
  g_free (self->temporary_path);
  g_free (self);
}

void
se_atomic_file_abort_all ()
{
  g_mutex_lock (&lock);
  for (const GList *link = uncommitted_files; link; link = link->next)
    g_unlink (((SeAtomicFile *)link->data)->temporary_path);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Output files that are written under a temporary name and renamed when they are complete. */
#pragma once

#include <gio/gio.h>
#include <sys/stat.h>

typedef struct {
  int fd;
  gboolean is_seekable;
  gchar *path;
  gchar *target_path, *temporary_path; /* Both are null for standard output. */
  gboolean may_replace;
} SeAtomicFile;

/* Registers `path` as an input, which no output may replace. */
void se_protect_input (const gchar *path);

/* Opens `path`, or standard output for "-". The permission bits are a subset of `source`'s. */
SeAtomicFile *se_atomic_file_open (const gchar *path, const struct stat *source,
                                   gboolean may_replace, GError **error);

/* Creates `path` and its parents, with the permission bits of the directory `source`. */
gboolean se_make_output_directory (const gchar *path, const gchar *source, GError **error);

/* Returns whether `path` is a file that is no older than `source`, no input, and no other output of
 * this run. If so, it is registered as an output, so that no second input can map to it. */
gboolean se_claim_current_output (const gchar *path, const struct stat *source);

gboolean se_atomic_file_write (SeAtomicFile *self, gconstpointer data, gsize size, GError **error);
gboolean se_atomic_file_commit (SeAtomicFile *self, GError **error);

/* Deletes the temporary file unless it was committed. */
void se_atomic_file_free (SeAtomicFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SeAtomicFile, se_atomic_file_free)

/* Deletes all temporary files and blocks every later open or commit. Call it only before exiting.
 */
void se_atomic_file_abort_all ();

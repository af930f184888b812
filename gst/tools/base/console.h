/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Errors, messages and the progress bar. All functions are thread-safe. */
#pragma once

#include <gio/gio.h>

/* Sets `error` to the formatted message, and returns FALSE. */
gboolean se_set_error (GError **error, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Sets `error` to "`subject`: strerror(errno)", and returns FALSE. `subject` may be null. */
gboolean se_set_errno_error (GError **error, const gchar *subject);

/* Prints a line on standard output, or on standard error after se_console_reserve_stdout. */
void se_print_info (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
void se_console_reserve_stdout ();

/* Prints a line on standard error, prefixed with "specenhance: ". */
void se_print_error (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Prints "specenhance: `subject`: warning: " and the message on standard error. */
void se_print_warning (const gchar *subject, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Replaces the status line with `text` if standard error is a terminal. Null clears the line. */
void se_show_status (const gchar *text);

/* Returns a text bar of `width` characters, filled to `fraction`. */
gchar *se_format_bar (gdouble fraction, gint width);

/* Formats `seconds` as M:SS or H:MM:SS. */
gchar *se_format_duration (gdouble seconds);

/* One progress bar covers all files. `total` and `work` must have the same unit. */
void se_progress_start (gdouble total);
void se_progress_add (gdouble work);

/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "console.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr int BAR_WIDTH = 40;
constexpr int REDRAW_INTERVAL_US = G_USEC_PER_SEC / 10;

static GRecMutex lock;
static gboolean is_stdout_reserved, is_status_shown;
static struct {
  gdouble total, done;
  gint64 start_time, draw_time;
} progress;

gboolean
se_set_error (GError **error, const gchar *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (G_IO_ERROR, G_IO_ERROR_FAILED, format, arguments));
  va_end (arguments);
  return FALSE;
}

gboolean
se_set_errno_error (GError **error, const gchar *subject)
{
  return se_set_error (error, "%s%s%s.", subject ? subject : "", subject ? ": " : "",
                       g_strerror (errno));
}

/* Uses fprintf, because g_print replaces non-ASCII characters with '?' in the C locale. */
static void G_GNUC_PRINTF (3, 0)
    print_line (FILE *stream, const gchar *prefix, const gchar *format, va_list arguments)
{
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  [[maybe_unused]] g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);
  se_show_status (nullptr);
  (void)fprintf (stream, "%s%s\n", prefix, text);
  (void)fflush (stream);
}

void
se_print_info (const gchar *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  print_line (is_stdout_reserved ? stderr : stdout, "", format, arguments);
  va_end (arguments);
}

void
se_console_reserve_stdout ()
{
  is_stdout_reserved = TRUE;
}

void
se_print_error (const gchar *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  print_line (stderr, "specenhance: ", format, arguments);
  va_end (arguments);
}

void
se_print_warning (const gchar *subject, const gchar *format, ...)
{
  g_autofree gchar *prefix = g_strdup_printf ("specenhance: %s: warning: ", subject);
  va_list arguments;
  va_start (arguments, format);
  print_line (stderr, prefix, format, arguments);
  va_end (arguments);
}

void
se_show_status (const gchar *text)
{
  [[maybe_unused]] g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);
  if (!isatty (STDERR_FILENO) || (!text && !is_status_shown))
    return;
  /* Keeps the last ws_col - 1 characters, which hold the numbers. A longer line would wrap, and
   * scroll the terminal at each redraw. */
  struct winsize terminal = {};
  ioctl (STDERR_FILENO, TIOCGWINSZ, &terminal);
  if (text && terminal.ws_col && strlen (text) >= terminal.ws_col)
    text += strlen (text) - (terminal.ws_col - 1);
  (void)fprintf (stderr, "\r%s\033[K", text ? text : "");
  is_status_shown = text != nullptr;
}

gchar *
se_format_bar (gdouble fraction, gint width)
{
  g_autofree gchar *filled = g_strnfill ((gsize)(CLAMP (fraction, 0, 1) * width), '#');
  return g_strdup_printf ("[%-*s]", width, filled);
}

gchar *
se_format_duration (gdouble seconds)
{
  const guint whole_seconds = (guint)seconds;
  if (whole_seconds < 3600)
    return g_strdup_printf ("%u:%02u", whole_seconds / 60, whole_seconds % 60);
  return g_strdup_printf ("%u:%02u:%02u", whole_seconds / 3600, whole_seconds / 60 % 60,
                          whole_seconds % 60);
}

void
se_progress_start (gdouble total)
{
  progress.total = total;
  progress.start_time = g_get_monotonic_time ();
}

void
se_progress_add (gdouble work)
{
  [[maybe_unused]] g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);
  const gint64 now = g_get_monotonic_time ();
  progress.done += work;
  if (progress.done <= 0 || progress.total <= 0 || now - progress.draw_time < REDRAW_INTERVAL_US)
    return;
  progress.draw_time = now;

  const gdouble fraction = MIN (progress.done / progress.total, 1);
  const gdouble elapsed = (gdouble)(now - progress.start_time) / G_USEC_PER_SEC;
  g_autofree gchar *bar = se_format_bar (fraction, BAR_WIDTH);
  g_autofree gchar *remaining = se_format_duration (elapsed * (1 - fraction) / fraction + 0.5);
  g_autofree gchar *text = g_strdup_printf ("%s %3.0f%%  %s left", bar, 100 * fraction, remaining);
  se_show_status (text);
}

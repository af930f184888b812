/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "library/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local char message[1024];

static void
write_message (const char **error, size_t offset, const char *format, va_list arguments)
{
  (void)vsnprintf (message + offset, sizeof message - offset, format, arguments);
  if (error)
    *error = message;
}

bool
se_format_error (const char **error, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  write_message (error, 0, format, arguments);
  va_end (arguments);
  return false;
}

bool
se_append_error (const char **error, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  write_message (error, strlen (message), format, arguments);
  va_end (arguments);
  return false;
}

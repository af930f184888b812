/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GMutex uses futexes directly, which ThreadSanitizer does not intercept. These wrappers annotate
 * each lock and unlock, so that correctly locked accesses are not reported as races. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define EXPORTED [[gnu::visibility ("default")]]

/* NOLINTNEXTLINE(readability-redundant-declaration): this declaration exports the symbol. */
EXPORTED const char *__tsan_default_suppressions ();

/* These libraries are not instrumented, so ThreadSanitizer does not see their atomic reference
 * counts either. *_get_type_once ends in a tail call, which attributes a GLib unlock to our
 * code. */
const char *
__tsan_default_suppressions ()
{
  return "called_from_lib:libglib-2.0.so\n"
         "called_from_lib:libgobject-2.0.so\n"
         "called_from_lib:libgstreamer-1.0.so\n"
         "mutex:_get_type_once\n";
}

static void
call_real_function (const char *name, GMutex *mutex)
{
  void (*function) (GMutex *);
  *(void **)&function = dlsym (RTLD_NEXT, name);
  function (mutex);
}

EXPORTED void
g_mutex_lock (GMutex *mutex)
{
  call_real_function (__func__, mutex);
  __tsan_acquire (mutex);
}

EXPORTED void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  call_real_function (__func__, mutex);
}

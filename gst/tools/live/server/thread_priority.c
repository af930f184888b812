/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "thread_priority.h"

#include <gio/gio.h>
#include <sys/resource.h>
#include <unistd.h>

#define REALTIME_KIT "org.freedesktop.RealtimeKit1"

constexpr int NICE_VALUE = -11;
constexpr int CALL_TIMEOUT_MS = 2000;

void
se_raise_thread_priority ()
{
  if (getpriority (PRIO_PROCESS, gettid ()) <= NICE_VALUE ||
      setpriority (PRIO_PROCESS, gettid (), NICE_VALUE) == 0)
    return;
  g_autoptr (GDBusConnection) bus = g_bus_get_sync (G_BUS_TYPE_SYSTEM, nullptr, nullptr);
  if (!bus)
    return;
  [[maybe_unused]] g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, REALTIME_KIT, "/org/freedesktop/RealtimeKit1", REALTIME_KIT, "MakeThreadHighPriority",
      g_variant_new ("(ti)", (guint64)gettid (), NICE_VALUE), nullptr, G_DBUS_CALL_FLAGS_NONE,
      CALL_TIMEOUT_MS, nullptr, nullptr);
}

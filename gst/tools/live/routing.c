/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "routing.h"

static void
replace_string (gchar **field, const gchar *text)
{
  g_free (*field);
  *field = g_strdup (text);
}

void
se_routing_clear (SeRouting *self)
{
  g_free (self->pinned);
  g_free (self->moved_to);
  g_free (self->followed);
}

gboolean
se_routing_set_device (SeRouting *self, const gchar *text)
{
  const gchar *pinned = g_str_equal (text, "default") ? nullptr : text;
  const gboolean has_changed = self->moved_to || g_strcmp0 (pinned, self->pinned) != 0;
  replace_string (&self->pinned, pinned);
  replace_string (&self->moved_to, nullptr);
  return has_changed;
}

void
se_routing_record_move (SeRouting *self, const SeDeviceList *list, const SeDevice *device)
{
  replace_string (&self->moved_to,
                  g_strcmp0 (device->name, list->default_name) ? device->name : nullptr);
}

/* A monitor source carries the speakers' output, so it is used only on request. */
static gboolean
is_eligible (const SeDevice *device)
{
  return device && !device->is_monitor;
}

static gboolean
is_preferred (const SeDevice *device, const SeDevice *other)
{
  if (!other)
    return TRUE;
  if (device->is_unavailable != other->is_unavailable)
    return other->is_unavailable;
  return device->priority > other->priority;
}

/* Returns the best eligible device whose index is at least `min_index`, or null. */
static const SeDevice *
find_best_device (const SeDeviceList *list, guint32 min_index)
{
  const SeDevice *best = nullptr;
  for (guint i = 0; i < list->devices->len; i++) {
    const SeDevice *device = &g_array_index (list->devices, SeDevice, i);
    if (is_eligible (device) && device->index >= min_index && is_preferred (device, best))
      best = device;
  }
  return best;
}

static void
update_followed_device (SeRouting *self, const SeDeviceList *list)
{
  const SeDevice *default_device = se_device_list_find (list, list->default_name),
                 *followed = se_device_list_find (list, self->followed),
                 *new_device = find_best_device (list, self->next_index);
  if (is_eligible (default_device))
    replace_string (&self->followed, default_device->name);
  else if (followed && new_device && is_preferred (new_device, followed))
    replace_string (&self->followed, new_device->name);

  self->next_index = 0;
  for (guint i = 0; i < list->devices->len; i++)
    self->next_index = MAX (self->next_index, g_array_index (list->devices, SeDevice, i).index + 1);
}

const SeDevice *
se_routing_choose (SeRouting *self, const SeDeviceList *list)
{
  update_followed_device (self, list);
  if (self->pinned)
    return se_device_list_find (list, self->pinned);
  const SeDevice *moved_to = se_device_list_find (list, self->moved_to),
                 *followed = se_device_list_find (list, self->followed);
  if (moved_to)
    return moved_to;
  return followed && !followed->is_unavailable ? followed : find_best_device (list, 0);
}

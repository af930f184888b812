/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstspecenhance.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  return GST_ELEMENT_REGISTER (specenhance, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, specenhance, "Speech noise suppression",
                   plugin_init, VERSION, PLUGIN_LICENSE, PACKAGE, PLUGIN_ORIGIN)

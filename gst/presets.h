/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

void se_presets_interface_init (gpointer interface, gpointer data);

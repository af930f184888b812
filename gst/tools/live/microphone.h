/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --microphone and --speakers: virtual devices that clean the audio of other programs. */
#pragma once

#include "options.h"

/* Runs until se_microphone_stop or an error. If another process already offers a device, this
 * sends it the options instead, and returns if no device is left to offer. */
gboolean se_microphone_run (const SeOptions *options, const GValue *noise_profile, GError **error);

/* Requests the stop, from any thread. Returns whether se_microphone_run is offering a device. */
gboolean se_microphone_stop ();

gboolean se_microphone_list_devices (const SeOptions *options, GError **error);

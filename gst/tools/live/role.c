/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "role.h"

const SeRole se_microphone_role = {
    .name = "microphone",
    .node_name = "specenhance",
    .description = "Clean microphone",
    .device_noun = "a microphone",
    .preposition = "from",
    .list_options = "--list-devices",
    .is_source = TRUE,
    .channel_count = 1,
};

const SeRole se_speakers_role = {
    .name = "speakers",
    .node_name = "specenhance_speakers",
    .description = "Clean speakers",
    .device_noun = "an output",
    .preposition = "to",
    .list_options = "--speakers --list-devices",
    .channel_count = SE_LIVE_MAX_CHANNELS,
};

gsize
se_role_get_frame_size (const SeRole *role)
{
  return role->channel_count * sizeof (gfloat);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Posts the `specenhance` and `specenhance-speech` bus messages from the enhancer's frame reports.
 * Only the streaming thread calls these functions while the element is started. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "settings.h"

typedef struct SeMessages SeMessages;

/* It takes no reference to `element`, which is the source of the messages. */
SeMessages *se_messages_new (GstBaseTransform *element);
void se_messages_free (SeMessages *messages);
void se_messages_start (SeMessages *messages, const SeConfig *config, const SeStreamInfo *stream);
void se_messages_stop (SeMessages *messages);

/* Discards the intervals whose output is incomplete, and ends the open speech segment. */
void se_messages_discard (SeMessages *messages);

/* Closes the current interval or speech segment if `settings` disables its message. */
void se_messages_apply_settings (SeMessages *messages, const SeSettings *settings);

/* `start` and `end` are the timestamps of the samples that `report` covers. */
void se_messages_add_report (SeMessages *messages, const SeSettings *settings,
                             const SeFrameReport *report, GstClockTime start, GstClockTime end);

/* Measures the level of `sample_count` output samples that start at `position`, and posts the
 * message of each interval that they complete. */
void se_messages_add_output (SeMessages *messages, gconstpointer data, gint64 position,
                             gint sample_count);

/* Posts all remaining intervals. Call it after the drained output has been added. */
void se_messages_drain (SeMessages *messages);
void se_messages_end_speech (SeMessages *messages);

/* Returns the voice activity flag of the last frame, with the hangover applied. */
gboolean se_messages_is_voice_active (const SeMessages *messages);

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The check of a finished output against its input, before the output is renamed. */
#pragma once

#include "muxer.h"

/* Demuxes the muxer's file. Fails unless each video track has every packet that was read from the
 * input and its rotation, and each audio track has the input's duration and its channels. */
gboolean se_verify_output (const SeMuxer *muxer, GError **error);

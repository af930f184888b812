/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Declares se_config_get_params, which resolves the `auto` values of `config` and computes the STFT
 * geometry at `rate`. enhancer.h declares the other functions of config.c.
 */
#pragma once

#include "base/params.h"

SeParams se_config_get_params (const SeConfig *config, int rate);

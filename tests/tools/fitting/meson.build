# SPDX-License-Identifier: LGPL-2.1-or-later
shared_module('fused-probe', 'probe.c', dependencies: dsp_dep, build_by_default: false)
shared_module('music-probe', 'music_probe.c', dependencies: dsp_dep, build_by_default: false)

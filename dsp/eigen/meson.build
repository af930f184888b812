# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('bands.c', 'block.c', 'solver.c', 'tracking.c')

# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'gain.c', 'lsa.c', 'stsa.c', 'subspace.c', 'subtraction.c', 'supergaussian.c', 'wiener.c',
)

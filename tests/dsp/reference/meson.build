# SPDX-License-Identifier: LGPL-2.1-or-later
reference = executable('reference',
  'algorithm.c', 'compare.c', 'eigen.c', 'gains.c', 'imcra.c', 'matrix.c', 'mcra.c',
  'minimum_statistics.c', 'presence.c', 'spectra.c', 'spp.c',
  dependencies: check_dep, override_options: medium_optimization)
test('reference', reference, kwargs: tap_test, suite: 'sweeps')

# SPDX-License-Identifier: LGPL-2.1-or-later
with_learned = get_option('learned').require(host_machine.endian() == 'little',
  error_message: 'the weights are little-endian').allowed()
if with_learned
  dsp_args += '-DSE_WITH_LEARNED'
  engine_sources += files('bands.c', 'features.c',
    'models/economy.c', 'models/low-latency.c')
  dsp_sources += files('weights.c')
  # The weights' licence requires both files to be distributed with the weights.
  install_data('LICENSE.md', 'corpus.tsv', rename: ['LICENSE-weights.md', 'corpus.tsv'],
    install_dir: get_option('datadir') / 'doc' / 'specenhance')
endif

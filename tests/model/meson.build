# SPDX-License-Identifier: LGPL-2.1-or-later
acceptance = executable('acceptance',
  'acceptance.c', 'channel_scenarios.c', 'clips.c', 'interruption_scenarios.c', 'metrics.c',
  'noise_scenarios.c', 'noises.c', 'sounds.c', 'speech_scenarios.c', 'table.c', 'voices.c',
  dependencies: check_dep, override_options: low_optimization)
baseline_path = meson.project_source_root() / 'dsp' / 'learned' / 'acceptance.tsv'

test('acceptance', acceptance, args: baseline_path, kwargs: tap_test, suite: ['model', 'soak'],
  priority: 1)
run_target('update-model-baseline', command: [acceptance, baseline_path, '--update'])

# SPDX-License-Identifier: LGPL-2.1-or-later
# These call the engine's internal functions, so they are compiled per CPU path as the engine is.
# vmath.c needs -O2, below which GCC does not fuse multiplies and additions.
kernel_groups = ['vmath', 'gains', 'eigen']
kernel_sources = ['kernel_main.c']
foreach group : kernel_groups
  kernel_sources += group + '.c'
endforeach
foreach cpu, args : engine_args_for
  cpu_env = {'SPECENHANCE_CPU': cpu}
  kernel_tests = executable(f'kernel-tests-@cpu@', kernel_sources,
    c_args: args, dependencies: check_dep, override_options: medium_optimization)
  foreach group : kernel_groups
    test(f'@group@-@cpu@', kernel_tests, args: group, env: cpu_env, kwargs: tap_test,
      suite: group == 'eigen' ? ['dsp', 'soak'] : 'dsp')
  endforeach
  if with_learned
    network_tests = executable(f'network-@cpu@', 'network.c',
      c_args: args, dependencies: check_dep, override_options: medium_optimization)
    test(f'network-@cpu@', network_tests, env: cpu_env, kwargs: tap_test, suite: 'dsp')
  endif
endforeach

dsp_tests = executable('dsp-tests',
  'main.c', 'channels.c', 'combinations.c', 'config.c', 'dispatch.c', 'dtmf.c', 'experiments.c',
  'harness.c', 'hum.c', 'interruptions.c', 'invariants.c', 'link_detection.c', 'noise_removal.c',
  'profiles.c', 'speech_preservation.c', 'textbook.c', 'trackers.c',
  dependencies: check_dep, override_options: low_optimization)

# The `sweeps` suite has the long measurements of quality, which sanitized builds leave out.
foreach group : ['config', 'dispatch', 'experiments', 'harness', 'profiles', 'trackers']
  test(group, dsp_tests, args: group, kwargs: tap_test,
    suite: group in ['experiments', 'trackers'] ? 'sweeps' : 'dsp')
endforeach
test('combinations', dsp_tests, args: 'combinations', kwargs: tap_test, suite: ['dsp', 'soak'],
  priority: 1)
foreach cpu : cpu_flags.keys()
  test(f'textbook-@cpu@', dsp_tests, args: 'textbook', env: {'SPECENHANCE_CPU': cpu},
    kwargs: tap_test, suite: 'dsp')
endforeach

foreach variant : ['fused', 'fused-standard', 'fused-low-latency']
  foreach group : ['channels', 'interruptions', 'invariants', 'noise_removal', 'speech_preservation']
    test(f'@group@-@variant@', dsp_tests, args: [group, variant], kwargs: tap_test,
      suite: group == 'invariants' or [group, variant] == ['interruptions', 'fused'] ? 'dsp' : 'sweeps')
  endforeach
endforeach
foreach variant : with_learned ? ['learned', 'learned-lookahead', 'learned-low-latency'] : []
  foreach group : ['channels', 'invariants']
    test(f'@group@-@variant@', dsp_tests, args: [group, variant], kwargs: tap_test,
      suite: variant == 'learned' or [group, variant] == ['invariants', 'learned-lookahead'] ? 'dsp' : 'sweeps')
  endforeach
endforeach

foreach group : ['dtmf', 'hum', 'link_detection']
  test(f'@group@-fused', dsp_tests, args: [group, 'fused'], kwargs: tap_test, suite: 'dsp')
  foreach variant : ['fused-low-latency'] + (with_learned ? ['learned-lookahead'] : [])
    test(f'@group@-@variant@', dsp_tests, args: [group, variant], kwargs: tap_test, suite: 'sweeps')
  endforeach
endforeach

subdir('reference')

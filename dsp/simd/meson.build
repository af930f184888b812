# SPDX-License-Identifier: LGPL-2.1-or-later
# The flags of each CPU path, which stream/dispatch.c selects from. On aarch64 the baseline is NEON.
optional_cpu_flags = {}
if host_machine.cpu_family() == 'x86_64'
  avx = ['-mfma']
  if host_machine.system() == 'windows' and cc.get_id() == 'gcc'
    # There GCC does not align the stack for the wide vectors that it keeps on it.
    avx += '-Wa,-muse-unaligned-vector-move'
  endif
  avx512 = avx + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mprefer-vector-width=512']
  optional_cpu_flags += {
    'sse4': ['-msse4.1'],
    'avx2': avx + ['-mavx2'],
    'avxvnni': avx + ['-mavx2', '-mavxvnni'],
    'avx512bw': avx512,
    'avx512': avx512 + ['-mavx512vnni'],
  }
elif host_machine.cpu_family() == 'aarch64' and host_machine.system() == 'linux'
  optional_cpu_flags += {
    'dotprod': ['-march=armv8.2-a+dotprod'],
    'i8mm': ['-march=armv8.2-a+dotprod+i8mm'],
  }
elif host_machine.cpu_family() == 'x86'
  # The x87 unit's extra precision would undo the rounding that vmath.h relies on.
  dsp_args += ['-msse2', '-mfpmath=sse']
endif

cpu_flags = {'baseline': []}
foreach cpu, flags : optional_cpu_flags
  if cpu in get_option('cpu-paths')
    cpu_flags += {cpu: flags}
    dsp_args += '-DSE_WITH_' + cpu.to_upper()
  endif
endforeach

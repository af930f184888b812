/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stream/dispatch.h"

#include <stdlib.h>
#include <string.h>

#if defined(SE_WITH_DOTPROD) || defined(SE_WITH_I8MM)
#include <sys/auxv.h>
#endif

extern const SeEngineOps se_engine_ops_baseline, se_engine_ops_sse4, se_engine_ops_avx2,
    se_engine_ops_avxvnni, se_engine_ops_avx512bw, se_engine_ops_avx512, se_engine_ops_dotprod,
    se_engine_ops_i8mm;

#define HAS_AVX2 (__builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma"))
#define HAS_AVX512                                                                                 \
  (__builtin_cpu_supports ("avx512f") && __builtin_cpu_supports ("avx512dq") &&                    \
   __builtin_cpu_supports ("avx512bw") && __builtin_cpu_supports ("avx512vl"))

const SeEngineOps *
se_select_engine_ops ()
{
  /* In ascending order of speed. A CPU may support a path and lack an earlier one. */
  const struct {
    const SeEngineOps *ops;
    bool is_supported;
  } paths[] = {
      {&se_engine_ops_baseline, true},
#ifdef SE_WITH_SSE4
      {&se_engine_ops_sse4, __builtin_cpu_supports ("sse4.1")},
#endif
#ifdef SE_WITH_AVX2
      {&se_engine_ops_avx2, HAS_AVX2},
#endif
#ifdef SE_WITH_AVXVNNI
      {&se_engine_ops_avxvnni, HAS_AVX2 && __builtin_cpu_supports ("avxvnni")},
#endif
#ifdef SE_WITH_AVX512BW
      {&se_engine_ops_avx512bw, HAS_AVX512},
#endif
#ifdef SE_WITH_AVX512
      {&se_engine_ops_avx512, HAS_AVX512 && __builtin_cpu_supports ("avx512vnni")},
#endif
#ifdef SE_WITH_DOTPROD
      {&se_engine_ops_dotprod, getauxval (AT_HWCAP) & HWCAP_ASIMDDP},
#endif
#ifdef SE_WITH_I8MM
      {&se_engine_ops_i8mm,
       getauxval (AT_HWCAP) & HWCAP_ASIMDDP && getauxval (AT_HWCAP2) & HWCAP2_I8MM},
#endif
  };
  const char *last_allowed_name = getenv ("SPECENHANCE_CPU");
  const SeEngineOps *selected = &se_engine_ops_baseline;

  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    if (paths[i].is_supported)
      selected = paths[i].ops;
    if (last_allowed_name && strcmp (last_allowed_name, paths[i].ops->name) == 0)
      break;
  }
  return selected;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The features are read from the CPU's identification registers. Under qemu-user those describe the
 * emulated CPU, whereas /proc/cpuinfo describes the host. */
#include "cpu_features.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "signals.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

typedef struct {
  bool sse4, avx2, avxvnni, avx512bw, avx512, dotprod, i8mm;
} CpuFeatures;

#ifdef __x86_64__
static bool
has_all_bits (uint64_t value, uint64_t mask)
{
  return (value & mask) == mask;
}

[[gnu::target ("xsave")]] static CpuFeatures
read_cpu_features ()
{
  /* Bits of XCR0: the registers that the operating system saves on a context switch. */
  enum { YMM_STATE = 0x06, ZMM_STATE = 0xe6 };
  struct {
    unsigned eax, ebx, ecx, edx;
  } leaf1 = {}, leaf7 = {}, leaf7_1 = {};
  __get_cpuid (1, &leaf1.eax, &leaf1.ebx, &leaf1.ecx, &leaf1.edx);
  __get_cpuid_count (7, 0, &leaf7.eax, &leaf7.ebx, &leaf7.ecx, &leaf7.edx);
  __get_cpuid_count (7, 1, &leaf7_1.eax, &leaf7_1.ebx, &leaf7_1.ecx, &leaf7_1.edx);
  const uint64_t xcr0 = leaf1.ecx & bit_OSXSAVE ? _xgetbv (0) : 0;
  const bool has_avx2 =
      has_all_bits (xcr0, YMM_STATE) && leaf1.ecx & bit_FMA && leaf7.ebx & bit_AVX2;
  const bool has_avx512 =
      has_all_bits (xcr0, ZMM_STATE) &&
      has_all_bits (leaf7.ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  return (CpuFeatures){
      .sse4 = leaf1.ecx & bit_SSE4_1,
      .avx2 = has_avx2,
      .avxvnni = has_avx2 && leaf7_1.eax & bit_AVXVNNI,
      .avx512bw = has_avx512,
      .avx512 = has_avx512 && leaf7.ecx & bit_AVX512VNNI,
  };
}
#elif defined __aarch64__ && defined __linux__
/* Linux emulates these reads for user space. Bits 47:44 of ISAR0 are the DP field, and bits 55:52
 * of ISAR1 are the I8MM field. */
static CpuFeatures
read_cpu_features ()
{
  uint64_t isar0, isar1;
  __asm__ ("mrs %0, ID_AA64ISAR0_EL1" : "=r"(isar0));
  __asm__ ("mrs %0, ID_AA64ISAR1_EL1" : "=r"(isar1));
  const bool has_dotprod = (isar0 >> 44 & 0xf) != 0;
  return (CpuFeatures){.dotprod = has_dotprod, .i8mm = has_dotprod && (isar1 >> 52 & 0xf) != 0};
}
#else
static CpuFeatures
read_cpu_features ()
{
  return (CpuFeatures){};
}
#endif

bool
has_cpu_features_for (const char *path_name)
{
  const CpuFeatures features = read_cpu_features ();
  const struct {
    const char *name;
    bool is_supported;
  } paths[] = {
      {"baseline", true},
      {"sse4", features.sse4},
      {"avx2", features.avx2},
      {"avxvnni", features.avxvnni},
      {"avx512bw", features.avx512bw},
      {"avx512", features.avx512},
      {"dotprod", features.dotprod},
      {"i8mm", features.i8mm},
  };
  for (int i = 0; i < ARRAY_LENGTH (paths); i++)
    if (strcmp (paths[i].name, path_name) == 0)
      return paths[i].is_supported;
  (void)fprintf (stderr, "%s has no feature test for the CPU path \"%s\"\n", __FILE__, path_name);
  abort ();
}

int
get_runnable_cpu_paths (const char *path_names[MAX_CPU_PATH_COUNT])
{
  /* The meson option cpu-paths sets these macros. */
  static const char *const built_paths[] = {
      "baseline",
#ifdef SE_WITH_SSE4
      "sse4",
#endif
#ifdef SE_WITH_AVX2
      "avx2",
#endif
#ifdef SE_WITH_AVXVNNI
      "avxvnni",
#endif
#ifdef SE_WITH_AVX512BW
      "avx512bw",
#endif
#ifdef SE_WITH_AVX512
      "avx512",
#endif
#ifdef SE_WITH_DOTPROD
      "dotprod",
#endif
#ifdef SE_WITH_I8MM
      "i8mm",
#endif
  };
  int path_count = 0;
  for (int i = 0; i < ARRAY_LENGTH (built_paths); i++)
    if (has_cpu_features_for (built_paths[i]))
      path_names[path_count++] = built_paths[i];
  return path_count;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decaying recursions reach subnormal numbers, which many CPUs handle slowly. The flush-to-zero
 * mode is per thread, so the previous mode is restored after each frame. */
#pragma once

#if defined(__SSE2__)
#include <xmmintrin.h>
#define SE_FLUSH_TO_ZERO 0x8040UL
#define SE_READ_FLOAT_MODE(mode) ((mode) = _mm_getcsr ())
#define SE_WRITE_FLOAT_MODE(mode) _mm_setcsr ((unsigned)(mode))
#elif defined(__aarch64__)
#define SE_FLUSH_TO_ZERO (1UL << 24)
#define SE_READ_FLOAT_MODE(mode) __asm__ volatile ("mrs %0, fpcr" : "=r"(mode))
#define SE_WRITE_FLOAT_MODE(mode) __asm__ volatile ("msr fpcr, %0" : : "r"(mode) : "memory")
#elif defined(__arm__) && defined(__ARM_FP)
#define SE_FLUSH_TO_ZERO (1UL << 24)
#define SE_READ_FLOAT_MODE(mode) __asm__ volatile ("vmrs %0, fpscr" : "=r"(mode))
#define SE_WRITE_FLOAT_MODE(mode) __asm__ volatile ("vmsr fpscr, %0" : : "r"(mode) : "memory")
#else
#define SE_FLUSH_TO_ZERO 0UL
#define SE_READ_FLOAT_MODE(mode) ((mode) = 0)
#define SE_WRITE_FLOAT_MODE(mode) ((void)(mode))
#endif

/* Enables flush-to-zero, and returns the previous mode for se_restore_float_mode. */
static inline unsigned long
se_flush_denormals ()
{
  unsigned long mode;
  SE_READ_FLOAT_MODE (mode);
  SE_WRITE_FLOAT_MODE (mode | SE_FLUSH_TO_ZERO);
  return mode;
}

static inline void
se_restore_float_mode (unsigned long mode)
{
  SE_WRITE_FLOAT_MODE (mode);
}

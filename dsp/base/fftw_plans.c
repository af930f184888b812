/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/fftw_plans.h"

#include <stdatomic.h>
#include <stdlib.h>

#ifdef SE_FFTW_THREADS_SONAME
#include <dlfcn.h>
#endif

/* FFTW aborts if an allocation of its planner fails, so se_fftw_get_plans first checks that
 * PLANNER_BYTES are available. The planner's tables and the largest pair of plans need less. */
constexpr size_t PLANNER_BYTES = 1 << 20;

typedef struct PlanCacheEntry {
  struct PlanCacheEntry *next;
  int size;
  SeFftwPlans plans;
} PlanCacheEntry;

static PlanCacheEntry *_Atomic cache_head;

/* A shared FFTW's planner is also used by the application and other plugins, so only FFTW's own
 * lock protects it. */
void
se_fftw_install_planner_lock ()
{
  fftwf_make_planner_thread_safe ();
#ifdef SE_FFTW_THREADS_SONAME
  /* If the application links fftw3f_omp, the call above resolved to that library's no-op. The
   * version in fftw3f_threads would also call into fftw3f_omp, so call the function that it wraps.
   */
  void *library = dlopen (SE_FFTW_THREADS_SONAME, RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return;
  void (*install_lock) ();
  *(void **)&install_lock = dlsym (library, "fftwf_threads_register_planner_hooks");
  if (install_lock)
    install_lock ();
  dlclose (library);
#endif
}

SeFftwPlans
se_fftw_get_plans (const SeArena *arena, int size)
{
  for (const PlanCacheEntry *entry = cache_head; entry; entry = entry->next)
    if (entry->size == size)
      return entry->plans;

  PlanCacheEntry *entry = malloc (sizeof *entry);
  fftwf_complex *in = fftwf_alloc_complex (size), *out = fftwf_alloc_complex (size);
  void *reserve = fftwf_malloc (PLANNER_BYTES);
  const bool has_memory = entry && in && out && reserve;
  fftwf_free (reserve);
  if (!has_memory) {
    free (entry);
    fftwf_free (in);
    fftwf_free (out);
    se_arena_fail (arena);
  }
  *entry = (PlanCacheEntry){cache_head,
                            size,
                            {fftwf_plan_dft_1d (size, in, out, FFTW_FORWARD, FFTW_ESTIMATE),
                             fftwf_plan_dft_1d (size, in, out, FFTW_BACKWARD, FFTW_ESTIMATE)}};
  fftwf_free (in);
  fftwf_free (out);
  /* Two threads may both insert the same `size`. Both entries are valid. */
  while (!atomic_compare_exchange_weak (&cache_head, &entry->next, entry))
    continue;
  return entry->plans;
}

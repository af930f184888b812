/* SPDX-License-Identifier: LGPL-2.1-or-later */
#define _GNU_SOURCE
#include "interposers.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT [[gnu::visibility ("default")]]

void *__libc_memalign (size_t alignment, size_t size);
void __libc_free (void *memory);

volatile InterposerState interposers = {.max_allocated_bytes = INT64_MAX, .failing_call_index = -1};

/* Every other allocation function calls this one. */
EXPORT void *
memalign (size_t alignment, size_t size)
{
  if (interposers.allocator_call_count++ == interposers.failing_call_index ||
      interposers.allocated_bytes + (int64_t)size > interposers.max_allocated_bytes)
    return nullptr;
  void *memory = __libc_memalign (alignment, size);
  interposers.allocated_bytes += (int64_t)malloc_usable_size (memory);
  return memory;
}

EXPORT void
free (void *memory)
{
  interposers.allocator_call_count++;
  interposers.allocated_bytes -= (int64_t)malloc_usable_size (memory);
  __libc_free (memory);
}

EXPORT void *
malloc (size_t size)
{
  return memalign (alignof (max_align_t), size);
}

EXPORT void *
aligned_alloc (size_t alignment, size_t size)
{
  return memalign (alignment, size);
}

EXPORT int
posix_memalign (void **memory, size_t alignment, size_t size)
{
  *memory = memalign (alignment, size);
  return *memory ? 0 : ENOMEM;
}

EXPORT void *
calloc (size_t count, size_t size)
{
  void *memory = memalign (alignof (max_align_t), count * size);
  return memory ? memset (memory, 0, count * size) : nullptr;
}

EXPORT void *
realloc (void *old_memory, size_t size)
{
  void *memory = memalign (alignof (max_align_t), size);
  if (memory && old_memory) {
    const size_t old_size = malloc_usable_size (old_memory);
    memcpy (memory, old_memory, size < old_size ? size : old_size);
    free (old_memory);
  }
  return memory;
}

#define INTERPOSE_LOCK(name, Lock)                                                                 \
  EXPORT int name (typeof (Lock) *lock)                                                            \
  {                                                                                                \
    int (*original) (typeof (Lock) *);                                                             \
    *(void **)&original = dlsym (RTLD_NEXT, #name);                                                \
    interposers.lock_call_count++;                                                                 \
    return original (lock);                                                                        \
  }

INTERPOSE_LOCK (pthread_mutex_lock, pthread_mutex_t)
INTERPOSE_LOCK (pthread_mutex_trylock, pthread_mutex_t)
INTERPOSE_LOCK (pthread_rwlock_rdlock, pthread_rwlock_t)
INTERPOSE_LOCK (pthread_rwlock_wrlock, pthread_rwlock_t)
INTERPOSE_LOCK (pthread_spin_lock, pthread_spinlock_t)
INTERPOSE_LOCK (sem_wait, sem_t)

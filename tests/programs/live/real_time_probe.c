/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A library for LD_PRELOAD that counts the allocator calls and lock acquisitions that a thread
 * makes while it holds a buffer of a PipeWire stream. The counters are mapped from the file that
 * the environment variable PROBE_COUNTERS names. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glib.h>
#include <malloc.h>
#include <pipewire/stream.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>

#define EXPORT __attribute__ ((visibility ("default")))

static struct {
  _Atomic uint64_t buffer_count, allocation_count, lock_count;
} *counters;

static thread_local int held_buffer_count __attribute__ ((tls_model ("initial-exec")));

/* Calls the definition of the function `name` that this library overrides. */
#define CALL_NEXT(name, ...)                                                                       \
  ({                                                                                               \
    static typeof (name) *_Atomic next;                                                            \
    if (!next)                                                                                     \
      next = (typeof (name) *)dlsym (RTLD_NEXT, #name);                                            \
    next (__VA_ARGS__);                                                                            \
  })

/* Defines the function `name`, which increments `counter` if the thread holds a buffer. */
#define INTERPOSE(counter, type, name, parameters, ...)                                            \
  EXPORT type name parameters                                                                      \
  {                                                                                                \
    if (held_buffer_count > 0)                                                                     \
      counters->counter++;                                                                         \
    return CALL_NEXT (name, __VA_ARGS__);                                                          \
  }

INTERPOSE (allocation_count, void *, malloc, (size_t size), size)
INTERPOSE (allocation_count, void *, calloc, (size_t count, size_t size), count, size)
INTERPOSE (allocation_count, void *, realloc, (void *block, size_t size), block, size)
INTERPOSE (allocation_count, void *, aligned_alloc, (size_t alignment, size_t size), alignment,
           size)
INTERPOSE (allocation_count, void *, memalign, (size_t alignment, size_t size), alignment, size)
INTERPOSE (allocation_count, int, posix_memalign, (void **block, size_t alignment, size_t size),
           block, alignment, size)
INTERPOSE (allocation_count, void, free, (void *block), block)
INTERPOSE (lock_count, int, pthread_mutex_lock, (pthread_mutex_t * mutex), mutex)
INTERPOSE (lock_count, int, sem_wait, (sem_t * semaphore), semaphore)
INTERPOSE (lock_count, void, g_mutex_lock, (GMutex * mutex), mutex)

EXPORT struct pw_buffer *
pw_stream_dequeue_buffer (struct pw_stream *stream)
{
  struct pw_buffer *buffer = CALL_NEXT (pw_stream_dequeue_buffer, stream);
  if (buffer) {
    held_buffer_count++;
    counters->buffer_count++;
  }
  return buffer;
}

EXPORT int
pw_stream_queue_buffer (struct pw_stream *stream, struct pw_buffer *buffer)
{
  held_buffer_count--;
  return CALL_NEXT (pw_stream_queue_buffer, stream, buffer);
}

__attribute__ ((constructor)) static void
map_counters ()
{
  const char *path = getenv ("PROBE_COUNTERS");
  const int fd = path ? open (path, O_RDWR | O_CLOEXEC) : -1;
  if (fd < 0)
    abort ();
  counters = mmap (nullptr, sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32 /* The Windows C library has no aligned_alloc. */
#include <malloc.h>
#define aligned_alloc(alignment, size) _aligned_malloc (size, alignment)
#define aligned_free _aligned_free
#else
#define aligned_free free
#endif

constexpr size_t ALIGNMENT = SE_PADDING * sizeof (float);

struct SeArenaItem {
  SeArenaItem *next;
  void *resource;
  void (*release) (void *);
  SeConstructor *constructor;
};

void
se_arena_fail (const SeArena *arena)
{
  if (arena->failure_handler)
    longjmp (*arena->failure_handler, 1);
  abort ();
}

void **
se_arena_alloc_slot (SeArena *arena, void (*release) (void *))
{
  SeArenaItem **link = arena->last ? &arena->last->next : &arena->first;
  if (!*link)
    *link = calloc (1, sizeof (SeArenaItem));
  if (!*link)
    se_arena_fail (arena);
  arena->last = *link;
  arena->last->release = release;
  return &arena->last->resource;
}

void *
se_arena_alloc (SeArena *arena, size_t size)
{
  size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  void **memory = se_arena_alloc_slot (arena, aligned_free);
  if (!*memory)
    *memory = aligned_alloc (ALIGNMENT, size);
  if (!*memory)
    se_arena_fail (arena);
  return memset (*memory, 0, size);
}

float *
se_arena_alloc_floats (SeArena *arena, int count)
{
  float *margin = se_arena_alloc (arena, (se_pad_count (count) + 2 * SE_PADDING) * sizeof (float));
  return margin + SE_PADDING;
}

void *
se_arena_get_shared (SeArena *arena, SeConstructor *construct)
{
  for (SeArenaItem *item = arena->first; arena->last && item != arena->last->next;
       item = item->next)
    if (item->constructor == construct)
      return item->resource;
  void *object = construct (arena);
  *se_arena_alloc_slot (arena, nullptr) = object;
  arena->last->constructor = construct;
  return object;
}

void
se_arena_rewind (SeArena *arena)
{
  arena->last = nullptr;
}

void
se_arena_clear (SeArena *arena)
{
  while (arena->first) {
    SeArenaItem *item = arena->first;
    arena->first = item->next;
    if (item->resource && item->release)
      item->release (item->resource);
    free (item);
  }
  arena->last = nullptr;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An arena allocator. It owns an enhancer's memory and resources, so the stages need no
 * destructors. */
#pragma once

#include <setjmp.h>
#include <stddef.h>

/* Per-bin arrays are padded to a multiple of SE_PADDING floats, and have a margin of SE_PADDING
 * floats at each end. */
constexpr int SE_PADDING = 16;

typedef struct SeArenaItem SeArenaItem;

typedef struct {
  SeArenaItem *first, *last; /* `last` is the item most recently allocated. */
  jmp_buf *failure_handler;  /* the target of se_arena_fail, or null */
} SeArena;

static inline int
se_pad_count (int count)
{
  return (count + SE_PADDING - 1) / SE_PADDING * SE_PADDING;
}

/* Handles a failed allocation: jumps to `arena->failure_handler`, or aborts if that is null. The
 * stages therefore check no allocation, and se_arena_clear frees whatever they had allocated. */
[[noreturn]] void se_arena_fail (const SeArena *arena);

/* Both return zeroed memory that is aligned for any vector type. */
void *se_arena_alloc (SeArena *arena, size_t size);
float *se_arena_alloc_floats (SeArena *arena, int count);

/* Returns a slot for a pointer to any other resource, initially null. se_arena_clear passes a
 * non-null pointer to `release`, unless that is null. */
void **se_arena_alloc_slot (SeArena *arena, void (*release) (void *));

/* Returns the result of `construct`, which is called once per arena. All callers get the same
 * object, so it must keep no state between uses. */
typedef void *SeConstructor (SeArena *arena);
void *se_arena_get_shared (SeArena *arena, SeConstructor *construct);

/* After this, the same sequence of calls returns the same memory, zeroed, and the same slots,
 * unchanged. Constructing an object again therefore resets it without allocating. */
void se_arena_rewind (SeArena *arena);
void se_arena_clear (SeArena *arena);

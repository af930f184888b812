/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replaces glibc's allocation and locking functions for the whole process, to count their calls and
 * to make allocations fail. The process must have one thread. */
#pragma once

#include <stdint.h>

typedef struct {
  int64_t allocator_call_count; /* including calls of free */
  int64_t lock_call_count;
  int64_t allocated_bytes;     /* the size of the blocks that have not been freed */
  int64_t max_allocated_bytes; /* An allocation that would exceed this fails. */
  int64_t failing_call_index;  /* An allocation fails if `allocator_call_count` equals this. */
} InterposerState;

extern volatile InterposerState interposers;

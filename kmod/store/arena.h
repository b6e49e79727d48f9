/* SPDX-License-Identifier: GPL-2.0 */
/* Zeroed memory that any context can draw on, and that is freed as a whole. */
#ifndef _SCHEDFLOW_STORE_ARENA_H
#define _SCHEDFLOW_STORE_ARENA_H

#include "compat/base.h"

/*
 * A user can choose keys whose hashes collide, and searches run under the
 * scheduler's locks. So each index gives up after so many steps, as if it were
 * full. Chance alone never gets that far.
 */
#define SF_MAX_PROBES 128

struct sf_arena {
	void *base;
	size_t size;
	size_t used;
};

static inline int sf_arena_init(struct sf_arena *arena, size_t size, int node)
{
	arena->base = vzalloc_node(size, node);
	if (!arena->base)
		return -ENOMEM;
	arena->size = size;
	return 0;
}

/* A full arena is only read, so that overflow makes no cache line bounce. */
static inline void *sf_arena_take(struct sf_arena *arena, size_t size)
{
	size_t used;

	do {
		used = READ_ONCE(arena->used);
		if (size > arena->size - used)
			return NULL;
	} while (cmpxchg(&arena->used, used, used + size) != used);
	return arena->base + used;
}

#endif /* _SCHEDFLOW_STORE_ARENA_H */

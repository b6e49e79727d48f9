/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stacks that wait for a task's walk.
 *
 * Each task has room for one batch of them, which is plenty for its waits. But
 * nearly each sample of a long system call differs from the others, so full
 * batches are put aside, in memory that all tasks share.
 */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_PENDING_H
#define _SCHEDFLOW_UNWIND_CAPTURE_PENDING_H

#include <linux/spinlock.h>

#include "unwind/capture/stacks.h"

#define SF_BATCH_STACKS 16

/* For one task, since they are added up with interrupts off. Each CPU brings as many. */
#define SF_MAX_BATCHES 32

/* A stack that lacks only its user part. */
struct sf_pending {
	struct sf_stack_key key;
	u64 count;
	u64 weight_ns;
};

struct sf_batch {
	u32 count;
	u32 nr_older;
	struct sf_batch *older; /* or, among the spares, the next */
	struct sf_pending stacks[SF_BATCH_STACKS];
};

struct sf_spare_batches {
	/* Guards @first. Taken with interrupts off, and inside all other locks. */
	raw_spinlock_t lock;
	struct sf_batch *first;
	struct sf_batch *memory;
};

/* Task context. */
size_t sf_spare_batches_memory(void);
int sf_spare_batches_init(struct sf_spare_batches *spares);
void sf_spare_batches_free(struct sf_spare_batches *spares);

/* Interrupts are off, and the caller has @batch to itself. */

/* Empties it. False if there is no room for what it holds. */
bool sf_batch_put_aside(struct sf_batch *batch,
			struct sf_spare_batches *spares);

/* Replaces it with the older one. */
void sf_batch_take_back(struct sf_batch *batch,
			struct sf_spare_batches *spares);

/* A task can wait many times in one system call, often at the same place. */
static __always_inline bool sf_batch_add(struct sf_batch *batch,
					 struct sf_spare_batches *spares,
					 const struct sf_pending *stack)
{
	struct sf_pending *kept = batch->stacks;

	for (; kept < batch->stacks + batch->count; kept++) {
		if (kept->key.kind == stack->key.kind &&
		    !memcmp(&kept->key, &stack->key, sizeof(stack->key))) {
			kept->count++;
			kept->weight_ns += stack->weight_ns;
			return true;
		}
	}
	if (unlikely(batch->count == SF_BATCH_STACKS) &&
	    !sf_batch_put_aside(batch, spares))
		return false;
	batch->stacks[batch->count++] = *stack;
	return true;
}

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_PENDING_H */

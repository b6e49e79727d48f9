/* SPDX-License-Identifier: GPL-2.0 */
/*
 * User stacks that a CPU has walked before.
 *
 * While a task's mappings stay, a walk depends only on the registers that it
 * starts from and on the words that it reads. So if those are all as they were,
 * the frames are too, and a load and a comparison for each frame can tell.
 */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_USER_MEMO_H
#define _SCHEDFLOW_UNWIND_CAPTURE_USER_MEMO_H

#include <linux/hash.h>
#include <linux/types.h>

#define SF_USER_MEMO_READS 64
#define SF_USER_MEMO_SET_BITS 2
#define SF_USER_MEMO_WAYS 4

/* Where a walk starts. */
struct sf_walk_origin {
	u64 pc;
	u64 sp;
	u64 fp;
	u64 link; /* the register; 0 on x86 */
	/* Stand for one task's mappings, while they stay. */
	const void *owner;
	u64 epoch;
};

/* What a walk has read from its stack. */
struct sf_reads {
	u32 count; /* more than there is room for, if it cannot be repeated */
	u32 offsets[SF_USER_MEMO_READS]; /* from the stack pointer */
	u64 words[SF_USER_MEMO_READS];
};

struct sf_user_memo_entry {
	struct sf_walk_origin origin;
	bool needs_fp;
	u32 id; /* of the frames */
	u32 span; /* of the reads, in bytes */
	struct sf_reads reads;
};

/* One for each CPU, which uses it in task context, with preemption off. */
struct sf_user_memo {
	struct sf_user_memo_set {
		u32 next_way;
		struct sf_user_memo_entry ways[SF_USER_MEMO_WAYS];
	} sets[1 << SF_USER_MEMO_SET_BITS];
};

static inline void sf_reads_spoil(struct sf_reads *reads)
{
	reads->count = SF_USER_MEMO_READS + 1;
}

static inline void sf_reads_add(struct sf_reads *reads, u64 offset, u64 word)
{
	u32 count = reads->count;

	if (count >= SF_USER_MEMO_READS || offset > S32_MAX) {
		sf_reads_spoil(reads);
		return;
	}
	reads->offsets[count] = offset;
	reads->words[count] = word;
	reads->count = count + 1;
}

/* Returns the id that was given with current's stack, or 0. It never faults. */
u32 sf_user_memo_find(struct sf_user_memo *memo,
		      const struct sf_walk_origin *origin);
void sf_user_memo_add(struct sf_user_memo *memo,
		      const struct sf_walk_origin *origin, bool needs_fp,
		      const struct sf_reads *reads, u32 id);

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_USER_MEMO_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel stacks that a CPU has unwound before. Only ORC is slow enough to need
 * this. Interrupts are off.
 */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_KERNEL_MEMO_H
#define _SCHEDFLOW_UNWIND_CAPTURE_KERNEL_MEMO_H

#include <linux/sched.h>

#ifdef CONFIG_UNWINDER_ORC

#define SF_KERNEL_MEMO_FRAMES 24
#define SF_KERNEL_MEMO_SETS 8
#define SF_KERNEL_MEMO_WAYS 4

struct sf_kernel_memo_entry {
	u32 id; /* of the frames; 0 in a free entry */
	u8 nr_frames;
	bool in_syscall;
	u16 offsets[SF_KERNEL_MEMO_FRAMES]; /* of each return address, from the base */
	unsigned long addresses[SF_KERNEL_MEMO_FRAMES];
};

/* One for each CPU, which alone uses it. */
struct sf_kernel_memo {
	struct sf_kernel_memo_entry sets[SF_KERNEL_MEMO_SETS]
					[SF_KERNEL_MEMO_WAYS];
	u8 latest_ways[SF_KERNEL_MEMO_SETS]; /* where each search starts */
	u32 next_way;
};

/* Where the stack of @p begins; current must use one frame for all calls. */
#define sf_kernel_memo_base(p) \
	((p) == current ? current_stack_pointer : (p)->thread.sp)

u32 sf_kernel_memo_find(struct sf_kernel_memo *memo, struct task_struct *p,
			unsigned long base);
void sf_kernel_memo_add(struct sf_kernel_memo *memo, struct task_struct *p,
			unsigned long base, u32 id);

#else

struct sf_kernel_memo {
	char unused;
};

#define sf_kernel_memo_base(p) ((void)(p), 0UL)

static inline u32 sf_kernel_memo_find(struct sf_kernel_memo *memo,
				      struct task_struct *p, unsigned long base)
{
	return 0;
}

static inline void sf_kernel_memo_add(struct sf_kernel_memo *memo,
				      struct task_struct *p, unsigned long base,
				      u32 id)
{
}

#endif /* CONFIG_UNWINDER_ORC */

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_KERNEL_MEMO_H */

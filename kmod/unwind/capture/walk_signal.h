/* SPDX-License-Identifier: GPL-2.0 */
/* What a signal leaves on a user stack, for both ABIs. Only for walk.c. */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_WALK_SIGNAL_H
#define _SCHEDFLOW_UNWIND_CAPTURE_WALK_SIGNAL_H

#include "unwind/capture/walk.h"
#include "unwind/sframe/table.h"

/* From the stack pointer in the trampoline to the saved registers. */
#define SF_X86_CONTEXT 40
#define SF_ARM64_CONTEXT 312
/* From there to the frame record, unless large vector registers were saved. */
#define SF_ARM64_SIGNAL_FRAME_SIZE 4688

/* Fills in @walk->interrupted_regs, given the trampoline's stack pointer. */
static inline bool sf_read_signal_context(struct sf_walk *walk, u64 sp, u64 *pc)
{
	/* DWARF's numbers, in the order of struct sigcontext. */
	static const u8 x86_order[] = { 8, 9, 10, 11, 12, 13, 14, 15,
					5, 4, 6,  3,  1,  0,  2,  7 };
	bool arm64 = walk->abi == SF_ABI_ARM64;
	u64 address = sp + (arm64 ? SF_ARM64_CONTEXT : SF_X86_CONTEXT);
	u32 nr_regs = arm64 ? SF_NR_REGS : ARRAY_SIZE(x86_order);
	u64 *regs = walk->interrupted_regs;
	u32 i;

	for (i = 0; i < nr_regs; i++, address += 8)
		if (!sf_walk_read_stack(walk, address,
					&regs[arm64 ? i : x86_order[i]]))
			return false;
	return sf_walk_read_stack(walk, address, pc);
}

/*
 * Finds an arm64 trampoline's stack pointer from its frame pointer. The record
 * there repeats two of the saved registers, which confirms the distance.
 */
static inline bool sf_find_arm64_signal_frame(struct sf_walk *walk, u64 fp,
					      u64 *sp)
{
	u64 start = fp - SF_ARM64_SIGNAL_FRAME_SIZE;
	u64 saved = start + SF_ARM64_CONTEXT + 8 * SF_ARM64_FP;
	u64 in_record, in_context, i;

	for (i = 0; i < 16; i += 8)
		if (!sf_walk_read_stack(walk, fp + i, &in_record) ||
		    !sf_walk_read_stack(walk, saved + i, &in_context) ||
		    in_record != in_context)
			return false;
	*sp = start;
	return true;
}

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_WALK_SIGNAL_H */

// SPDX-License-Identifier: GPL-2.0
/*
 * ORC takes hundreds of instructions for each frame, and tasks wait at the same
 * few places. A return address fixes the size of its frame, and with that the
 * place of the next. So a stack that has each return address where an earlier
 * one had it is that same stack, and a few loads can tell.
 *
 * The system call's own frame has a random size. It cannot nest, though, so the
 * return address behind it is looked for at the top of the stack.
 */
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/unwind.h>

#include "unwind/capture/kernel_memo.h"

static unsigned long top_slot(struct task_struct *p)
{
	return (unsigned long)task_pt_regs(p) - sizeof(long);
}

static __always_inline bool slot_holds(unsigned long slot,
				       unsigned long address)
{
	return READ_ONCE_NOCHECK(*(unsigned long *)slot) == address;
}

static bool on_task_stack(struct task_struct *p, unsigned long address)
{
	return address >= (unsigned long)task_stack_page(p) &&
	       address <= top_slot(p);
}

static u32 set_of(struct task_struct *p)
{
	return (u32)syscall_get_nr(p, task_pt_regs(p)) % SF_KERNEL_MEMO_SETS;
}

static bool matches(const struct sf_kernel_memo_entry *entry,
		    unsigned long base, unsigned long top)
{
	u32 i, last = entry->nr_frames - 1;

	/* The offsets rise, so this keeps every read on the stack. */
	if (base + entry->offsets[last - entry->in_syscall] > top)
		return false;
	for (i = 0; i < last; i++)
		if (!slot_holds(base + entry->offsets[i], entry->addresses[i]))
			return false;
	return slot_holds(entry->in_syscall ? top : base + entry->offsets[last],
			  entry->addresses[last]);
}

/* Returns the id that was given with this stack, or 0. */
u32 sf_kernel_memo_find(struct sf_kernel_memo *memo, struct task_struct *p,
			unsigned long base)
{
	u32 set = set_of(p), first = memo->latest_ways[set], way = first;

	if (!on_task_stack(p, base))
		return 0;
	do {
		const struct sf_kernel_memo_entry *entry =
			&memo->sets[set][way];

		if (entry->id && matches(entry, base, top_slot(p))) {
			memo->latest_ways[set] = way;
			return entry->id;
		}
		way = (way + 1) % SF_KERNEL_MEMO_WAYS;
	} while (way != first);
	return 0;
}

/* Leaves out a stack with an interrupt in it, or with a patched address. */
void sf_kernel_memo_add(struct sf_kernel_memo *memo, struct task_struct *p,
			unsigned long base, u32 id)
{
	struct sf_kernel_memo_entry entry = { .id = id };
	unsigned long address, slot = 0;
	struct unwind_state state;

	if (!on_task_stack(p, base))
		return;
	for (unwind_start(&state, p, NULL, (unsigned long *)base);
	     !unwind_done(&state); unwind_next_frame(&state)) {
		if (state.regs && user_mode(state.regs))
			break;
		address = unwind_get_return_address(&state);
		if (state.regs || !address || state.sp <= slot + sizeof(long) ||
		    entry.nr_frames == SF_KERNEL_MEMO_FRAMES)
			return;
		slot = state.sp - sizeof(long);
		if (slot < base || slot > top_slot(p) ||
		    !slot_holds(slot, address))
			return;
		entry.offsets[entry.nr_frames] = slot - base;
		entry.addresses[entry.nr_frames++] = address;
	}
	if (unwind_error(&state) || entry.nr_frames < 2)
		return;

	entry.in_syscall = slot == top_slot(p) && !(p->flags & PF_KTHREAD) &&
			   syscall_get_nr(p, task_pt_regs(p)) >= 0;
	memo->sets[set_of(p)][memo->next_way++ % SF_KERNEL_MEMO_WAYS] = entry;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A uretprobe replaces a return address with that of a trampoline, and keeps the
 * real one in a list. Only the task itself changes that list, and never inside a
 * task work, so it needs no lock here.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uprobes.h>

#include "unwind/capture/regs.h"
#include "unwind/capture/uprobes.h"

#ifdef CONFIG_UPROBES

#define X86 IS_ENABLED(CONFIG_X86_64)

/*
 * Since 6.11 the trampoline on x86-64 is: push rax, push rcx, push r11, mov,
 * syscall, pop r11, pop rcx, ret. The call writes the real address over rax.
 * Otherwise it is a breakpoint, which only the first line describes.
 */
static const struct trampoline_step {
	u8 offset;
	u8 pushed; /* in words */
	bool is_resolved;
} trampoline_steps[] = {
	{ 0, 0 },  { 1, 1 },	    { 2, 2 },	     { 4, 3 },
	{ 11, 3 }, { 13, 3, true }, { 15, 2, true }, { 16, 1, true },
};

/* It starts the page in which probed instructions are stepped. */
static bool is_trampoline(u64 address)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	const char *name = NULL;
	bool found;

	if (!PAGE_ALIGNED(address) || mmap_read_lock_killable(mm))
		return false;
	vma = vma_lookup(mm, address);
	if (vma && vma->vm_start == address && !vma->vm_file && vma->vm_ops &&
	    vma->vm_ops->name)
		name = vma->vm_ops->name(vma);
	found = name && !strcmp(name, "[uprobes]");
	mmap_read_unlock(mm);
	return found;
}

/*
 * The list has the newest call first, and can still hold some that a longjmp()
 * has left. Each is known by its stack pointer on entry. Returns 0 for none.
 */
static u64 replaced_address(u64 sp_after)
{
	u64 word = sf_regs_are_compat(task_pt_regs(current)) ? 4 : 8;
	const struct return_instance *call = current->utask->return_instances;

	for (; call; call = call->next)
		if (X86 ? call->stack + word == sp_after :
			  call->stack >= sp_after)
			return call->orig_ret_vaddr;
	return 0;
}

u64 sf_walk_real_return(struct sf_walk *walk, u64 ra, u64 sp)
{
	return is_trampoline(ra) ? replaced_address(sp) : ra;
}

/* The probed function has returned, so go on to where it would be by now. */
static void leave_trampoline(struct sf_walk *walk)
{
	const struct trampoline_step *step = trampoline_steps;
	const struct trampoline_step *end =
		step + (X86 ? ARRAY_SIZE(trampoline_steps) : 1);
	u64 *sp = &walk->regs[X86 ? SF_X86_SP : SF_ARM64_SP];
	u64 sp_after, ra;

	while (step < end && step->offset != offset_in_page(walk->pc))
		step++;
	if (step == end || !is_trampoline(walk->pc & PAGE_MASK))
		return;
	sp_after = *sp + 8 * step->pushed;
	/* In a ptrace stop the system call has been entered, but has not run. */
	ra = replaced_address(sp_after);
	if (!ra && step->is_resolved &&
	    (!sf_walk_enter_stack(walk, *sp) ||
	     !sf_walk_read_stack(walk, sp_after - 8, &ra)))
		return;
	if (ra) {
		walk->pc = ra;
		*sp = sp_after;
	}
}

void sf_leave_uprobe(struct sf_walk *walk)
{
	const struct uprobe_task *task = current->utask;

	walk->has_probed_returns = task->return_instances;
	/* The probed instruction is about to run, from a copy. */
	if (task->active_uprobe && walk->pc == task->xol_vaddr)
		walk->pc = task->vaddr;
	else
		leave_trampoline(walk);
}

#else

u64 sf_walk_real_return(struct sf_walk *walk, u64 ra, u64 sp)
{
	return ra;
}

#endif /* CONFIG_UPROBES */

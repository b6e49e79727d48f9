// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the walker the current task's registers, mappings and memory.
 *
 * A read may fault only where the kernel alone serves the fault: a FUSE server
 * or a userfaultfd handler could be the very task that is waiting.
 */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "unwind/regs.h"
#include "unwind/unwinder.h"

struct user_walk {
	struct sf_unwinder *unwinder;
	struct sf_mappings *mappings;
	struct sf_walk walk;
};

static struct user_walk *user_walk_of(struct sf_walk *walk)
{
	return container_of(walk, struct user_walk, walk);
}

bool sf_walk_find_code(struct sf_walk *walk, u64 pc, struct sf_code *code)
{
	const struct user_walk *user = user_walk_of(walk);

	return sf_mappings_find_code(user->mappings, user->unwinder, pc, code);
}

bool sf_walk_enter_stack(struct sf_walk *walk, u64 sp)
{
	return sf_mappings_find_stack(user_walk_of(walk)->mappings, sp);
}

bool sf_walk_read_stack(struct sf_walk *walk, u64 address, u64 *word)
{
	const struct sf_mappings *mappings = user_walk_of(walk)->mappings;
	const u64 __user *from = u64_to_user_ptr(address);

	if (address - mappings->stack.start > mappings->stack.last)
		return false;
	if (likely(mappings->stack.may_fault))
		return !get_user(*word, from);
	return !copy_from_user_nofault(word, from, sizeof(*word));
}

bool sf_walk_read_code(struct sf_walk *walk, const struct sf_code *code,
		       u64 address, void *buf, size_t size)
{
	const void __user *from = u64_to_user_ptr(address);

	if (address < code->start || address >= code->end ||
	    size > code->end - address)
		return false;
	if (code->is_vdso)
		return !copy_from_user(buf, from, size);
	return !copy_from_user_nofault(buf, from, size);
}

static void set_top_frame(struct sf_walk *walk, u64 pc, bool is_compat)
{
	struct sf_code code;

	/* A 32-bit vDSO is not the one that bears that name. */
	if (!sf_walk_find_code(walk, pc, &code) || (is_compat && code.is_vdso))
		return;
	walk->frames[0] = sf_frame(code.file, pc - code.start + code.offset);
	walk->nr_frames = max(walk->nr_frames, 1U);
}

/* No table describes 32-bit code, so only the top frame is known. */
static enum sf_stack_end walk_compat(struct sf_walk *walk)
{
	walk->nr_frames = 0;
	set_top_frame(walk, walk->pc, true);
	return SF_END_COMPAT;
}

/* A walk can sleep, so it takes its memory along. walks_left caps how many. */
static struct user_walk *get_walk(struct sf_unwinder *unwinder, void **spare)
{
	struct user_walk *user = xchg(spare, NULL);

	static_assert(sizeof(*user) <= SF_WALK_SIZE);
	if (likely(user) || !atomic_add_unless(&unwinder->walks_left, -1, 0))
		return user;
	user = kmalloc(sizeof(*user),
		       GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	if (!user)
		atomic_inc(&unwinder->walks_left);
	return user;
}

static void put_walk(struct user_walk *user, void **spare)
{
	if (likely(!cmpxchg(spare, NULL, user)))
		return;
	atomic_inc(&user->unwinder->walks_left);
	kfree(user);
}

enum sf_stack_end sf_walk_current(struct sf_unwinder *unwinder,
				  struct sf_mappings *mappings, u32 serial,
				  unsigned long top_pc, u32 *frames)
{
	void **spare = &raw_cpu_ptr(unwinder->cpus)->spare_walk;
	struct user_walk *user = get_walk(unwinder, spare);
	struct pt_regs *regs = task_pt_regs(current);
	enum sf_stack_end end;

	if (!user) {
		sf_unwinder_count(unwinder, SF_COUNT_WALKS_REFUSED);
		return SF_END_KERNEL_ONLY;
	}
	sf_mappings_begin(mappings, serial);
	user->unwinder = unwinder;
	user->mappings = mappings;
	user->walk.abi = SF_NATIVE_ABI;
	user->walk.pc = instruction_pointer(regs);
	sf_load_regs(&user->walk, regs);

	end = sf_regs_are_compat(regs) ? walk_compat(&user->walk) :
					 sf_walk(&user->walk);
	if (unlikely(top_pc))
		set_top_frame(&user->walk, top_pc, end == SF_END_COMPAT);
	*frames = sf_store_frames(&unwinder->store, user->walk.frames,
				  user->walk.nr_frames);
	put_walk(user, spare);
	return end;
}

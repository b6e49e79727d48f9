// SPDX-License-Identifier: GPL-2.0
/* Walks the current task's user stack. */
#include <linux/sched/task_stack.h>

#include "unwind/capture/regs.h"
#include "unwind/capture/unwinder.h"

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
static struct sf_user_walk *get_walk(struct sf_unwinder *unwinder, void **spare)
{
	struct sf_user_walk *user = xchg(spare, NULL);

	static_assert(sizeof(*user) <= SF_WALK_SIZE);
	if (likely(user) || !atomic_add_unless(&unwinder->walks_left, -1, 0))
		return user;
	user = kmalloc(sizeof(*user),
		       GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	if (!user)
		atomic_inc(&unwinder->walks_left);
	return user;
}

static void put_walk(struct sf_unwinder *unwinder, struct sf_user_walk *user,
		     void **spare)
{
	if (likely(!cmpxchg(spare, NULL, user)))
		return;
	atomic_inc(&unwinder->walks_left);
	kfree(user);
}

enum sf_stack_end sf_walk_current(struct sf_unwinder *unwinder,
				  struct sf_mappings *mappings, u32 serial,
				  unsigned long top_pc, u32 *frames)
{
	void **spare = &raw_cpu_ptr(unwinder->cpus)->spare_walk;
	struct sf_user_walk *user = get_walk(unwinder, spare);
	struct pt_regs *regs = task_pt_regs(current);
	enum sf_stack_end end;

	if (!user) {
		sf_lease_count(&unwinder->lease, SF_COUNT_WALKS_REFUSED);
		return SF_END_KERNEL_ONLY;
	}
	sf_mappings_begin(mappings, serial);
	user->files = unwinder->files;
	user->mappings = mappings;
	user->walk.abi = SF_NATIVE_ABI;
	user->walk.pc = instruction_pointer(regs);
	sf_load_regs(&user->walk, regs);

	end = sf_regs_are_compat(regs) ? walk_compat(&user->walk) :
					 sf_walk(&user->walk);
	if (unlikely(top_pc))
		set_top_frame(&user->walk, top_pc, end == SF_END_COMPAT);
	*frames = sf_stacks_add_frames(&unwinder->store, user->walk.frames,
				       user->walk.nr_frames);
	put_walk(unwinder, user, spare);
	return end;
}

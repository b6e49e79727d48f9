// SPDX-License-Identifier: GPL-2.0
/* Walks the current task's user stack. */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "unwind/capture/regs.h"
#include "unwind/capture/unwinder.h"
#include "unwind/capture/uprobes.h"

static void set_top_frame(struct sf_walk *walk, u64 pc)
{
	struct sf_code code;

	if (!sf_walk_find_code(walk, pc, &code))
		return;
	walk->frames[0] = sf_frame(code.file, pc - code.start + code.offset);
	walk->nr_frames = max(walk->nr_frames, 1U);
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

static enum sf_stack_end walk_from(struct sf_walk *walk, struct pt_regs *regs)
{
	walk->abi = SF_NATIVE_ABI;
	walk->pc = instruction_pointer(regs);
	sf_load_regs(walk, regs);
	walk->has_probed_returns = false;
	if (unlikely(sf_has_met_uprobe()))
		sf_leave_uprobe(walk);
	return sf_regs_are_compat(regs) ? sf_walk_32(walk) : sf_walk(walk);
}

static struct sf_walk_origin origin_of(const struct sf_mappings *mappings,
				       struct pt_regs *regs)
{
	return (struct sf_walk_origin){
		.pc = instruction_pointer(regs),
		.sp = user_stack_pointer(regs),
		.fp = frame_pointer(regs),
		.link = sf_link_register(regs),
		.owner = mappings,
		.epoch = mappings->epoch,
	};
}

/* Whether nothing but its origin and its reads decides how a walk goes. */
static bool may_use_memo(const struct sf_mappings *mappings,
			 struct pt_regs *regs, unsigned long top_pc)
{
	return !(mappings->mm_version & SF_MM_CHANGING) && !top_pc &&
	       !sf_has_met_uprobe() && !sf_regs_are_compat(regs);
}

static noinline enum sf_stack_end walk_anew(struct sf_unwinder *unwinder,
					    struct sf_mappings *mappings,
					    unsigned long top_pc, u32 *frames)
{
	void **spare = &raw_cpu_ptr(unwinder->cpus)->spare_walk;
	struct sf_user_walk *user = get_walk(unwinder, spare);
	struct pt_regs *regs = task_pt_regs(current);
	struct sf_walk_origin origin = origin_of(mappings, regs);
	enum sf_stack_end end;

	if (!user) {
		sf_lease_count(&unwinder->lease, SF_COUNT_WALKS_REFUSED);
		return SF_END_KERNEL_ONLY;
	}
	user->files = unwinder->files;
	user->mappings = mappings;
	user->top_sp = origin.sp;
	user->reads.count = 0;
	if (!may_use_memo(mappings, regs, top_pc))
		sf_reads_spoil(&user->reads);

	end = walk_from(&user->walk, regs);
	if (unlikely(top_pc))
		set_top_frame(&user->walk, top_pc);
	/* A task that is being killed waits for no table and no lock. */
	if (end > SF_END_TOO_DEEP && fatal_signal_pending(current)) {
		user->walk.nr_frames = 0;
		end = SF_END_EXIT;
	}
	*frames = sf_stacks_add_frames(&unwinder->store, user->walk.frames,
				       user->walk.nr_frames);
	if (end == SF_END_COMPLETE && !sf_regs_are_compat(regs) &&
	    !user->walk.used_others) {
		sf_user_memo_add(get_cpu_ptr(unwinder->cpus)->user_memo,
				 &origin, user->walk.used_fp, &user->reads,
				 *frames);
		put_cpu_ptr(unwinder->cpus);
	}
	put_walk(unwinder, user, spare);
	return end;
}

enum sf_stack_end sf_walk_current(struct sf_unwinder *unwinder,
				  struct sf_mappings *mappings, u32 serial,
				  unsigned long top_pc, u32 *frames)
{
	struct pt_regs *regs = task_pt_regs(current);

	sf_mappings_begin(mappings, serial);
	if (may_use_memo(mappings, regs, top_pc)) {
		struct sf_walk_origin origin = origin_of(mappings, regs);

		*frames = sf_user_memo_find(
			get_cpu_ptr(unwinder->cpus)->user_memo, &origin);
		put_cpu_ptr(unwinder->cpus);
		if (*frames)
			return SF_END_COMPLETE;
	}
	return walk_anew(unwinder, mappings, top_pc, frames);
}

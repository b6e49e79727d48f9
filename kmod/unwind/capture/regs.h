/* SPDX-License-Identifier: GPL-2.0 */
/* Each architecture's user registers, as the walker numbers them. */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_REGS_H
#define _SCHEDFLOW_UNWIND_CAPTURE_REGS_H

#include <linux/ptrace.h>

#include "unwind/capture/walk.h"
#include "unwind/sframe/table.h"

#ifdef CONFIG_X86_64

static inline bool sf_regs_are_compat(struct pt_regs *regs)
{
	return !user_64bit_mode(regs);
}

static inline u64 sf_link_register(struct pt_regs *regs)
{
	return 0;
}

static inline void sf_load_regs(struct sf_walk *walk, struct pt_regs *regs)
{
	u64 *to = walk->regs;

	*to++ = regs->ax;
	*to++ = regs->dx;
	*to++ = regs->cx;
	*to++ = regs->bx;
	*to++ = regs->si;
	*to++ = regs->di;
	*to++ = regs->bp;
	*to++ = regs->sp;
	*to++ = regs->r8;
	*to++ = regs->r9;
	*to++ = regs->r10;
	*to++ = regs->r11;
	*to++ = regs->r12;
	*to++ = regs->r13;
	*to++ = regs->r14;
	*to++ = regs->r15;
	*to++ = regs->ip;
	memset(to, 0, (walk->regs + SF_NR_REGS - to) * sizeof(*to));
	walk->pac_mask = 0;
}

#else

static inline bool sf_regs_are_compat(struct pt_regs *regs)
{
	return compat_user_mode(regs);
}

static inline u64 sf_link_register(struct pt_regs *regs)
{
	return regs->regs[SF_ARM64_LR];
}

static inline void sf_load_regs(struct sf_walk *walk, struct pt_regs *regs)
{
	memcpy(walk->regs, regs->regs, sizeof(regs->regs));
	walk->regs[ARRAY_SIZE(regs->regs)] = regs->sp;
	walk->pac_mask = GENMASK_ULL(63, vabits_actual);
	if (unlikely(compat_user_mode(regs))) {
		/* Thumb code has its frame pointer in r7. */
		walk->regs[SF_ARM64_FP] = (u32)(compat_thumb_mode(regs) ?
							regs->regs[7] :
							regs->compat_fp);
		walk->regs[SF_ARM64_SP] = (u32)regs->compat_sp;
	}
}

#endif

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_REGS_H */

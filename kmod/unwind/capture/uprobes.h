/* SPDX-License-Identifier: GPL-2.0 */
/* Undoes, for a walk of current, what uprobes have done to it. May sleep. */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_UPROBES_H
#define _SCHEDFLOW_UNWIND_CAPTURE_UPROBES_H

#include <linux/sched.h>

#include "unwind/capture/walk.h"

#ifdef CONFIG_UPROBES

static inline bool sf_has_met_uprobe(void)
{
	return current->utask;
}

/* Call it once the registers are loaded. It may move them out of a probe. */
void sf_leave_uprobe(struct sf_walk *walk);

#else

static inline bool sf_has_met_uprobe(void)
{
	return false;
}

static inline void sf_leave_uprobe(struct sf_walk *walk)
{
}

#endif /* CONFIG_UPROBES */

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_UPROBES_H */

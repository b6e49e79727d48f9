/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SCHEDFLOW_COMPAT_PERF_H
#define _SCHEDFLOW_COMPAT_PERF_H

#include <linux/perf_event.h>

#ifdef CONFIG_X86
#include <asm/unwind.h>
#endif

/*
 * In an overflow handler: whether perf has paused the event until the next
 * tick. The mark is MAX_INTERRUPTS, which perf keeps to itself.
 */
static inline bool sf_event_is_throttled(const struct perf_event *event)
{
	return event->hw.interrupts == U64_MAX;
}

/*
 * In an overflow handler: the registers that its interrupt saved, or NULL. Only
 * x86 has precise events, whose handler is given others.
 */
static inline struct pt_regs *sf_interrupted_regs(void)
{
#ifdef CONFIG_X86
	struct unwind_state state;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		bool is_partial;
		struct pt_regs *regs =
			unwind_get_entry_regs(&state, &is_partial);

		if (regs)
			return is_partial ? NULL : regs;
	}
#endif
	return NULL;
}

#endif /* _SCHEDFLOW_COMPAT_PERF_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SCHEDFLOW_COMPAT_PERF_H
#define _SCHEDFLOW_COMPAT_PERF_H

#include <linux/perf_event.h>

/*
 * In an overflow handler: whether perf has paused the event until the next
 * tick. The mark is MAX_INTERRUPTS, which perf keeps to itself.
 */
static inline bool sf_event_is_throttled(const struct perf_event *event)
{
	return event->hw.interrupts == U64_MAX;
}

#endif /* _SCHEDFLOW_COMPAT_PERF_H */

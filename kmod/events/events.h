/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's own trace events. The tables keep sums; these tell of single cases,
 * while somebody listens. No sum depends on them, so a lost event loses no count.
 *
 * For example, "server" waits 3 ms for a CPU, which is over long_wait. At the
 * switch that ends the wait, the engine fills in a struct sf_wait_event, and this
 * folder fires schedflow_wait with the roles' names, for ftrace, perf or BPF.
 *
 * They fire inside the scheduler's locks, with interrupts off.
 */
#ifndef _SCHEDFLOW_EVENTS_EVENTS_H
#define _SCHEDFLOW_EVENTS_EVENTS_H

#include "store/names.h"

DECLARE_TRACEPOINT(schedflow_flow);
DECLARE_TRACEPOINT(schedflow_wait);

void sf_emit_flow(struct sf_names *names, const struct sf_flow_event *event);
void sf_emit_wait(struct sf_names *names, struct sf_wait_event *event,
		  const void *key);
void sf_freeze_trace(void);

#endif /* _SCHEDFLOW_EVENTS_EVENTS_H */

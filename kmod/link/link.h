/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link is a way in which work passes from one task to another. It decides who
 * gets whose token, and flow/chain.h decides what that means for the flow. Each
 * link also counts on the edge from the giver's role to the taker's.
 *
 * Wakeup	A task holds a token from being woken until it sleeps, which is
 *		called an activation, and copies it to all that it wakes. Having
 *		woken one task twice, it has gone on to other work, and drops it.
 * Hand-back	A task that preempted its waker, and returns the CPU to it
 *		without waking anybody, counts as waking it. The reply to a task
 *		that never got to sleep leaves no other trace. A waker that has
 *		since been woken with a token of its own keeps that.
 *
 * For example, on one CPU:
 *
 *	sched_waking	client wakes server	server's pending_flow is set
 *	sched_wakeup				it becomes server's token
 *	sched_switch	server preempts client
 *	sched_switch	server sleeps		its token goes back to client
 *
 * All of this runs with interrupts off. task/task.h explains (w), (r) and (o).
 */
#ifndef _SCHEDFLOW_LINK_LINK_H
#define _SCHEDFLOW_LINK_LINK_H

#include <schedflow/decisions.h>

#include "flow/token.h"

struct sf_cpu;
struct sf_task;

struct sf_task_links {
	/* (w), and taken by the sched_wakeup that follows. */
	struct sf_token *pending_flow; /* NULL if there was no token left */
	union sf_party pending_waker; /* 0 unless it is being woken */
	u64 woken_at;

	union sf_party waker; /* (r) that of its activation; 0 if unknown */
	u64 activation; /* (r) unique among all tasks' activations */
	u64 woken_in; /* (w) the activation of its last waker */
	struct sf_task *wakee; /* (o) the last; its slot may have been reused */
	u32 wakee_serial; /* (o) */
	u32 displaced_by; /* (r) the serial that ran when it was preempted */
};

struct sf_edge_row {
	struct sf_edge_record record;
	/* The two kinds of evidence in struct sf_backlog_record. */
	u64 busy;
	u64 repeats;
	struct sf_wakeup_sums decisions;
};

/* wakeup.c */
void sf_waking_afresh(struct sf_cpu *cpu, union sf_party waker,
		      struct sf_task *wakee, u64 now);
void sf_forked(struct sf_cpu *cpu, struct sf_task *parent,
	       struct sf_task *child, u64 now);

/* handback.c */
void sf_sleep_with_token(struct sf_cpu *cpu, struct sf_task *task,
			 struct sf_task *next, u64 now);

#endif /* _SCHEDFLOW_LINK_LINK_H */

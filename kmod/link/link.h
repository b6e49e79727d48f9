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
 * Message	Data in a pipe or a socket carries a token, whether or not its
 *		reader has to be woken. See message.h.
 * Pause	A sleep in the middle of the work is no link: the task keeps its
 *		token, and whoever wakes it gives it nothing.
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

#define SF_NR_ROUTES 8

/* Why a task sleeps, if not to wait for new work. */
enum sf_pause {
	SF_NO_PAUSE,
	SF_FOR_LOCK, /* or whatever else cannot be interrupted */
	SF_FOR_ROOM, /* in a call that sends */
	SF_FOR_DEVICE,
	SF_FOR_DRIVER, /* in an ioctl: for a device, if an interrupt ends it */
};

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

	u8 pause; /* (r) enum sf_pause */
	bool is_worker; /* (o) of a workqueue, and work is being followed */
	bool has_lost_track; /* (o) it works for a message without a token */
	bool is_paced; /* (o) a timer woke it, and it has sent more than once since */
	bool reads_sockets; /* (o) */
	bool awaits_fence; /* (o) */
	u32 device; /* (o) the role of what it last asked for I/O; or 0 */
	u32 waking_queue; /* (w) the role of the workqueue that ends its pause; or 0 */
	u64 call; /* (o) the system call of its last send or receive; or 0 */
	u64 held_in; /* (o) likewise, of a send that has slept */
	u64 held_since; /* (o) */
	u64 unfinished; /* (o) the route on which a message has more to come */
	u64 awaited; /* (o) the eventfd on which its read has blocked; see counter.c */
	u64 awaited_in; /* (o) that call */
	u64 writing; /* (o) the pipe whose mutex a write has yet to release */
	u32 to_write; /* (o) the bytes that are left of that write */
	bool found_empty; /* (o) that pipe */
	u64 routes_in; /* (o) the activation in which it has sent over @routes */
	u32 nr_routes; /* (o) */
	u32 routes[SF_NR_ROUTES]; /* (o) hashes of the first few, and of the last */
	u64 taught; /* (o) the route that it last told who reads it */
	u64 unmatched_port; /* (o) where it has said that it owes a reply */
	struct sf_token *batch; /* (o) a list: read, but not yet worked on */
	struct sf_token *withdrawn; /* (o) from a stream that had no room */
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
void sf_waking_plainly(struct sf_cpu *cpu, struct sf_task *waker,
		       struct sf_task *wakee, u64 now);
void sf_waking_aside(struct sf_cpu *cpu, struct sf_task *waker,
		     struct sf_task *wakee, u64 now);

/* pause.c */
void sf_pause(struct sf_task *task, enum sf_pause pause, u64 call, u64 now);
void sf_resume(struct sf_cpu *cpu, struct sf_task *task, u64 now);

/* receive.c */
void sf_put_down(struct sf_cpu *cpu, struct sf_task *task, u64 now);

/* handback.c */
void sf_sleep_with_token(struct sf_cpu *cpu, struct sf_task *task,
			 struct sf_task *next, u64 now);

#endif /* _SCHEDFLOW_LINK_LINK_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* The wakeup as a link. sf_wakeup() gives the wakee what is prepared here. */
#ifndef _SCHEDFLOW_LINK_WAKEUP_H
#define _SCHEDFLOW_LINK_WAKEUP_H

#include "flow/chain.h"

void sf_drop_token(struct sf_cpu *cpu, struct sf_task *waker, u32 wakee_role);

/* Returns the token that is to await @wakee, or NULL. */
static __always_inline struct sf_token *sf_prepare_wakeup(struct sf_cpu *cpu,
							  union sf_party waker,
							  struct sf_task *wakee,
							  u64 now)
{
	struct sf_task_links *links = &wakee->links;

	links->pending_waker = waker;
	links->woken_at = now;
	if (likely(!links->pending_flow))
		links->pending_flow = sf_token_get(&cpu->tokens);
	if (unlikely(!links->pending_flow) && READ_ONCE(wakee->traced))
		sf_count(&cpu->store, SF_COUNT_UNFOLLOWED);
	return links->pending_flow;
}

/**
 * sf_waking() - a task begins to wake another
 * @cpu: this one
 * @waker: runs here
 * @wakee: its pi_lock is held; it may still be switching out elsewhere
 * @now: when
 */
static __always_inline void sf_waking(struct sf_cpu *cpu, struct sf_task *waker,
				      struct sf_task *wakee, u64 now)
{
	union sf_party to = { .both = READ_ONCE(wakee->party.both) };
	struct sf_token *token = waker->token, *pending;
	bool goes_on;

	now = sf_not_before(cpu, now, waker->since);
	/* A flow does not pass through a task that the filters leave out. */
	goes_on = token && waker->traced && READ_ONCE(wakee->traced) &&
		  sf_flow_goes_on(cpu, token, waker->party, to, now);
	pending = sf_prepare_wakeup(cpu, waker->party, wakee, now);
	if (likely(pending) && goes_on)
		sf_flow_copy(pending, token, to, now);
	else if (likely(pending))
		sf_flow_start(pending, waker->party, to, now);

	if (unlikely(wakee->links.woken_in == waker->links.activation) &&
	    READ_ONCE(wakee->traced))
		sf_drop_token(cpu, waker, to.role);
	wakee->links.woken_in = waker->links.activation;
	waker->links.wakee = wakee;
	waker->links.wakee_serial = to.serial;
}

/*
 * As sf_waking(), where the wakeup is not what carries the work. The wakee's token
 * only keeps its waits, until it finds the message that it was woken for.
 */
static __always_inline void sf_waking_quietly(struct sf_cpu *cpu,
					      const struct sf_task *waker,
					      struct sf_task *wakee, u64 now)
{
	union sf_party to = { .both = READ_ONCE(wakee->party.both) };
	struct sf_token *pending =
		sf_prepare_wakeup(cpu, waker->party, wakee, now);

	if (likely(pending)) {
		sf_flow_start(pending, waker->party, to, now);
		pending->traits = SF_ORIGIN_UNKNOWN;
	}
	wakee->links.woken_in = 0;
}

/* @task goes to sleep until there is new work. */
static __always_inline void sf_await_work(struct sf_task *task)
{
	task->links.call = 0;
	task->links.has_lost_track = false;
	task->links.is_paced = false;
	task->links.device = 0;
}

#endif /* _SCHEDFLOW_LINK_WAKEUP_H */

// SPDX-License-Identifier: GPL-2.0
/* The wakeups that are off the usual path. */
#include "link/wakeup.h"

/* @waker has gone on to other work, for which nothing woke it. */
void sf_drop_token(struct sf_cpu *cpu, struct sf_task *waker, u32 wakee_role)
{
	struct sf_edge_row *edge;

	sf_token_put(&cpu->tokens, &waker->token);
	if (!waker->traced)
		return;
	edge = sf_edge_row(cpu, waker->role, wakee_role);
	edge->repeats++;
	sf_row_done(edge);
}

/* As sf_waking(), by one that passes nothing on, such as an interrupt. */
void sf_waking_afresh(struct sf_cpu *cpu, union sf_party waker,
		      struct sf_task *wakee, u64 now)
{
	union sf_party to = { .both = READ_ONCE(wakee->party.both) };
	struct sf_token *pending = sf_prepare_wakeup(cpu, waker, wakee, now);

	if (pending)
		sf_flow_start(pending, waker, to, now);
	wakee->links.woken_in = 0;
}

void sf_forked(struct sf_cpu *cpu, struct sf_task *parent,
	       struct sf_task *child, u64 now)
{
	/* Had the parent never waited, the child would be that much older. */
	child->critical.saved_ns = parent->critical.saved_ns;
	sf_critical_hand_over(cpu, parent, child, now);
	sf_waking_afresh(cpu, parent->party, child, now);
	sf_mark_start_or_exit(child->links.pending_flow);
	child->links.woken_in = parent->links.activation;
}

void sf_waking_plainly(struct sf_cpu *cpu, struct sf_task *waker,
		       struct sf_task *wakee, u64 now)
{
	sf_waking(cpu, waker, wakee, now);
}

/*
 * As sf_waking(), but the waker goes on with its token as if nothing had happened.
 * Only its first job takes the flow along, or each would count the ones before it.
 */
void sf_waking_aside(struct sf_cpu *cpu, struct sf_task *waker,
		     struct sf_task *wakee, u64 now)
{
	union sf_party to = { .both = READ_ONCE(wakee->party.both) };
	struct sf_token *token = waker->token;

	sf_waking_afresh(cpu, waker->party, wakee, max(now, waker->since));
	if (!token || token->marks & SF_GAVE_JOB)
		return;
	token->marks |= SF_GAVE_JOB;
	if (wakee->links.pending_flow && waker->traced &&
	    READ_ONCE(wakee->traced) && token->nr_hops < SF_MAX_PATH)
		sf_flow_copy(wakee->links.pending_flow, token, to,
			     wakee->links.woken_at);
}

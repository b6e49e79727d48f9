// SPDX-License-Identifier: GPL-2.0
/* The hand-back as a link, and the end of a flow where there is none. */
#include "flow/chain.h"

/* Did a wakeup bring @token to its task after @time? */
static __always_inline bool came_after(struct sf_token *token, u64 time)
{
	return token && sf_last_hop(token)->start > time &&
	       !sf_last_hop_is_implied(token);
}

static __always_inline bool hands_back(const struct sf_task *task,
				       const struct sf_task *next)
{
	return (next->state == SF_PREEMPT || next->state == SF_YIELD) &&
	       next->links.displaced_by == task->serial &&
	       task->links.waker.serial == next->serial && next->traced &&
	       task->token->nr_hops < SF_MAX_PATH && !task->links.is_worker &&
	       !sf_is_unused_message(next->token) &&
	       !came_after(next->token, sf_last_hop(task->token)->start);
}

/* If @task had work for its usual wakee, that needed no wakeup to take it. */
static void count_if_busy(struct sf_cpu *cpu, const struct sf_task *task)
{
	const struct sf_task *wakee = task->links.wakee;
	struct sf_edge_row *edge;
	u32 role;

	/* A hand-back resumes a task that has already passed its work on. */
	if (!wakee || sf_last_hop_is_implied(task->token))
		return;
	/* It may be running elsewhere, or have exited. Any answer will do then. */
	role = READ_ONCE(wakee->role);
	if (READ_ONCE(wakee->state) == SF_SLEEP || !READ_ONCE(wakee->traced) ||
	    READ_ONCE(wakee->serial) != task->links.wakee_serial || !role)
		return;
	edge = sf_edge_row(cpu, task->role, role);
	edge->busy++;
	sf_row_done(edge);
}

/**
 * sf_sleep_with_token() - hand a token back, or else end its flow
 * @cpu: this one
 * @task: goes to sleep, and has not passed its token on
 * @next: is about to run
 * @now: when
 *
 * The caller gives back whatever token @task holds afterwards.
 */
void sf_sleep_with_token(struct sf_cpu *cpu, struct sf_task *task,
			 struct sf_task *next, u64 now)
{
	struct sf_token *token = task->token;
	struct sf_edge_row *edge;

	if (!task->traced || token->traits & SF_ORIGIN_UNKNOWN)
		return;
	/* Whoever gave a worker its job has gone on, and has the rest of the flow. */
	if (unlikely(task->links.is_worker) && token->nr_hops > 2 &&
	    !sf_last_hop_is_implied(token))
		sf_flow_keep_last_link(token);
	if (!hands_back(task, next)) {
		sf_flow_end(cpu, token, now);
		count_if_busy(cpu, task);
		return;
	}

	sf_flow_imply(token, next->party, now);
	sf_last_hop(token)->cpu = cpu->id;
	task->token = next->token;
	next->token = token;
	next->links.activation++;

	edge = sf_edge_row(cpu, task->role, next->role);
	edge->record.handbacks++;
	sf_row_done(edge);
}

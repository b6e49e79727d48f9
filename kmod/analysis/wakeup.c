// SPDX-License-Identifier: GPL-2.0
/*
 * How each wakeup fared. It is judged when the task gets a CPU, since the one
 * that it was queued on need not be the one that runs it, nor it the task that
 * runs there next.
 */
#include "task/engine.h"

static enum sf_outcome outcome_of(const struct sf_cpu *cpu,
				  const struct sf_task *prev,
				  const struct sf_task *next)
{
	/* Some other task has had this CPU since the wakeup. */
	if (cpu->wakeup.switched_at > next->since)
		return SF_QUEUED;
	/* It was queued elsewhere, until a balancer came. */
	if (next->wakeup.placement.target != cpu->id &&
	    (next->migration.reason == SF_REASON_PERIODIC ||
	     next->migration.reason == SF_REASON_IDLE ||
	     next->migration.reason == SF_REASON_ACTIVE ||
	     next->migration.reason == SF_REASON_AFFINITY))
		return SF_QUEUED;
	if (prev->role == SF_ROLE_IDLE)
		return SF_FOUND_IDLE;
	return next->wakeup.placement.preempts &&
			       next->wakeup.placement.target == cpu->id ?
		       SF_PREEMPTED :
		       SF_QUEUED;
}

static enum sf_landing landing_of(const struct sf_cpu *cpu,
				  const struct sf_task *task)
{
	bool on_previous = task->migration.last_cpu == cpu->id;

	if (task->wakeup.waker_cpu == cpu->id)
		return on_previous ? SF_LANDED_BOTH : SF_LANDED_WAKER;
	return on_previous ? SF_LANDED_PREVIOUS : SF_LANDED_OTHER;
}

static void add_fate(struct sf_cpu *cpu, const struct sf_task *task,
		     enum sf_outcome outcome, u64 ns)
{
	const struct sf_placement *wakeup = &task->wakeup.placement;
	struct sf_fate_record *row;
	u32 fate = outcome;

	static_assert(SF_FATE_OTHERS + SF_HOLDUP_SCHED_EXT ==
		      SF_FATE_SCHED_EXT);
	if (outcome == SF_QUEUED)
		fate = wakeup->fate ?: SF_FATE_OTHERS + wakeup->holdup;
	row = sf_row(&cpu->store, SF_TABLE_FATES, task->role, fate);
	if (!row)
		return;
	row->count++;
	row->ns += ns;
	row->lags += wakeup->lag_is_read;
	if (wakeup->lag_ns < 0)
		row->debt_ns -= wakeup->lag_ns;
	else
		row->credit_ns += wakeup->lag_ns;
	sf_row_done(row);
}

static void judge(struct sf_cpu *cpu, const struct sf_task *prev,
		  const struct sf_task *task, u64 now)
{
	enum sf_outcome outcome = outcome_of(cpu, prev, task);
	const struct sf_placement *wakeup = &task->wakeup.placement;
	u64 ns = task->waking_ns + sf_less(now, task->since);
	struct sf_wakeup_sums *sums;
	struct sf_edge_row *edge;

	edge = sf_edge_row(cpu, task->links.waker.role, task->role);
	sums = &edge->decisions;
	sums->outcomes[outcome]++;
	sums->latency_ns[outcome] += ns;
	sums->landings[landing_of(cpu, task)]++;
	sums->delayed += task->wakeup.was_delayed;
	if (outcome == SF_QUEUED) {
		sums->holdups[wakeup->holdup]++;
		sums->slices_read += wakeup->slice_is_read;
		sums->slice_left_ns += wakeup->slice_left_ns;
	}
	sf_row_done(edge);
	add_fate(cpu, task, outcome, ns);
}

/* Comes before each sf_switch(). */
void sf_judge_wakeup(struct sf_cpu *cpu, const struct sf_task *prev,
		     const struct sf_task *next, u64 now)
{
	/* A fork's event comes before the scheduler has decided on preemption. */
	if (next->traced && next->state == SF_QUEUE && next->links.waker.role &&
	    next->migration.last_cpu != SF_NO_CPU)
		judge(cpu, prev, next, now);
	cpu->wakeup.switched_at = now;
}

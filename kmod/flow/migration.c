// SPDX-License-Identifier: GPL-2.0
/*
 * Migration. The kernel can move a task several times in one wait, or there and
 * back. What costs is that it next runs on another CPU, so that is what is
 * counted, with the reason of the last move.
 */
#include "flow/engine.h"

/* The task moves to another runqueue. Runs on whichever CPU moves it. */
void sf_migrate(struct sf_cpu *cpu, struct sf_task *task, u32 to,
		enum sf_reason reason, u64 now)
{
	/* Delayed dequeue leaves a sleeper where a balancer can find it. */
	bool is_sleeper = task->state == SF_SLEEP && reason != SF_REASON_WAKE;
	struct sf_role_row *row;

	task->cpu = to;
	task->limits.count = 0;
	task->moved_by = is_sleeper ? SF_REASON_OTHER : reason;
	if (is_sleeper)
		task->last_cpu = to;
	/* Placing a task that wakes does not make it wait anywhere else. */
	if (task->state != SF_SLEEP)
		task->moved_at = now;
	if (!task->traced)
		return;

	if (is_sleeper)
		sf_count(&cpu->agg, SF_COUNT_SLEEPERS_MOVED);
	row = sf_role_row(&cpu->agg, task->role);
	row->sums.migrations++;
	sf_row_done(&row->head);
}

static void note_move(struct sf_cpu *cpu, struct sf_flow *flow, u32 from,
		      u32 distance, u32 reason, u64 ns)
{
	sf_last_hop(flow)->migrated = true;
	sf_last_hop(flow)->cpu = cpu->id;
	sf_push_note(cpu, flow, SF_NOTE_MOVE, sf_note_pair(distance, reason),
		     ns);
	if (!cpu->engine->config.decisions)
		return;
	if (from < SF_NOTE_HALF && cpu->id < SF_NOTE_HALF)
		sf_push_note(cpu, flow, SF_NOTE_PAIR,
			     sf_note_pair(from, cpu->id), ns);
	else
		sf_count(&cpu->agg, SF_COUNT_UNPAIRED);
}

/* @task has waited for @ns, and @cpu is not where it last ran. */
void sf_book_migration(struct sf_cpu *cpu, struct sf_task *task, u64 ns)
{
	u32 from = task->last_cpu, reason = task->moved_by;
	u32 distance = sf_distance(from, cpu->id);

	task->moved_by = SF_REASON_OTHER;
	if (!sf_add_wait(&cpu->agg,
			 sf_key(SF_TABLE_MOVE, task->role, distance, reason),
			 ns))
		sf_count(&cpu->agg, SF_COUNT_UNKEPT_DECISIONS);
	if (!sf_add_wait(&cpu->agg,
			 sf_key(SF_TABLE_PAIR, task->role, from, cpu->id), ns))
		sf_count(&cpu->agg, SF_COUNT_UNPAIRED);
	if (task->flow->nr_hops)
		note_move(cpu, task->flow, from, distance, reason, ns);
}

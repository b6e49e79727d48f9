// SPDX-License-Identifier: GPL-2.0
/*
 * Migration. The kernel can move a task several times in one wait, or there and
 * back. What costs is that it next runs on another CPU, so that is what is
 * counted, with the reason of the last move.
 */
#include "flow/sample.h"
#include "task/engine.h"
#include "topology.h"

static void note_move(struct sf_move *moves, u32 from, u64 now)
{
	u32 i;

	for (i = SF_NR_MOVES - 1; i; i--)
		moves[i] = moves[i - 1];
	moves[0] = (struct sf_move){ now, from };
}

/* The task moves to another runqueue. Runs on whichever CPU moves it. */
void sf_migrate(struct sf_cpu *cpu, struct sf_task *task, u32 to,
		enum sf_reason reason, u64 now)
{
	/* Delayed dequeue leaves a sleeper where a balancer can find it. */
	bool is_sleeper = task->state == SF_SLEEP && reason != SF_REASON_WAKE;
	struct sf_role_row *row;

	/* Placing a task that wakes does not make it wait anywhere else. */
	if (task->state != SF_SLEEP)
		note_move(task->migration.moves, task->cpu, now);
	task->cpu = to;
	task->throttle.limits.count = 0;
	task->migration.reason = is_sleeper ? SF_REASON_OTHER : reason;
	if (is_sleeper)
		task->migration.last_cpu = to;
	if (!task->traced)
		return;

	if (is_sleeper)
		sf_count(&cpu->store, SF_COUNT_SLEEPERS_MOVED);
	row = sf_role_row(cpu, task->role);
	row->record.migrations++;
	sf_row_done(row);
}

/* @task has waited for @ns, and @cpu is not where it last ran. */
void sf_book_migration(struct sf_cpu *cpu, struct sf_task *task, u64 ns)
{
	u32 from = task->migration.last_cpu, reason = task->migration.reason;
	const struct sf_move *moved = task->migration.moves;
	struct sf_token *token = task->token;
	struct sf_role_row *row;
	u32 distance;

	if (from == SF_NO_CPU)
		return;
	distance = sf_distance(from, cpu->id);
	task->migration.reason = SF_REASON_OTHER;

	row = sf_role_row(cpu, task->role);
	row->migrated_ns += ns;
	sf_hist_add(&row->hists[SF_HIST_MIGRATED], ns);
	sf_row_done(row);
	sf_add_wait(sf_row(&cpu->store, SF_TABLE_MIGRATIONS, task->role,
			   distance, reason),
		    ns);
	sf_add_wait(sf_row(&cpu->store, SF_TABLE_CPU_PAIRS, task->role, from,
			   cpu->id),
		    ns);
	if (!token)
		return;

	sf_last_hop(token)->migrated =
		1 + (moved->at >= task->since ? moved->from : from);
	sf_last_hop(token)->cpu = cpu->id;
	sf_add_detail(cpu, token, SF_DETAIL_MOVE, distance << 16 | reason, ns);
	if (cpu->engine->config.decisions)
		sf_add_detail(cpu, token, SF_DETAIL_PAIR, from << 16 | cpu->id,
			      ns);
}

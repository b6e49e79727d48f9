// SPDX-License-Identifier: GPL-2.0
/* Waits beside an idle CPU. */
#include "task/engine.h"
#include "topology.h"

/* For one wait. Each is a cache line that another CPU writes. */
#define MAX_CPUS_VISITED 16

static void narrow_to_idle(struct sf_span *span, const struct sf_cpu *cpu)
{
	struct sf_idle idle;

	if (!sf_read_idle(cpu, &idle))
		idle.last.to = 0;
	span->from = max(span->from, idle.last.from);
	span->to = min(span->to, idle.last.to);
}

/* Core scheduling can force a CPU to idle beside a busy sibling. */
static u64 free_within(const struct sf_engine *engine, u32 id,
		       struct sf_span span)
{
	const unsigned long *siblings = sf_siblings(id);
	u32 sibling;

	narrow_to_idle(&span, engine->cpus[id]);
	if (READ_ONCE(engine->has_core_cookies))
		for_each_set_bit(sibling, siblings, engine->nr_cpus)
			narrow_to_idle(&span, engine->cpus[sibling]);
	return sf_less(span.to, span.from);
}

/*
 * Finds how long @task, which waits for @cpu, waited while one of its CPUs was
 * idle. Only each CPU's last idle stretch is known and only one CPU is taken, so
 * the result is a lower bound. The search starts where the last one succeeded,
 * or else left off.
 */
void sf_find_waste(struct sf_cpu *cpu, const struct sf_task *task, u64 now)
{
	const unsigned long *allowed = task->allowed;
	const struct sf_engine *engine = cpu->engine;
	u32 id = cpu->waste.cursor, first = SF_NO_CPU, best = 0, visits;
	u64 most_ns = 0;

	for (visits = 0; visits < MAX_CPUS_VISITED; visits++, id++) {
		struct sf_span wait = { task->since, now };
		u64 ns;

		id = sf_next_allowed(engine, allowed, id);
		if (id >= engine->nr_cpus || id == first)
			break;
		if (!visits)
			first = id;
		if (!engine->cpus[id])
			continue;
		/* Once the task is queued there, its own CPU is just waking up. */
		if (id == cpu->id)
			wait.to = min(task->migration.moves[0].at, now);
		ns = free_within(engine, id, wait);
		if (ns > most_ns) {
			most_ns = ns;
			best = id;
		}
	}
	cpu->waste.cursor = most_ns ? best : id;
	if (most_ns)
		sf_add_wait(sf_row(&cpu->store, SF_TABLE_WASTED, task->role,
				   best),
			    most_ns);
}

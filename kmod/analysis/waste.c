// SPDX-License-Identifier: GPL-2.0
/* Waits beside an idle CPU. */
#include "task/engine.h"
#include "topology.h"

/* For one wait. Each is a cache line that another CPU writes. */
#define MAX_CPUS_VISITED 16

static void publish_idle(struct sf_span *idle, u64 from, u64 to)
{
	/* Pairs with narrow_to_idle(): the start is 0 while the end changes. */
	WRITE_ONCE(idle->from, 0);
	smp_wmb(); /* as above */
	WRITE_ONCE(idle->to, to);
	smp_store_release(&idle->from, from); /* as above */
}

/* @next runs on @cpu from @now on: at a switch, or as tracing starts. */
void sf_note_idle(struct sf_cpu *cpu, const struct sf_task *next, u64 now)
{
	struct sf_span *idle = &cpu->waste.idle;
	bool is_idle = next->role == SF_ROLE_IDLE;

	if (is_idle && idle->to != U64_MAX)
		publish_idle(idle, now, U64_MAX);
	else if (!is_idle && idle->to == U64_MAX)
		publish_idle(idle, idle->from, now);
}

/* May be called from any CPU, and empties @span rather than wait for the writer. */
static void narrow_to_idle(struct sf_span *span, const struct sf_span *idle)
{
	/* Pairs with publish_idle(). */
	u64 from = smp_load_acquire(&idle->from);
	u64 to = READ_ONCE(idle->to);

	smp_rmb(); /* as above */
	if (!from || from != READ_ONCE(idle->from))
		to = 0;
	span->from = max(span->from, from);
	span->to = min(span->to, to);
}

/* Core scheduling can force a CPU to idle beside a busy sibling. */
static u64 free_within(const struct sf_engine *engine, u32 id,
		       struct sf_span span)
{
	const unsigned long *siblings = sf_siblings(id);
	u32 sibling;

	narrow_to_idle(&span, &engine->cpus[id]->waste.idle);
	if (READ_ONCE(engine->has_core_cookies))
		for_each_set_bit(sibling, siblings, engine->nr_cpus)
			narrow_to_idle(&span,
				       &engine->cpus[sibling]->waste.idle);
	return sf_less(span.to, span.from);
}

/*
 * Finds how long @task, which waits for @cpu, waited while one of @allowed was
 * idle. Only each CPU's last idle stretch is known and only one CPU is taken, so
 * the result is a lower bound. The search starts where the last one succeeded,
 * or else left off.
 */
void sf_find_waste(struct sf_cpu *cpu, const struct sf_task *task,
		   const unsigned long *allowed, u64 now)
{
	const struct sf_engine *engine = cpu->engine;
	u32 id = cpu->waste.cursor, first = SF_NO_CPU, best = 0, visits;
	u64 most_ns = 0;

	for (visits = 0; visits < MAX_CPUS_VISITED; visits++, id++) {
		struct sf_span wait = { task->since, now };
		u64 ns;

		id = find_next_bit(allowed, engine->nr_cpus, id);
		if (id >= engine->nr_cpus)
			id = find_next_bit(allowed, engine->nr_cpus, 0);
		if (id >= engine->nr_cpus || id == first)
			break;
		if (!visits)
			first = id;
		if (!engine->cpus[id])
			continue;
		/* Once the task is queued there, its own CPU is just waking up. */
		if (id == cpu->id)
			wait.to = min(task->migration.moved_at, now);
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

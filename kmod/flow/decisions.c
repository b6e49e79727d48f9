// SPDX-License-Identifier: GPL-2.0
/*
 * What the option "decisions" adds: how each wakeup fared, the times around each
 * preemption, and waits beside an idle CPU.
 *
 * A wakeup is judged when the task gets a CPU, since the one that it was queued
 * on need not be the one that runs it, nor it the task that runs there next.
 */
#include "flow/engine.h"

/* For one wait. Each is a cache line that another CPU writes. */
#define MAX_CPUS_VISITED 16

static enum sf_outcome outcome_of(const struct sf_cpu *cpu,
				  const struct sf_task *prev,
				  const struct sf_task *next)
{
	/* Some other task has had this CPU since the wakeup. */
	if (cpu->switched_at > next->since)
		return SF_QUEUED;
	/* It was queued elsewhere, until a balancer came. */
	if (next->wakeup.target != cpu->id &&
	    (next->moved_by == SF_REASON_PERIODIC ||
	     next->moved_by == SF_REASON_IDLE ||
	     next->moved_by == SF_REASON_ACTIVE ||
	     next->moved_by == SF_REASON_AFFINITY))
		return SF_QUEUED;
	if (prev->role == SF_ROLE_IDLE)
		return SF_FOUND_IDLE;
	return next->wakeup.preempts && next->wakeup.target == cpu->id ?
		       SF_PREEMPTED :
		       SF_QUEUED;
}

static enum sf_landing landing_of(const struct sf_cpu *cpu,
				  const struct sf_task *task)
{
	bool on_previous = task->last_cpu == cpu->id;

	if (task->waker_cpu == cpu->id)
		return on_previous ? SF_LANDED_BOTH : SF_LANDED_WAKER;
	return on_previous ? SF_LANDED_PREVIOUS : SF_LANDED_OTHER;
}

static void judge_wakeup(struct sf_cpu *cpu, const struct sf_task *prev,
			 const struct sf_task *task, u64 now)
{
	enum sf_outcome outcome = outcome_of(cpu, prev, task);
	const struct sf_wakeup *wakeup = &task->wakeup;
	struct sf_wakeup_sums *sums;
	struct sf_edge_row *edge;

	edge = sf_edge_row(&cpu->agg, sf_last_hop(task->flow)[-1].role,
			   task->role);
	sums = &edge->decisions;
	sums->outcomes[outcome]++;
	sums->latency_ns[outcome] +=
		task->waking_ns + sf_less(now, task->since);
	sums->landings[landing_of(cpu, task)]++;
	sums->delayed += task->was_delayed;
	if (outcome == SF_QUEUED) {
		sums->holdups[wakeup->holdup]++;
		sums->slices_read += wakeup->slice_is_read;
		sums->slice_left_ns += wakeup->slice_left_ns;
	}
	sf_row_done(&edge->head);
}

/* Adds a time, and one to the count before it. */
static void add_preemption_time(struct sf_cpu *cpu, u32 victim, u32 holder,
				size_t count_offset, u64 ns)
{
	struct sf_preemption_row *row = sf_row_if_room(
		&cpu->agg, sf_key(SF_TABLE_PREEMPTION, 0, victim, holder), 0);
	u64 *sums;

	if (!row) {
		sf_count(&cpu->agg, SF_COUNT_UNKEPT_DECISIONS);
		return;
	}
	sums = (void *)&row->sums + count_offset;
	sums[0]++;
	sums[1] += ns;
	sf_row_done(&row->head);
}

#define COUNT(member) offsetof(struct sf_preemption_sums, member)

static void time_preemptions(struct sf_cpu *cpu, struct sf_task *prev,
			     bool is_preempted, struct sf_task *next, u64 now)
{
	u64 ran_ns = sf_less(now, prev->since);

	if (cpu->victim)
		add_preemption_time(cpu, cpu->victim, cpu->holder, COUNT(holds),
				    ran_ns);
	if (next->preempted_by && next->state == SF_PREEMPT)
		add_preemption_time(cpu, next->role, next->preempted_by,
				    COUNT(waits), sf_less(now, next->since));
	next->preempted_by = SF_ROLE_NONE;
	cpu->victim = SF_ROLE_NONE;

	/* Being moved or throttled can leave the CPU to nobody. */
	if (!is_preempted || !prev->traced || next->role == SF_ROLE_IDLE)
		return;
	add_preemption_time(cpu, prev->role, next->role, COUNT(count), ran_ns);
	prev->preempted_by = next->role;
	cpu->victim = prev->role;
	cpu->holder = next->role;
}

static void publish_idle(struct sf_idle *idle, u64 from, u64 to)
{
	/* Pairs with narrow_to_idle(): the start is 0 while the end changes. */
	WRITE_ONCE(idle->from, 0);
	smp_wmb(); /* as above */
	WRITE_ONCE(idle->to, to);
	smp_store_release(&idle->from, from); /* as above */
}

/* @cpu runs @task, and may not switch for a long time. */
void sf_decisions_start(struct sf_cpu *cpu, const struct sf_task *task, u64 now)
{
	if (task->role == SF_ROLE_IDLE && !cpu->idle.from)
		publish_idle(&cpu->idle, now, U64_MAX);
}

/* Comes before sf_switch(). A throttled task is not preempted. */
void sf_decisions_switch(struct sf_cpu *cpu, struct sf_task *prev,
			 bool is_preempted, struct sf_task *next, u64 now)
{
	/* A fork's event comes before the scheduler has decided on preemption. */
	if (next->traced && next->state == SF_QUEUE && next->flow->nr_hops &&
	    next->last_cpu != SF_NO_CPU)
		judge_wakeup(cpu, prev, next, now);
	time_preemptions(cpu, prev, is_preempted, next, now);

	if (next->role == SF_ROLE_IDLE)
		publish_idle(&cpu->idle, now, U64_MAX);
	else if (cpu->idle.to == U64_MAX)
		publish_idle(&cpu->idle, cpu->idle.from, now);
	cpu->switched_at = now;
}

/* May be called from any CPU, and empties @span rather than wait for the writer. */
static void narrow_to_idle(struct sf_span *span, const struct sf_idle *idle)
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

	narrow_to_idle(&span, &engine->cpus[id]->idle);
	if (READ_ONCE(engine->has_core_cookies))
		for_each_set_bit(sibling, siblings, engine->nr_cpus)
			narrow_to_idle(&span, &engine->cpus[sibling]->idle);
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
	u32 id = cpu->waste_cursor, first = SF_NO_CPU, best = 0, visits;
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
			wait.to = min(task->moved_at, now);
		ns = free_within(engine, id, wait);
		if (ns > most_ns) {
			most_ns = ns;
			best = id;
		}
	}
	cpu->waste_cursor = most_ns ? best : id;
	if (most_ns &&
	    !sf_add_wait(&cpu->agg, sf_key(SF_TABLE_WASTE, task->role, best, 0),
			 most_ns))
		sf_count(&cpu->agg, SF_COUNT_UNKEPT_DECISIONS);
}

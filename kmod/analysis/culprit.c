// SPDX-License-Identifier: GPL-2.0
/*
 * Charges a long wait to the roles that held the CPU on which it ended, each
 * for the time that it held it. Doing so at every switch would cost one update
 * per waiter; a short ring of slices bounds the work instead.
 */
#include "events/events.h"
#include "flow/sample.h"
#include "task/engine.h"

/* Goes back through a wait, from its end. */
struct walk {
	const struct sf_cpu *cpu;
	u64 start; /* of the wait */
	u64 arrival; /* when it came to this CPU */
	u64 end; /* of what has not been visited */
	u64 left_ns; /* of that, less what was throttled */
	u64 slice; /* one past the next to visit */
};

/* Returns the length of the next stretch under one holder. */
static __always_inline u64 next_stretch(struct walk *walk, u32 *role)
{
	const struct sf_cpu *cpu = walk->cpu;
	u64 from = walk->start, ns;

	*role = SF_ROLE_ELSEWHERE;
	if (walk->end > walk->arrival) {
		*role = SF_ROLE_EARLIER;
		from = walk->arrival;
		while (walk->slice &&
		       cpu->slices.count - walk->slice < SF_NR_SLICES) {
			const struct sf_slice *slice =
				&cpu->slices.ring[--walk->slice % SF_NR_SLICES];

			if (slice->start < walk->end) {
				*role = slice->role;
				from = max(from, slice->start);
				break;
			}
		}
	}
	ns = walk->end - from;
	walk->end = from;
	return ns;
}

static noinline u64 next_unthrottled(struct walk *walk, u32 *role)
{
	const struct sf_held_back *held = &walk->cpu->held_back;
	u64 end = walk->end, ns = next_stretch(walk, role);

	if (*role == SF_ROLE_ELSEWHERE)
		return sf_less(ns, held->elsewhere_ns);
	return ns - sf_held_back_ns(held, walk->end, end);
}

/* Returns the length of the next part, or 0 after the last. */
static __always_inline u64 next_part(struct walk *walk, u32 *role)
{
	u64 ns = 0;

	while (!ns && walk->end > walk->start)
		ns = unlikely(walk->cpu->held_back.ns) ?
			     next_unthrottled(walk, role) :
			     next_stretch(walk, role);
	walk->left_ns -= ns;
	return ns;
}

static u64 time_held(struct walk walk, u32 holder)
{
	u64 ns, sum = 0;
	u32 role;

	while ((ns = next_part(&walk, &role)))
		if (role == holder)
			sum += ns;
	return sum;
}

static noinline void emit(struct sf_cpu *cpu, const struct sf_task *task,
			  enum sf_wait wait, struct walk walk)
{
	struct sf_wait_event event = {
		.head = { SF_RECORD_WAIT_EVENT, sizeof(event) },
		.end_ns = walk.end,
		.wait_ns = walk.left_ns,
		.wait = wait,
		.role = task->role,
		.culprit = SF_ROLE_SHORT,
		.cpu = cpu->id,
		.migrated = task->migration.last_cpu != cpu->id &&
			    task->migration.last_cpu != SF_NO_CPU,
	};
	u64 ns;
	u32 role;

	/* What is left of the wait bounds what any other role can have held. */
	while (walk.left_ns > event.culprit_ns &&
	       (ns = next_part(&walk, &role))) {
		ns += time_held(walk, role);
		if (ns > event.culprit_ns) {
			event.culprit = role;
			event.culprit_ns = ns;
		}
	}
	sf_count(&cpu->store, SF_COUNT_EVENTS);
	sf_emit_wait(&cpu->engine->store.names, &event, task->key);
}

static noinline void charge_other(struct sf_store_cpu *cpu, u32 victim,
				  enum sf_wait wait, u64 ns)
{
	struct sf_role_row *row = sf_row(cpu, SF_TABLE_ROLES, victim);

	row->other_ns[wait] += ns;
	sf_row_done(row);
}

static __always_inline void charge(struct sf_store_cpu *cpu, u32 victim,
				   u32 culprit, enum sf_wait wait, u64 ns)
{
	struct sf_culprit_row *row = NULL;

	if (likely(culprit != SF_ROLE_OTHER))
		row = sf_row(cpu, SF_TABLE_CULPRITS, victim, culprit);
	if (unlikely(!row)) {
		charge_other(cpu, victim, wait, ns);
		return;
	}
	row->record.wait_ns[wait] += ns;
	row->charges++;
	sf_row_done(row);
}

static void evict(struct sf_store_cpu *cpu, const struct sf_row *row,
		  const void *sums, bool keeps_victim)
{
	const struct sf_culprit_record *record = sums;
	int wait;

	for (wait = 0; wait < SF_NR_WAITS; wait++)
		charge_other(cpu, keeps_victim ? row->key->words[0] : SF_OTHER,
			     wait, record->wait_ns[wait]);
}

/* They go with their victim, so that a role's culprits add up to its waits. */
void sf_describe_culprits(struct sf_store_table *is)
{
	is->has_parent = true;
	is->parent = SF_TABLE_ROLES;
	is->nr_words = 1;
	is->names = 1;
	is->size = sizeof(struct sf_culprit_row);
	is->share = 16;
	is->samples = BIT(offsetof(struct sf_culprit_row, charges) / 8);
	is->evict = evict;
}

/**
 * sf_charge_wait() - charge a long wait to the roles that held the CPU
 * @cpu: this one, whose newest slice ends at @now
 * @task: gets the CPU
 * @victim: the role in whose row the wait was booked: the task's, or (other)
 * @wait: how it began
 * @wait_ns: how long it took, less what was throttled
 * @now: when it ends
 */
void sf_charge_wait(struct sf_cpu *cpu, struct sf_task *task, u32 victim,
		    enum sf_wait wait, u64 wait_ns, u64 now)
{
	u64 start = now - wait_ns - cpu->held_back.ns;
	struct walk walk = {
		.cpu = cpu,
		.start = start,
		.arrival = clamp(task->migration.moved_at, start, now),
		.end = now,
		.left_ns = wait_ns,
		.slice = cpu->slices.count,
	};
	/* The walk goes backwards, so it meets a wakeup's waking last. */
	u64 ns, queued_ns = now - task->since;
	enum sf_state state = SF_QUEUE + wait;
	u32 role;

	static_assert(SF_QUEUE + SF_WAIT_YIELD == SF_YIELD);
	if (!cpu->held_back.ns && wait != SF_WAIT_YIELD)
		sf_claim_idle(cpu, task, start, now);
	/* Once tracing has stopped, the task's key may dangle. */
	if (tracepoint_enabled(schedflow_wait) &&
	    wait_ns >= cpu->engine->config.long_wait && !cpu->engine->stop_ns)
		emit(cpu, task, wait, walk);

	while ((ns = next_part(&walk, &role))) {
		charge(&cpu->store, victim, role, wait, ns);
		sf_add_detail(cpu, task->token, wait, role, ns);
		sf_totals_charge(&task->totals, role, ns);
		ns = min(ns, queued_ns);
		queued_ns -= ns;
		sf_critical_blame(task, state, role, ns);
	}
}

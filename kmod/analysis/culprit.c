// SPDX-License-Identifier: GPL-2.0
/*
 * Charges a long wait to the roles that held its CPUs, each for the time that it held
 * them. Doing so at every switch would cost one update per waiter.
 */
#include "events/events.h"
#include "flow/sample.h"
#include "task/engine.h"

static noinline void emit(struct sf_cpu *cpu, const struct sf_task *task,
			  enum sf_wait wait, u64 wait_ns, u64 now)
{
	const struct sf_holder *top = sf_top_holder(&cpu->holders);
	struct sf_wait_event event = {
		.head = { SF_RECORD_WAIT_EVENT, sizeof(event) },
		.end_ns = now,
		.wait_ns = wait_ns,
		.culprit_ns = top ? top->ns : 0,
		.wait = wait,
		.role = task->role,
		.culprit = top ? top->role : SF_ROLE_SHORT,
		.cpu = cpu->id,
		.migrated = task->migration.last_cpu != cpu->id &&
			    task->migration.last_cpu != SF_NO_CPU,
	};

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
	is->share = 19;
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
	const struct sf_waited waited = {
		.span = { start, now },
		/* The critical path has no culprit for a wakeup's waking. */
		.recent_ns = now - task->since,
		.last = cpu,
		.moves = task->migration.moves,
		.allowed = task->queue.is_shared ? task->allowed : NULL,
	};
	const struct sf_holder *holder;

	static_assert(SF_QUEUE + SF_WAIT_YIELD == SF_YIELD);
	if (!cpu->held_back.ns && wait != SF_WAIT_YIELD)
		sf_claim_idle(cpu, task, start, now);
	sf_holders_of_wait(cpu, &waited);
	sf_for_each_holder(holder, &cpu->holders) {
		if (!holder->ns)
			continue;
		charge(&cpu->store, victim, holder->role, wait, holder->ns);
		sf_add_detail(cpu, task->token, wait, holder->role, holder->ns);
		sf_totals_charge(&task->totals, holder->role, holder->ns);
		sf_critical_blame(task, SF_QUEUE + wait, holder->role,
				  holder->recent_ns);
	}
	/* Once tracing has stopped, the task's key may dangle. */
	if (tracepoint_enabled(schedflow_wait) &&
	    wait_ns >= cpu->engine->config.long_wait && !cpu->engine->stop_ns)
		emit(cpu, task, wait, wait_ns, now);
}

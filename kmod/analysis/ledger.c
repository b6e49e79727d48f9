// SPDX-License-Identifier: GPL-2.0
/* Idle time, and the waits that claim it. task/state.h books the runs. */
#include "task/engine.h"

/* A visit reads another CPU's cache line, so a CPU makes one in so long, or a few. */
#define VISIT_SHIFT 14
#define LEAST_VISITS 4

/* @task's run has taken this CPU's traced time from @before_ns to @after_ns. */
void sf_ledger_note_allowed(struct sf_cpu *cpu, const struct sf_task *task,
			    u64 before_ns, u64 after_ns)
{
	u64 ns = ((after_ns >> SF_ALLOWED_SHIFT) -
		  (before_ns >> SF_ALLOWED_SHIFT))
		 << SF_ALLOWED_SHIFT;
	u64 *allowed_ns = cpu->ledger.allowed_ns;
	u32 id;

	if (!task->allowed)
		return;
	for_each_set_bit(id, task->allowed, cpu->engine->nr_cpus)
		WRITE_ONCE(allowed_ns[id], allowed_ns[id] + ns);
}

static void publish(struct sf_ledger *ledger, u64 from, u64 to, u64 woken_ns,
		    u64 unclaimed_ns)
{
	WRITE_ONCE(ledger->sequence, ledger->sequence + 1);
	smp_wmb(); /* pairs with sf_read_idle() */
	WRITE_ONCE(ledger->idle.last.from, from);
	WRITE_ONCE(ledger->idle.last.to, to);
	WRITE_ONCE(ledger->idle.woken_ns, woken_ns);
	WRITE_ONCE(ledger->idle.unclaimed_ns, unclaimed_ns);
	/* Likewise. */
	smp_store_release(&ledger->sequence, ledger->sequence + 1);
}

/* May be called from any CPU, and fails rather than wait for the writer. */
bool sf_read_idle(const struct sf_cpu *cpu, struct sf_idle *idle)
{
	const struct sf_ledger *ledger = &cpu->ledger;
	/* Pairs with publish(). */
	u32 sequence = smp_load_acquire(&ledger->sequence);

	idle->last.from = READ_ONCE(ledger->idle.last.from);
	idle->last.to = READ_ONCE(ledger->idle.last.to);
	idle->woken_ns = READ_ONCE(ledger->idle.woken_ns);
	idle->unclaimed_ns = READ_ONCE(ledger->idle.unclaimed_ns);
	smp_rmb(); /* likewise */
	return sequence % 2 == 0 && sequence == READ_ONCE(ledger->sequence);
}

void sf_idle_begins(struct sf_cpu *cpu, u64 now)
{
	publish(&cpu->ledger, now, U64_MAX, 0, cpu->ledger.idle.unclaimed_ns);
}

/* Tracing has started, and @cpu may have switched since. */
void sf_ledger_begin(struct sf_cpu *cpu, const struct sf_task *running)
{
	WRITE_ONCE(cpu->ledger.was_online, true);
	if (running->role == SF_ROLE_IDLE && !cpu->ledger.sequence)
		sf_idle_begins(cpu, cpu->engine->start_ns);
}

/* However short the wait of @next was, this CPU idled through it. */
void sf_idle_ends(struct sf_cpu *cpu, const struct sf_task *next, u64 now)
{
	struct sf_ledger *ledger = &cpu->ledger;
	u64 from = ledger->idle.last.from, woken_ns = 0;
	u64 waits_from = max(sf_open_since(next), from);

	if (ledger->idle.last.to != U64_MAX)
		return;
	now = max(now, from);
	if (ledger->was_confined)
		waits_from = max(waits_from, next->migration.moves[0].at);
	if (next->traced && sf_is_waiting(next) && next->state != SF_YIELD &&
	    !cpu->held_back.ns)
		woken_ns = sf_less(now, max(waits_from,
					    READ_ONCE(ledger->claims.until)));
	WRITE_ONCE(ledger->woken_ns, ledger->woken_ns + woken_ns);
	publish(ledger, from, now, woken_ns,
		ledger->idle.unclaimed_ns + now - from - woken_ns);
}

static void claim(struct sf_cpu *other, u64 from, u64 now)
{
	struct sf_claims *claims = &other->ledger.claims;
	u64 idle_ns, in_last_ns, in_all_ns;
	struct sf_idle idle;

	if (!sf_read_idle(other, &idle) || idle.last.to <= from ||
	    !raw_spin_trylock(&claims->lock))
		return;
	idle_ns = idle.unclaimed_ns;
	if (idle.last.to == U64_MAX)
		idle_ns += sf_less(now, idle.last.from);
	if (now > claims->until) {
		in_last_ns =
			sf_less(min(idle.last.to - idle.woken_ns, now),
				max(max(idle.last.from, from), claims->until));
		/* At worst it idled from the last claim until this wait began. */
		in_all_ns = sf_less(sf_less(idle_ns, claims->idle_ns),
				    sf_less(from, claims->until));
		WRITE_ONCE(claims->ns, claims->ns + max(in_last_ns, in_all_ns));
		WRITE_ONCE(claims->until, now);
		claims->idle_ns = idle_ns;
	}
	raw_spin_unlock(&claims->lock);
}

/* @task has waited for @cpu since @from, and was not throttled. */
void sf_claim_idle(struct sf_cpu *cpu, const struct sf_task *task, u64 from,
		   u64 now)
{
	const struct sf_engine *engine = cpu->engine;
	struct sf_ledger *ledger = &cpu->ledger;
	u32 id = ledger->cursor, first = SF_NO_CPU;
	u64 visits;

	if (!ledger->is_kept || !task->allowed || ledger->was_confined)
		return;
	visits = LEAST_VISITS +
		 (sf_less(now, ledger->visited_at) >> VISIT_SHIFT);
	ledger->visited_at = now;
	/* After the stop the mask can change, and lose the CPU that ends a lap. */
	visits = min_t(u64, visits, engine->nr_cpus);
	for (; visits; visits--, id++) {
		id = sf_next_allowed(engine, task->allowed, id);
		if (id >= engine->nr_cpus || id == first)
			break;
		if (first == SF_NO_CPU)
			first = id;
		if (id != cpu->id && engine->cpus[id])
			claim(engine->cpus[id], from, now);
	}
	ledger->cursor = id;
}

// SPDX-License-Identifier: GPL-2.0
/* The two accounts of elapsed time: the CPUs' ledgers, and the critical paths. */
#include "snapshot/parts.h"

#define MOST_PARTS (SF_TRAIL_CELLS + SF_NR_STATES + 1)

/* The slice that a CPU is in the middle of. */
struct open_run {
	u32 role;
	enum sf_owner owner;
	u64 ns;
};

static u64 elapsed_ns(const struct sf_snapshot *snap)
{
	return sf_less(snap->now, snap->engine->start_ns);
}

static const struct sf_cpu *listed_cpu(const struct sf_snapshot *snap, u32 id)
{
	const struct sf_cpu *cpu = snap->engine->cpus[id];

	return cpu && cpu->ledger.is_kept &&
			       (READ_ONCE(cpu->ledger.was_online) ||
				READ_ONCE(cpu->ledger.booked_ns)) ?
		       cpu :
		       NULL;
}

/* The sums were read before, so a slice that ends meanwhile is not counted twice. */
static struct open_run open_run_of(const struct sf_snapshot *snap,
				   const struct sf_cpu *cpu)
{
	const struct sf_task *task;

	smp_rmb(); /* pairs with sf_book_run() */
	task = READ_ONCE(cpu->running);
	if (snap->engine->stop_ns || !sf_uses_cpu(task))
		return (struct open_run){};
	smp_rmb(); /* pairs with the end of sf_switch() */
	return (struct open_run){
		READ_ONCE(task->role), READ_ONCE(task->traced),
		sf_less(elapsed_ns(snap), READ_ONCE(cpu->ledger.booked_ns))
	};
}

static void fill_cpu(const struct sf_snapshot *snap, const struct sf_cpu *cpu,
		     struct sf_cpu_record *record)
{
	const struct sf_ledger *ledger = &cpu->ledger;
	u64 run_ns[SF_NR_OWNERS] = { READ_ONCE(ledger->run_ns[0]),
				     READ_ONCE(ledger->run_ns[1]) };
	struct open_run open = open_run_of(snap, cpu);
	u64 left_ns = elapsed_ns(snap);
	u32 id;

	run_ns[open.owner] += open.ns;
	record->cpu = cpu->id;
	record->own_ns = min(run_ns[SF_OF_WORKLOAD], left_ns);
	left_ns -= record->own_ns;
	record->others_ns = min(run_ns[SF_OF_OTHERS], left_ns);
	left_ns -= record->others_ns;
	record->idle_waiting_ns =
		min(READ_ONCE(ledger->woken_ns) + READ_ONCE(ledger->claims.ns),
		    left_ns);
	record->idle_ns = left_ns - record->idle_waiting_ns;
	record->waited_ns = READ_ONCE(ledger->waited_ns);
	for (id = 0; id < snap->engine->nr_cpus; id++)
		if (snap->engine->cpus[id])
			record->allowed_ns +=
				READ_ONCE(snap->engine->cpus[id]
						  ->ledger.allowed_ns[cpu->id]);
}

/* Or the queue of a task that starves would look empty. */
static void add_open_waits(const struct sf_snapshot *snap,
			   const struct sf_entries *entries)
{
	struct sf_cpu_record *record;
	const struct sf_task *task;

	sf_for_each_task(task, &snap->engine->tasks) {
		u8 state = READ_ONCE(task->state);
		u32 id = READ_ONCE(task->cpu);

		record = entries->items[id].record;
		if (READ_ONCE(task->traced) && state >= SF_QUEUE &&
		    state <= SF_YIELD && listed_cpu(snap, id)) {
			record->cpu =
				id; /* it may only just have come online */
			record->waited_ns +=
				min(sf_less(snap->now, READ_ONCE(task->since)),
				    elapsed_ns(snap));
		}
		sf_give_way();
	}
}

/* The store has no rows of these. One that stays empty is not listed. */
static void complete_cpus(struct sf_snapshot *snap, struct sf_entries *entries)
{
	u32 id;

	entries->count = snap->engine->nr_cpus;
	for (id = 0; id < snap->engine->nr_cpus; id++) {
		if (listed_cpu(snap, id))
			fill_cpu(snap, snap->engine->cpus[id],
				 entries->items[id].record);
		sf_give_way();
	}
	if (!snap->engine->stop_ns)
		add_open_waits(snap, entries);
}

const struct sf_table_extras sf_cpu_extras = { complete_cpus };

/* A hog may not have switched yet. */
static void complete_runs(struct sf_snapshot *snap, struct sf_entries *entries)
{
	size_t i, nr_rows = entries->count;
	struct sf_waits_record *record;
	struct open_run open;
	u32 id;

	for (id = 0; id < snap->engine->nr_cpus; id++) {
		if (!listed_cpu(snap, id))
			continue;
		open = open_run_of(snap, snap->engine->cpus[id]);
		if (!open.ns || !sf_listed(snap, open.role))
			continue;
		for (i = 0; i < nr_rows; i++) {
			record = entries->items[i].record;
			if (record->first == id && record->owner == open.role &&
			    record->second == open.owner)
				break;
		}
		record = entries->items[i < nr_rows ? i : entries->count++]
				 .record;
		record->owner = open.role;
		record->first = id;
		record->second = open.owner;
		record->ns += open.ns;
		sf_give_way();
	}
}

const struct sf_table_extras sf_run_extras = { complete_runs };

static void add_part(const struct sf_snapshot *snap,
		     struct sf_critical_record *record,
		     struct sf_critical_part part)
{
	struct sf_critical_part *same = record->parts;

	if (!part.ns)
		return;
	if (part.culprit && !sf_listed(snap, part.culprit))
		part.culprit = SF_ROLE_OTHER;
	if (!sf_listed(snap, part.role))
		part = (struct sf_critical_part){ SF_ROLE_OTHER, part.state,
						  .ns = part.ns };
	while (same < record->parts + record->nr_parts &&
	       memcmp(same, &part, offsetof(struct sf_critical_part, ns)))
		same++;
	record->nr_parts += same == record->parts + record->nr_parts;
	part.ns += same->ns;
	*same = part;
}

static int compare_parts(const void *left, const void *right)
{
	return sf_descending(((const struct sf_critical_part *)left)->ns,
			     ((const struct sf_critical_part *)right)->ns);
}

static void fill_path(const struct sf_snapshot *snap,
		      const struct sf_finished_trail *best,
		      struct sf_critical_record *record)
{
	const struct sf_trail *trail = &best->trail;
	u32 i;

	for (i = 0; i < trail->count; i++)
		add_part(snap, record,
			 sf_trail_part(trail->keys[i], trail->ns[i]));
	for (i = 0; trail->count == SF_TRAIL_CELLS && i < SF_NR_STATES; i++)
		add_part(snap, record,
			 (struct sf_critical_part){
				 SF_ROLE_OTHER, i,
				 .ns = trail->overflow.state_ns[i] });
	add_part(snap, record,
		 (struct sf_critical_part){
			 snap->engine->end_role, SF_SLEEP,
			 .ns = sf_less(snap->now, trail->until) });
	sf_sort(record->parts, record->nr_parts, sizeof(*record->parts),
		compare_parts);
	/* CPUs' clocks can disagree by a little. */
	record->parts->ns =
		sf_less(record->parts->ns, sf_less(trail->until, snap->now));
	record->undelayed_ns = sf_less(elapsed_ns(snap), best->saved_ns);
}

static const struct sf_finished_trail *best_of(const struct sf_engine *engine,
					       enum sf_critical_kind kind)
{
	const struct sf_finished_trail *best = NULL;
	u32 id;

	for (id = 0; id < engine->nr_cpus; id++)
		if (engine->cpus[id] && engine->cpus[id]->finished[kind].rank >
						(best ? best->rank : 0))
			best = &engine->cpus[id]->finished[kind];
	return best;
}

void sf_snapshot_critical_paths(struct sf_snapshot *snap)
{
	const struct sf_finished_trail *best;
	struct sf_critical_record *record;
	int kind;

	for (kind = 0; snap->engine->stop_ns && kind < SF_NR_CRITICAL_KINDS;
	     kind++) {
		best = best_of(snap->engine, kind);
		record = best ? sf_scratch(snap, 1 + MOST_PARTS,
					   sizeof(*record->parts)) :
				NULL;
		if (!record)
			continue;
		record->kind = kind;
		fill_path(snap, best, record);
		sf_records_copy(snap->list, SF_RECORD_CRITICAL, &record->head,
				sizeof(*record) +
					record->nr_parts *
						sizeof(*record->parts));
		kvfree(record);
	}
}

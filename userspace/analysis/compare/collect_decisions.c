// SPDX-License-Identifier: GPL-2.0
/* Takes from a run what the scheduler decided: migrations, wakeups, queues and so on. */
#include <stdlib.h>

#include "analysis/compare/collector.h"

static void add_migrations(struct collector *collector)
{
	const struct entries *moves =
		&collector->snapshot->tables[SF_TABLE_MIGRATIONS];
	__u64 by_distance[SF_NR_DISTANCES] = {}, by_reason[SF_NR_REASONS] = {};
	struct row *whole = &collector->rows->whole;
	__u64 count = 0;

	for (size_t i = 0; i < moves->count; i++) {
		const struct sf_waits_record *move = moves->items[i].waits;

		if (moves->items[i].role->is_housekeeping)
			continue;
		by_distance[move->first] += move->count;
		by_reason[move->second] += move->count;
		count += move->count;
	}
	add_mean(collector, whole, M_MIGRATED, count, collector->waits);
	for (int i = 0; i < SF_NR_DISTANCES; i++)
		add_total(collector, whole, M_BY_DISTANCE + i, by_distance[i]);
	for (int i = 0; i < SF_NR_REASONS; i++)
		add_total(collector, whole, M_BY_REASON + i, by_reason[i]);
}

static void add_wakeup_shares(struct collector *collector, struct row *row,
			      const struct sf_wakeup_sums *sums)
{
	__u64 count = sf_wakeups_decided(sums);

	for (int i = 0; i < SF_NR_OUTCOMES; i++)
		add_mean(collector, row, M_BY_OUTCOME + i, sums->outcomes[i],
			 count);
	for (int i = 0; i < SF_NR_LANDINGS; i++)
		add_mean(collector, row, M_BY_LANDING + i, sums->landings[i],
			 count);
	add_mean(collector, row, M_DELAYED, sums->delayed, count);
}

static void add_wakeups(struct collector *collector)
{
	struct sf_wakeup_sums all = {};

	for_each_entry(edge, collector->snapshot, SF_TABLE_EDGES) {
		if (!edge->decisions)
			continue;
		add_wakeup_shares(collector, edge_row(collector, edge),
				  edge->decisions);
		if (edge->wakee->is_housekeeping)
			continue;
		for (int j = 0; j < SF_NR_OUTCOMES; j++)
			all.outcomes[j] += edge->decisions->outcomes[j];
		for (int j = 0; j < SF_NR_LANDINGS; j++)
			all.landings[j] += edge->decisions->landings[j];
		all.delayed += edge->decisions->delayed;
	}
	add_wakeup_shares(collector, &collector->rows->whole, &all);
}

/* Adds up @fields over the table's rows, housekeeping aside. */
static __u64 total_of(const struct snapshot *snapshot, enum sf_table_id id,
		      __u64 fields)
{
	__u64 total = 0;

	for_each_entry(entry, snapshot, id)
		if (!entry->role || !entry->role->is_housekeeping)
			total += sf_sum_of(entry->record, fields);
	return total;
}

/* The columns of tables.h that name a measure. */
static void add_columns(struct collector *collector)
{
	const struct snapshot *snapshot = collector->snapshot;
	struct row *whole = &collector->rows->whole;

	for (int measure = M_COLUMNS; measure < FIRST_COUNTER; measure++) {
		const struct sf_column *column = measure_kinds[measure].column;
		enum sf_table_id id = measure_kinds[measure].table;
		__u64 sum;

		if (!column || !snapshot_has_table(snapshot, id) ||
		    !snapshot_knows(snapshot, sf_tables[id].record_type,
				    column->sum))
			continue;
		sum = total_of(snapshot, id, column->sum);
		if (column->per)
			add_mean(collector, whole, measure, sum,
				 total_of(snapshot, id, column->per));
		else
			add_total(collector, whole, measure, sum);
	}
}

static void add_rule(const struct collector *collector, struct row *row,
		     struct rule key, struct rule_sums sums)
{
	struct rule_sums *own;
	size_t at = 0;

	while (at < row->nr_rules && (row->rules[at].queue != key.queue ||
				      row->rules[at].fate != key.fate ||
				      row->rules[at].hop != key.hop))
		at++;
	if (at == row->nr_rules)
		*ARRAY_PUSH(row->rules, row->nr_rules) = key;
	own = &row->rules[at].sides[collector->side];
	own->count += sums.count;
	own->ns += sums.ns;
	own->depths += sums.depths;
	own->depth_sum += sums.depth_sum;
}

static void add_queue(struct collector *collector, struct row *row, __u32 hop,
		      const struct entry *entry)
{
	const struct sf_queue_record *queue = entry->queue;

	add_rule(collector, row,
		 (struct rule){ .queue = role_row(collector, entry->roles[1]),
				.hop = hop },
		 (struct rule_sums){ queue->count, queue->ns, queue->depths,
				     queue->depth_sum });
}

void add_hop_queues(struct collector *collector, struct row *row,
		    const struct flow *flow)
{
	for (size_t i = 0; i < flow->queues.count; i++)
		add_queue(collector, row, flow->queues.items[i].queue->owner,
			  &flow->queues.items[i]);
}

static void add_rules(struct collector *collector)
{
	for_each_entry(entry, collector->snapshot, SF_TABLE_QUEUES)
		add_queue(collector, role_row(collector, entry->role), 0,
			  entry);
	for_each_entry(entry, collector->snapshot, SF_TABLE_FATES)
		add_rule(collector, role_row(collector, entry->role),
			 (struct rule){ .fate = entry->fate->fate },
			 (struct rule_sums){ .count = entry->fate->count,
					     .ns = entry->fate->ns });
}

void add_decisions(struct collector *collector)
{
	const struct snapshot *snapshot = collector->snapshot;
	struct row *whole = &collector->rows->whole;
	__u64 waited_ns = 0;

	add_migrations(collector);
	add_columns(collector);
	add_rules(collector);
	if (snapshot_measures(snapshot, SF_THROTTLE))
		add_total(collector, whole, M_THROTTLED,
			  collector->state_ns[SF_THROTTLE]);
	if (!snapshot_has_decisions(snapshot))
		return;
	add_wakeups(collector);
	/* How long tasks wait varies far more than how much of that was needless. */
	for (int wait = 0; wait < SF_NR_WAITS; wait++)
		waited_ns += sf_wait_ns(collector->state_ns, wait);
	add_ratio(collector, whole, M_WASTED_SHARE,
		  total_of(snapshot, SF_TABLE_WASTED, SF_SUM(waits, ns)),
		  waited_ns);
}

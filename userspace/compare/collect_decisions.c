// SPDX-License-Identifier: GPL-2.0
/* Takes from a run what the scheduler decided: migrations, wakeups, preemptions. */
#include <stdlib.h>

#include "compare/collector.h"

static void add_migrations(struct collector *collector)
{
	const struct waits_list *moves = &collector->snapshot->decisions.moves;
	__u64 by_distance[SF_NR_DISTANCES] = {}, by_reason[SF_NR_REASONS] = {};
	struct row *whole = &collector->rows->whole;
	__u64 count = 0, ns = 0;

	for (size_t i = 0; i < moves->count; i++) {
		const struct sf_waits_record *move = moves->items[i].stats;

		if (moves->items[i].role->is_housekeeping)
			continue;
		by_distance[move->first] += move->count;
		by_reason[move->second] += move->count;
		count += move->count;
		ns += move->ns;
	}
	add_mean(collector, whole, M_MIGRATED, count, collector->waits);
	add_mean(collector, whole, M_MIGRATED_WAIT, ns, count);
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

	for (size_t i = 0; i < collector->snapshot->nr_edges; i++) {
		const struct edge *edge = &collector->snapshot->edges[i];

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

static void add_preemptions(struct collector *collector)
{
	const struct decisions *decisions = &collector->snapshot->decisions;
	struct row *whole = &collector->rows->whole;
	struct sf_preemption_sums all = {};

	for (size_t i = 0; i < decisions->nr_preemptions; i++) {
		const struct sf_preemption_sums *sums =
			decisions->preemptions[i].sums;

		if (decisions->preemptions[i].victim->is_housekeeping)
			continue;
		all.count += sums->count;
		all.ran_ns += sums->ran_ns;
		all.waits += sums->waits;
		all.waited_ns += sums->waited_ns;
		all.holds += sums->holds;
		all.held_ns += sums->held_ns;
	}
	add_mean(collector, whole, M_VICTIM_RAN, all.ran_ns, all.count);
	add_mean(collector, whole, M_VICTIM_WAITED, all.waited_ns, all.waits);
	add_mean(collector, whole, M_HOLDER_RAN, all.held_ns, all.holds);
}

void add_decisions(struct collector *collector)
{
	const struct snapshot *snapshot = collector->snapshot;
	const struct waits_list *wastes = &snapshot->decisions.wastes;
	struct row *whole = &collector->rows->whole;
	__u64 wasted_ns = 0, waited_ns = 0;

	add_migrations(collector);
	if (snapshot_measures(snapshot, SF_THROTTLE))
		add_total(collector, whole, M_THROTTLED,
			  collector->state_ns[SF_THROTTLE]);
	if (!snapshot_has_decisions(snapshot))
		return;
	add_wakeups(collector);
	add_preemptions(collector);
	for (size_t i = 0; i < wastes->count; i++)
		if (!wastes->items[i].role->is_housekeeping)
			wasted_ns += wastes->items[i].stats->ns;
	add_total(collector, whole, M_WASTED, wasted_ns);
	/* How long tasks wait varies far more than how much of that was needless. */
	for (int wait = 0; wait < SF_NR_WAITS; wait++)
		waited_ns += sf_wait_ns(collector->state_ns, wait);
	add_ratio(collector, whole, M_WASTED_SHARE, wasted_ns, waited_ns);
}

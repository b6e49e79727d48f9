// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "report/json_parts.h"

static json_object *waits_json(const struct waits_list *list, size_t limit)
{
	json_object *array = new_array();

	for (size_t i = 0; i < list->count && i < limit; i++) {
		const struct sf_waits_record *stats = list->items[i].stats;
		json_object *row = append(array, new_object());
		__u32 type = stats->head.type;

		put(row, "role", string(list->items[i].role->name));
		if (type == SF_RECORD_HOP_MOVE || type == SF_RECORD_HOP_PAIR)
			put(row, "hop", number(stats->owner));
		if (type == SF_RECORD_MOVE || type == SF_RECORD_HOP_MOVE) {
			put(row, "distance",
			    string(distance_names[stats->first]));
			put(row, "reason", string(reason_names[stats->second]));
		} else if (type == SF_RECORD_WASTE) {
			put(row, "cpu", number(stats->first));
		} else {
			put(row, "from", number(stats->first));
			put(row, "to", number(stats->second));
		}
		put(row, "count", number(stats->count));
		put(row, "ns", number(stats->ns));
	}
	return array;
}

static json_object *by_name(const char *const *names, const __u64 *values,
			    size_t count)
{
	json_object *object = new_object();

	for (size_t i = 0; i < count; i++)
		put(object, names[i], number(values[i]));
	return object;
}

json_object *wakeups_json(const struct sf_wakeup_sums *sums)
{
	json_object *object;

	if (!sums)
		return NULL;
	object = new_object();
	put(object, "outcomes",
	    by_name(outcome_of_wakeup_names, sums->outcomes, SF_NR_OUTCOMES));
	put(object, "latency_ns",
	    by_name(outcome_of_wakeup_names, sums->latency_ns, SF_NR_OUTCOMES));
	put(object, "landings",
	    by_name(landing_names, sums->landings, SF_NR_LANDINGS));
	put(object, "queued_because",
	    by_name(holdup_names, sums->holdups, SF_NR_HOLDUPS));
	put(object, "delayed_dequeues", number(sums->delayed));
	put(object, "mean_slice_left_ns",
	    sums->slices_read ?
		    number(sums->slice_left_ns / sums->slices_read) :
		    NULL);
	return object;
}

static json_object *preemptions_json(const struct decisions *decisions,
				     size_t limit)
{
	json_object *array = new_array();

	for (size_t i = 0; i < decisions->nr_preemptions && i < limit; i++) {
		const struct preemption *preemption =
			&decisions->preemptions[i];
		const struct sf_preemption_sums *sums = preemption->sums;
		json_object *row = append(array, new_object());

		put(row, "victim", string(preemption->victim->name));
		put(row, "holder", string(preemption->holder->name));
		put(row, "count", number(sums->count));
		put(row, "ran_ns", number(sums->ran_ns));
		put(row, "waits", number(sums->waits));
		put(row, "waited_ns", number(sums->waited_ns));
		put(row, "holds", number(sums->holds));
		put(row, "held_ns", number(sums->held_ns));
	}
	return array;
}

/* Those that affect @flow, or all. */
static json_object *backlogs_json(const struct decisions *decisions,
				  const struct flow *flow)
{
	json_object *array = new_array();

	for (size_t i = 0; i < decisions->nr_backlogs; i++) {
		const struct backlog *backlog = &decisions->backlogs[i];
		json_object *row;

		if (flow && !flow_has_backlog(flow, backlog))
			continue;
		row = append(array, new_object());
		put(row, "kind", string(backlog_names[backlog->stats->kind]));
		put(row, "role", string(backlog->role->name));
		put(row, "peer", string(backlog->peer->name));
		put(row, "count", number(backlog->stats->count));
		put(row, "chances", number(backlog->stats->chances));
		put(row, "sleep_ns", number(backlog->stats->sleep_ns));
		put(row, "life_ns", number(backlog->stats->life_ns));
	}
	return array;
}

json_object *sample_json(const struct snapshot *snapshot,
			 const struct sample *sample)
{
	const struct sf_worst_record *stats = sample->stats;
	json_object *object = new_object(), *path, *hops;
	__u64 start_ns = stats->end_ns - stats->total_ns;

	put(object, "kind", string(flow_kind_names[stats->kind]));
	path = put(object, "path", new_array());
	put(object, "end_ns", number(stats->end_ns));
	put(object, "total_ns", number(stats->total_ns));
	put(object, "path_p50_ns",
	    stats->path_count ? number(stats->path_p50_ns) : NULL);
	hops = put(object, "hops", new_array());
	for (__u32 i = 0; i < stats->nr_hops; i++) {
		const struct sf_worst_hop *hop = &stats->hops[i];
		bool is_origin = !i && stats->kind != SF_FLOW_LOOP;
		json_object *row = append(hops, new_object());

		append(path, string(sample->roles[i]->name));
		put(row, "role", string(sample->roles[i]->name));
		put(row, "tid", hop->tid ? number(hop->tid) : NULL);
		put(row, "cpu", is_origin ? NULL : number(hop->cpu));
		put(row, "migrated", boolean(hop->migrated));
		put(row, "start_ns", number(start_ns));
		put_split(row, snapshot, hop->state_ns);
		put(row, "culprit",
		    sample->culprits[i] ? string(sample->culprits[i]->name) :
					  NULL);
		put(row, "culprit_ns", number(hop->culprit_ns));
		for (int state = 0; state < SF_NR_STATES; state++)
			start_ns += hop->state_ns[state];
	}
	return object;
}

void put_flow_decisions(json_object *object, const struct snapshot *snapshot,
			const struct flow *flow)
{
	json_object *migrated = put(object, "migrated", new_object());

	put(migrated, "count", number(flow->migrated->count));
	put(migrated, "total_ns", number(flow->migrated->total_ns));
	put(object, "migrations", waits_json(&flow->moves, SIZE_MAX));
	put(object, "cpu_pairs",
	    snapshot_has_decisions(snapshot) ?
		    waits_json(&flow->pairs, SIZE_MAX) :
		    NULL);
	put(object, "backlogs", backlogs_json(&snapshot->decisions, flow));
}

void put_decisions(json_object *top, const struct snapshot *snapshot,
		   size_t limit)
{
	const struct decisions *decisions = &snapshot->decisions;
	bool were_traced = snapshot_has_decisions(snapshot);
	json_object *worst;

	put(top, "migrations", waits_json(&decisions->moves, limit));
	put(top, "cpu_pairs", waits_json(&decisions->pairs, limit));
	put(top, "preemptions",
	    were_traced ? preemptions_json(decisions, limit) : NULL);
	put(top, "wasted",
	    were_traced ? waits_json(&decisions->wastes, limit) : NULL);
	put(top, "backlogs", backlogs_json(decisions, NULL));
	worst = put(top, "worst", new_array());
	for (size_t i = 0; i < decisions->nr_worst && i < limit; i++)
		append(worst, sample_json(snapshot, &decisions->worst[i]));
	put(top, "trigger",
	    decisions->trigger.stats ?
		    sample_json(snapshot, &decisions->trigger) :
		    NULL);
}

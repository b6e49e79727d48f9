// SPDX-License-Identifier: GPL-2.0
/* How wakeups fared, a flow's migrations and backlogs, and the slowest flows. */
#include "views/report/json_parts.h"

static const char *const outcome_of_wakeup_names[] = { SF_OUTCOMES(
	SF_AS_NAME) };
static const char *const landing_names[] = { SF_LANDINGS(SF_AS_NAME) };
static const char *const holdup_names[] = { SF_HOLDUPS(SF_AS_NAME) };
static const char *const backlog_names[] = { SF_BACKLOGS(SF_AS_NAME) };

static json_object *moves_json(const struct snapshot *snapshot,
			       enum sf_table_id id, const struct entries *rows)
{
	json_object *array = new_array();
	struct listing listing;

	listing_make(&listing, snapshot, id, rows, (struct choice){},
		     SF_IN_JSON);
	for (size_t i = 0; i < rows->count; i++)
		put(append(array, row_json(&listing, &rows->items[i])), "hop",
		    number(rows->items[i].waits->owner));
	listing_free(&listing);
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

/* Those that affect @flow, or all. */
static json_object *backlogs_json(const struct snapshot *snapshot,
				  const struct flow *flow)
{
	json_object *array = new_array();

	for (size_t i = 0; i < snapshot->nr_backlogs; i++) {
		const struct backlog *backlog = &snapshot->backlogs[i];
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
	put(object, "migrations",
	    moves_json(snapshot, SF_TABLE_MIGRATIONS, &flow->moves));
	put(object, "cpu_pairs",
	    snapshot_has_decisions(snapshot) ?
		    moves_json(snapshot, SF_TABLE_CPU_PAIRS, &flow->pairs) :
		    NULL);
	put(object, "backlogs", backlogs_json(snapshot, flow));
}

void put_slowest(json_object *top, const struct snapshot *snapshot,
		 size_t limit)
{
	json_object *worst;

	put(top, "backlogs", backlogs_json(snapshot, NULL));
	worst = put(top, "worst", new_array());
	for (size_t i = 0; i < snapshot->nr_worst && i < limit; i++)
		append(worst, sample_json(snapshot, &snapshot->worst[i]));
	put(top, "trigger",
	    snapshot->trigger.stats ?
		    sample_json(snapshot, &snapshot->trigger) :
		    NULL);
}

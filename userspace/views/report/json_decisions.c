// SPDX-License-Identifier: GPL-2.0
/* How wakeups fared, and a flow's migrations, queues and backlogs. */
#include "views/report/json_parts.h"

static const char *const outcome_of_wakeup_names[] = { SF_OUTCOMES(
	SF_AS_NAME) };
static const char *const landing_names[] = { SF_LANDINGS(SF_AS_NAME) };
static const char *const holdup_names[] = { SF_HOLDUPS(SF_AS_NAME) };
static const char *const backlog_names[] = { SF_BACKLOGS(SF_AS_NAME) };

static json_object *hop_rows_json(const struct snapshot *snapshot,
				  enum sf_table_id id,
				  const struct entries *rows)
{
	json_object *array = new_array();
	struct listing listing;

	listing_make(&listing, snapshot, id, rows, (struct choice){},
		     SF_IN_JSON);
	for (size_t i = 0; i < rows->count; i++)
		put(append(array, row_json(&listing, &rows->items[i])), "hop",
		    number(sf_key_of(rows->items[i].record, 0)));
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

json_object *backlogs_json(const struct snapshot *snapshot,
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

void put_flow_decisions(json_object *object, const struct snapshot *snapshot,
			const struct flow *flow)
{
	json_object *migrated = put(object, "migrated", new_object());

	put(migrated, "count", number(flow->migrated->count));
	put(migrated, "total_ns", number(flow->migrated->total_ns));
	put(object, "migrations",
	    hop_rows_json(snapshot, SF_TABLE_MIGRATIONS, &flow->moves));
	put(object, "cpu_pairs",
	    snapshot_has_decisions(snapshot) ?
		    hop_rows_json(snapshot, SF_TABLE_CPU_PAIRS, &flow->pairs) :
		    NULL);
	put(object, "queues",
	    snapshot_has_table(snapshot, SF_TABLE_QUEUES) ?
		    hop_rows_json(snapshot, SF_TABLE_QUEUES, &flow->queues) :
		    NULL);
	put(object, "backlogs", backlogs_json(snapshot, flow));
}

// SPDX-License-Identifier: GPL-2.0
/* The keys are described in Documentation/json.rst. */
#include "analysis/counters/analysis.h"
#include "reader/recording/conditions.h"
#include "util/json.h"
#include "views/report/json_parts.h"
#include "views/report/report.h"

/* Raised when a key goes or changes its meaning, not when one is added. */
#define JSON_FORMAT 1

static json_object *traits(const struct sf_traits *sums)
{
	json_object *object = new_object(), *policies;
	double tasks = (double)sums->tasks;

	put(object, "tasks", number(sums->tasks));
	put(object, "nice", real((double)sums->nice_sum / tasks));
	put(object, "allowed_cpus",
	    real((double)sums->allowed_cpus_sum / tasks));
	policies = put(object, "policies", new_object());
	for (int i = 0; i < SF_NR_POLICIES; i++)
		if (sums->by_policy[i])
			put(policies, policy_name(i),
			    number(sums->by_policy[i]));
	return object;
}

static void put_role_details(json_object *object, const struct role *role)
{
	json_object *hists;

	put(object, "still_waiting", number(role->stats->still_waiting));
	put(object, "still_waiting_ns", number(role->stats->still_waiting_ns));
	put(object, "traits", role->traits ? traits(role->traits) : NULL);
	hists = put(object, "histograms", new_object());
	for (int id = 0; id < NR_ROLE_HISTS; id++)
		put(hists, hist_names[id], histogram_json(role->hists[id]));
}

static json_object *table_json(const struct snapshot *snapshot,
			       enum sf_table_id id, struct choice choice,
			       size_t limit)
{
	json_object *array = new_array();
	struct listing listing;

	listing_make(&listing, snapshot, id, NULL, choice, SF_IN_JSON);
	for (size_t i = 0; i < listing.rows.count && i < limit; i++) {
		const struct entry *row = &listing.rows.items[i];
		json_object *object = append(array, row_json(&listing, row));

		if (id == SF_TABLE_ROLES && !choice.fields)
			put_role_details(object, row->role);
		if (id == SF_TABLE_EDGES && !choice.fields && !listing.records)
			put(object, "decisions", wakeups_json(row->decisions));
		if (sf_tables[id].spread && !choice.fields)
			put(object, "histogram",
			    row->hist ? histogram_json(row->hist) : NULL);
		put(object, "most_in_other", number(row->most_in_other));
	}
	listing_free(&listing);
	return array;
}

static void put_part(json_object *object, const struct snapshot *snapshot,
		     const struct flow *flow, enum flow_part part)
{
	json_object *hops, *culprits[SF_MAX_PATH] = {},
			   *causes[SF_MAX_PATH] = {},
			   *interrupts[SF_MAX_PATH] = {};
	bool is_timed = snapshot_times_interrupts(snapshot);

	put(object, "count", number(flow->count[part]));
	put(object, "total_ns", number(flow->total_ns[part]));
	put_split(object, snapshot, flow->state_ns[part]);
	hops = put(object, "hops", new_array());
	for (size_t i = 0; i < flow->nr_hops; i++) {
		json_object *hop = append(hops, new_object());

		put(hop, "role", string(flow->hops[i].role->name));
		put_split(hop, snapshot, flow->hops[i].state_ns[part]);
		culprits[i] = put(hop, "culprits", new_array());
		causes[i] = put(hop, "causes", new_array());
		put(hop, "interrupted_ns",
		    is_timed ?
			    number(flow_cause(flow, i, SF_CAUSE_INTERRUPT, part)
					   .total_ns) :
			    NULL);
		interrupts[i] =
			put(hop, "interrupts", is_timed ? new_array() : NULL);
	}
	for (size_t i = 0; i < flow->nr_causes; i++) {
		const struct hop_cause *one = &flow->causes[i];
		json_object *row;

		if (!one->ns[part])
			continue;
		if (one->cause != SF_CAUSE_INTERRUPT) {
			row = append(causes[one->hop], new_object());
			put(row, "cause", string(cause_names[one->cause]));
			put(row, "culprit", string(one->culprit->name));
		} else if (is_timed) {
			row = append(interrupts[one->hop], new_object());
			put(row, "interrupt", string(one->culprit->name));
		} else {
			continue;
		}
		put(row, "ns", number(one->ns[part]));
	}
	for (size_t i = 0; i < flow->nr_culprits; i++) {
		const struct hop_culprit *culprit = &flow->culprits[i];
		json_object *row;

		if (!culprit->ns[part])
			continue;
		row = append(culprits[culprit->hop], new_object());
		put(row, "culprit", string(culprit->holder->name));
		put(row, "wait", string(wait_names[culprit->wait]));
		put(row, "ns", number(culprit->ns[part]));
	}
}

static json_object *flow_json(const struct snapshot *snapshot,
			      const struct flow *flow)
{
	json_object *object = new_object(), *path, *tail;

	put(object, "kind", string(flow_kind_names[flow->stats->kind]));
	path = put(object, "path", new_array());
	for (size_t i = 0; i < flow->nr_hops; i++)
		append(path, string(flow->hops[i].role->name));
	put(object, "first_edge_count", number(flow->stats->first_edge_count));
	put(object, "p50_ns", percentile(flow->hist, 50));
	put(object, "p99_ns", percentile(flow->hist, 99));
	put(object, "max_ns",
	    flow->stats->longest_ns ? number(flow->stats->longest_ns) : NULL);
	put_part(object, snapshot, flow, ALL_SAMPLES);
	tail = put(object, "tail", flow->count[TAIL] ? new_object() : NULL);
	if (tail)
		put_part(tail, snapshot, flow, TAIL);
	put_flow_decisions(object, snapshot, flow);
	put(object, "histogram", histogram_json(flow->hist));
	put(object, "most_in_other", number(flow->most_in_other));
	return object;
}

static json_object *role_name(const struct snapshot *snapshot, __u32 id)
{
	const struct role *role = snapshot_role(snapshot, id);

	/* A name that was seldom used can have gone since the event. */
	return role ? string(role->name) : NULL;
}

static void fill_flow_event(json_object *object,
			    const struct snapshot *snapshot,
			    const struct sf_flow_event *event)
{
	json_object *path;

	put(object, "type", string("flow"));
	put(object, "end_ns", number(event->end_ns));
	put(object, "cpu", number(event->cpu));
	put(object, "kind", string(flow_kind_names[event->kind]));
	path = put(object, "path", new_array());
	for (__u32 i = 0; i < event->nr_hops; i++)
		append(path, role_name(snapshot, event->roles[i]));
	put(object, "total_ns", number(event->total_ns));
	put(object, "delay_ns", number(event->delay_ns));
}

static void fill_wait_event(json_object *object,
			    const struct snapshot *snapshot,
			    const struct sf_wait_event *event)
{
	put(object, "type", string("wait"));
	put(object, "end_ns", number(event->end_ns));
	put(object, "cpu", number(event->cpu));
	put(object, "wait", string(wait_names[event->wait]));
	put(object, "role", role_name(snapshot, event->role));
	put(object, "pid", number(event->pid));
	put(object, "wait_ns", number(event->wait_ns));
	put(object, "migrated", boolean(event->migrated));
	put(object, "culprit", role_name(snapshot, event->culprit));
	put(object, "culprit_ns", number(event->culprit_ns));
}

json_object *event_json(const struct snapshot *snapshot,
			const struct sf_record *record)
{
	json_object *object = new_object();

	if (record->type == SF_RECORD_FLOW_EVENT)
		fill_flow_event(object, snapshot, (const void *)record);
	else
		fill_wait_event(object, snapshot, (const void *)record);
	return object;
}

static json_object *events_json(const struct recording *recording)
{
	const struct sf_record *record = NULL;
	json_object *array = new_array();

	while ((record = records_next(&recording->events, record)))
		append(array, event_json(&recording->snapshot, record));
	return array;
}

static json_object *stack_place(const struct place *place)
{
	bool in_kernel = place_in_kernel(place);
	json_object *object = new_object();

	put(object, "name", string(place->name));
	put(object, "kernel", boolean(in_kernel));
	put(object, "file", string(place->file));
	put(object, "offset",
	    in_kernel ? NULL : number(sf_frame_offset(place->frame)));
	put(object, "source", string(place->source));
	put(object, "line", place->source ? number(place->line) : NULL);
	put(object, "inlined", boolean(place->is_inlined));
	return object;
}

static void put_stacks(json_object *top, const struct stacks *stacks,
		       size_t limit)
{
	json_object *array = put(top, "stacks", new_array());
	json_object *ends = put(top, "stack_ends", new_object());
	/* Stacks share these objects, which would otherwise fill the memory. */
	json_object *places = new_array();

	for (size_t i = 0; i < stacks->places.count; i++) {
		const struct place *place = &stacks->places.items[i];

		append(places, stack_place(place));
		for (size_t j = 0; j < place->nr_inlined; j++)
			append(places, stack_place(&place->inlined[j]));
	}
	for (size_t i = 0; i < stacks->count && i < limit; i++) {
		const struct stack *stack = &stacks->items[i];
		json_object *object = append(array, new_object());
		json_object *frames;

		put(object, "kind", string(stack_kind_names[stack->kind]));
		put(object, "role", string(stack->role->name));
		put(object, "peer",
		    stack->peer ? string(stack->peer->name) : NULL);
		put(object, "end", string(stack_end_names[stack->end]));
		put(object, "count", number(stack->count));
		put(object,
		    stack->kind == SF_STACK_EVENT ? "events" : "weight_ns",
		    number(stack->weight_ns));
		put(object, "situation",
		    stack->situation ?
			    string(situation_names[stack->situation - 1]) :
			    NULL);
		frames = put(object, "frames", new_array());
		for (size_t j = 0; j < stack_depth(stack); j++) {
			size_t index = stack_frame(stack, j)->number;

			append(frames,
			       json_object_get(json_object_array_get_idx(
				       places, index)));
		}
	}
	json_object_put(places);
	for (int end = 0; end < SF_NR_STACK_ENDS; end++)
		put(ends, stack_end_names[end], number(stacks->ends[end]));
}

static json_object *dictionary(const struct pairs *pairs)
{
	json_object *object = new_object();

	for (size_t i = 0; i < pairs->count; i++)
		put(object, pairs->items[i].name,
		    string(pairs->items[i].value));
	return object;
}

static json_object *system_usage(const struct usage_record *usage)
{
	static const char *const names[] = { USAGES(SF_AS_NAME) };
	json_object *object = new_object();

	for (int i = 0; i < NR_USAGES; i++)
		put(object, names[i],
		    usage_is_known(usage, i) ? number(usage->values[i]) : NULL);
	return object;
}

static void put_counters(json_object *top, const struct recording *recording)
{
	const struct snapshot *snapshot = &recording->snapshot;
	json_object *lost = put(top, "lost", new_object());
	json_object *all = put(top, "counters", new_object());

	for (size_t i = 0; i < snapshot->nr_counters; i++) {
		const struct counter *counter = &snapshot->counters[i];

		put(all, counter->name, number(counter->stats->value));
		if (counter_is_loss(counter))
			put(lost, counter->name, number(counter->stats->value));
	}
	put(lost, "unnamed_files", number(recording_unnamed_files(recording)));
	put(lost, "live_events", number(recording_lost_events(recording)));
}

static json_object *window_json(const struct recording *recording)
{
	const struct interval_range *range = &recording->range;
	json_object *object;

	if (!recording_is_window(recording))
		return NULL;
	object = new_object();
	put(object, "since_ns",
	    number(recording_bound_ns(recording, range->first)));
	put(object, "until_ns",
	    number(recording_bound_ns(recording, range->end)));
	return object;
}

json_object *step_json(const struct snapshot *snapshot, const struct step *step)
{
	json_object *object = new_object();
	union packed_spread packed;

	put(object, "since_ns", number(step->start_ns));
	put(object, "until_ns", number(step->end_ns));
	put(object, "switches", number(step->sums.switches));
	put(object, "migrations", number(step->sums.migrations));
	put_states(object, snapshot, step->sums.state_ns, "_ns");
	put(object, "delay_ns", number(sf_delay_ns(step->sums.state_ns)));
	put(object, "busy", real(step_busy_share(step)));
	put(object, "wakeup_latency",
	    histogram_json(spread_pack(&step->sums.wakeups, &packed)));
	return object;
}

static json_object *link_names(__u32 kinds)
{
	json_object *names = new_array();

	for (int kind = 0; kind < SF_NR_CHANNEL_KINDS; kind++)
		if (kinds >> kind & 1)
			append(names, string(channel_kind_names[kind]));
	return names;
}

/* All that says which recording it is, and how whole. */
static json_object *heading_json(const struct recording *recording)
{
	const struct snapshot *snapshot = &recording->snapshot;
	const char *route = pairs_get(&recording->info, "route", NULL);
	json_object *top = new_object();

	put(top, "format", number(JSON_FORMAT));
	put(top, "complete", boolean(recording->ending == RECORDING_COMPLETE));
	put(top, "route", string(route));
	put(top, "intervals", number(recording->nr_snapshots));
	put(top, "start_ns", number(snapshot->begin->start_ns));
	put(top, "elapsed_ns", number(snapshot_elapsed_ns(snapshot)));
	put(top, "window", window_json(recording));
	put(top, "cpus", number(snapshot->begin->nr_cpus));
	put(top, "memory_bytes", number(snapshot->begin->memory_bytes));
	put(top, "links", link_names(snapshot->begin->links));
	put(top, "missing_links", link_names(snapshot->begin->missing_links));
	put(top, "info", dictionary(&recording->info));
	put(top, "options", dictionary(&snapshot->options));
	put(top, "system", system_usage(&recording->usage));
	put_counters(top, recording);
	return top;
}

void put_table(json_object *top, const struct snapshot *snapshot,
	       enum sf_table_id id, size_t limit)
{
	put(top, sf_tables[id].name,
	    snapshot_has_table(snapshot, id) ?
		    table_json(snapshot, id, (struct choice){}, limit) :
		    NULL);
}

json_object *sums_json(const struct recording *recording, size_t limit)
{
	const struct snapshot *snapshot = &recording->snapshot;
	json_object *top = heading_json(recording);
	json_object *flows;

	put_elapsed(top, recording, limit);
	flows = put(top, "flows", new_array());
	for (size_t i = 0; i < snapshot->nr_flows && i < limit; i++)
		append(flows, flow_json(snapshot, &snapshot->flows[i]));
	for (int id = 0; id < SF_NR_TABLES; id++)
		if (sf_tables[id].title)
			put_table(top, snapshot, id, limit);
	put(top, "backlogs", backlogs_json(snapshot, NULL));
	put_slowest(top, snapshot, limit);
	put(top, "sched_ext", sched_ext_json(recording));
	put(top, "pmu", pmu_json(recording, limit));
	return top;
}

json_object *whole_json(const struct recording *recording, size_t limit)
{
	json_object *top = sums_json(recording, limit);

	put_stacks(top, &recording->stacks, limit);
	put(top, "events", events_json(recording));
	return top;
}

void report_json(const struct recording *recording,
		 const struct report_options *options)
{
	size_t limit = options->max_rows ?: ALL_ROWS;
	json_object *top;

	if (is_selection(options)) {
		top = heading_json(recording);
		for (int id = 0; id < SF_NR_TABLES; id++)
			if (is_selected(options, &recording->snapshot, id))
				put(top, sf_tables[id].name,
				    table_json(&recording->snapshot, id,
					       options->choice, limit));
	} else {
		top = whole_json(recording, limit);
	}
	print_json(top);
}

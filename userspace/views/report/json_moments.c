// SPDX-License-Identifier: GPL-2.0
/* Single moments: the slowest flows with what their CPUs ran, and an ejection. */
#include <stdlib.h>

#include "analysis/sched_ext.h"
#include "util/text.h"
#include "views/report/json_parts.h"

static json_object *name_of(const struct snapshot *snapshot, __u32 id)
{
	return string(snapshot_role(snapshot, id)->name);
}

static json_object *cpus_json(const struct snapshot *snapshot,
			      const struct sf_moment_record *moment)
{
	json_object *cpus, *slices = NULL, *object;

	if (!moment || !moment->nr_slices)
		return NULL;
	cpus = new_array();
	for (__u32 i = moment->nr_slices; i--;) {
		const struct sf_moment_slice *slice = &moment->slices[i];

		if (!slices || slice->cpu != slice[1].cpu) {
			object = append(cpus, new_object());
			put(object, "cpu", number(slice->cpu));
			slices = put(object, "slices", new_array());
		}
		object = append(slices, new_object());
		put(object, "role", name_of(snapshot, slice->role));
		put(object, "start_ns", number(slice->start_ns));
		put(object, "ns", number(slice->ns));
		put(object, "held_ns", number(slice->held_ns));
	}
	return cpus;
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
		put(row, "interrupted_ns",
		    snapshot_times_interrupts(snapshot) ?
			    number(hop->interrupted_ns) :
			    NULL);
		put(row, "culprit",
		    sample->culprits[i] ? string(sample->culprits[i]->name) :
					  NULL);
		put(row, "culprit_ns", number(hop->culprit_ns));
		for (int state = 0; state < SF_NR_STATES; state++)
			start_ns += hop->state_ns[state];
	}
	put(object, "delay_ns",
	    sample->moment ? number(sample->moment->delay_ns) : NULL);
	put(object, "cpus", cpus_json(snapshot, sample->moment));
	return object;
}

static json_object *samples_json(const struct snapshot *snapshot,
				 const struct samples *samples, size_t limit)
{
	json_object *array = new_array();

	for (size_t i = 0; i < samples->count && i < limit; i++)
		append(array, sample_json(snapshot, &samples->items[i]));
	return array;
}

void put_slowest(json_object *top, const struct snapshot *snapshot,
		 size_t limit)
{
	put(top, "worst", samples_json(snapshot, &snapshot->worst, limit));
	put(top, "most_delayed",
	    snapshot->begin->last_type >= SF_RECORD_DELAYED ?
		    samples_json(snapshot, &snapshot->most_delayed, limit) :
		    NULL);
	put(top, "trigger",
	    snapshot->trigger.stats ?
		    sample_json(snapshot, &snapshot->trigger) :
		    NULL);
}

static json_object *stalled_json(const struct snapshot *snapshot,
				 const struct sf_stalled_wait *wait)
{
	json_object *object = new_object(), *culprits;

	put(object, "role", name_of(snapshot, wait->role));
	put(object, "tid", number(wait->tid));
	put(object, "ns", number(wait->ns));
	put(object, "queue", name_of(snapshot, wait->queue));
	put(object, "depth", wait->depth ? number(wait->depth) : NULL);
	culprits = put(object, "culprits", new_array());
	for (int i = 0; i < SF_STALL_CULPRITS && wait->culprits[i]; i++) {
		json_object *row = append(culprits, new_object());

		put(row, "culprit", name_of(snapshot, wait->culprits[i]));
		put(row, "ns", number(wait->culprit_ns[i]));
	}
	return object;
}

static json_object *ejection_json(const struct snapshot *snapshot)
{
	const struct sf_ejection_record *ejection = snapshot->ejection;
	json_object *object = new_object(), *waits;
	char *reason = text_escape(ejection->reason);

	put(object, "at_ns", number(ejection->at_ns));
	put(object, "reason", string(reason));
	free(reason);
	waits = put(object, "waits", new_array());
	for (__u32 i = 0; i < ejection->nr_waits; i++)
		append(waits, stalled_json(snapshot, &ejection->waits[i]));
	return object;
}

json_object *sched_ext_json(const struct recording *recording)
{
	struct ext_figures all = ext_figures_of(recording);
	json_object *top = new_object(), *list;

	list = put(top, "callbacks", all.nr_callbacks ? new_array() : NULL);
	for (size_t i = 0; i < all.nr_callbacks; i++) {
		json_object *row = append(list, new_object());

		put(row, "name", string(all.callbacks[i].name));
		put(row, "count", number(all.callbacks[i].count));
		put(row, "ns", number(all.callbacks[i].ns));
	}
	list = put(top, "events", all.nr_events ? new_object() : NULL);
	for (size_t i = 0; i < all.nr_events; i++)
		put(list, all.events[i].name, number(all.events[i].count));
	put(top, "ejection",
	    recording->snapshot.ejection ? ejection_json(&recording->snapshot) :
					   NULL);
	ext_figures_free(&all);
	return top;
}

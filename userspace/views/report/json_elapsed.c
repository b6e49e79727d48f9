// SPDX-License-Identifier: GPL-2.0
/* The JSON of where the time went: the two accounts, the headroom and the functions. */
#include <stdlib.h>

#include "analysis/elapsed.h"
#include "analysis/functions.h"
#include "views/report/json_parts.h"

static json_object *ledger_json(const struct snapshot *snapshot, size_t limit)
{
	struct ledger ledger = ledger_of(snapshot);
	json_object *object, *parts;

	if (!ledger.cpus)
		return NULL;
	object = new_object();
	put(object, "cpus", number(ledger.cpus));
	put(object, "own_ns", number(ledger.ns[TERM_OWN]));
	put(object, "others_ns", number(ledger.ns[TERM_OTHERS]));
	put(object, "idle_waiting_ns", number(ledger.ns[TERM_IDLE_WAITING]));
	put(object, "idle_ns", number(ledger.ns[TERM_IDLE]));
	put(object, "busy", boolean(ledger.is_busy));
	parts = put(object, "parts", new_array());
	for (size_t i = 0; i < ledger.count && i < limit; i++) {
		const struct ledger_part *part = &ledger.parts[i];
		json_object *row = append(parts, new_object());

		put(row, "term", string(term_names[part->term]));
		put(row, "role", part->role ? string(part->role->name) : NULL);
		put(row, "ns", number(part->ns));
	}
	free(ledger.parts);
	return object;
}

static json_object *path_json(const struct recording *recording)
{
	const struct sf_critical_record *path = critical_path_of(recording);
	const struct snapshot *snapshot = &recording->snapshot;
	double per_operation = run_ns_per_operation(recording);
	__u64 elapsed_ns = snapshot_elapsed_ns(snapshot);
	json_object *object, *parts;

	if (!path)
		return NULL;
	object = new_object();
	put(object, "of", string(critical_kind_names[path->kind]));
	put(object, "total_ns", number(elapsed_ns));
	parts = put(object, "parts", new_array());
	for_each_part(part, path) {
		json_object *row = append(parts, new_object());

		put(row, "role",
		    string(snapshot_role(snapshot, part->role)->name));
		put(row, "state", string(state_names[part->state]));
		put(row, "culprit",
		    part->culprit ?
			    string(snapshot_role(snapshot, part->culprit)->name) :
			    NULL);
		put(row, "ns", number(part->ns));
		put(row, "ns_per_operation",
		    per_operation ? real(per_operation * (double)part->ns /
					 (double)elapsed_ns) :
				    NULL);
	}
	return object;
}

static json_object *headroom_json(const struct recording *recording)
{
	struct headroom headroom = headroom_of(recording);
	json_object *object;

	if (headroom.why_not)
		return NULL;
	object = new_object();
	put(object, "at_most", real(headroom.gain));
	put(object, "chain_ns", number(headroom.chain_ns));
	put(object, "floor_ns", number(headroom.floor_ns));
	return object;
}

static json_object *functions_json(const struct recording *recording,
				   size_t limit)
{
	struct functions functions;
	json_object *array;

	if (!snapshot_has_profile(&recording->snapshot))
		return NULL;
	array = new_array();
	functions = functions_of(&recording->stacks);
	for (size_t i = 0; i < functions.count && i < limit; i++) {
		json_object *row = append(array, new_object());

		put(row, "function", string(functions.items[i].name));
		put(row, "self_ns", number(functions.items[i].self_ns));
		put(row, "total_ns", number(functions.items[i].total_ns));
	}
	functions_free(&functions);
	return array;
}

void put_elapsed(json_object *top, const struct recording *recording,
		 size_t limit)
{
	put(top, "ledger", ledger_json(&recording->snapshot, limit));
	put(top, "critical_path", path_json(recording));
	put(top, "headroom", headroom_json(recording));
	put(top, "functions", functions_json(recording, limit));
}

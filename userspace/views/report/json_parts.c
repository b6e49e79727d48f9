// SPDX-License-Identifier: GPL-2.0
/* The small objects that recur in the JSON. */
#include <stdlib.h>

#include "views/report/json_parts.h"

json_object *percentile(const struct sf_hist_record *hist, __u32 percent)
{
	return hist->count ? number(sf_hist_percentile(hist, percent)) : NULL;
}

json_object *histogram_json(const struct sf_hist_record *hist)
{
	json_object *object = new_object();
	json_object *buckets;

	put(object, "count", number(hist->count));
	put(object, "sum_ns", number(hist->sum_ns));
	put(object, "p50_ns", percentile(hist, 50));
	put(object, "p90_ns", percentile(hist, 90));
	put(object, "p99_ns", percentile(hist, 99));
	put(object, "max_ns", percentile(hist, 100));
	buckets = put(object, "buckets", new_array());
	for (__u32 i = 0; i < hist->nr_entries; i++) {
		json_object *triple = append(buckets, new_array());
		__u32 bucket = sf_entry_bucket(hist->entries[i]);

		append(triple, number(sf_hist_low(bucket)));
		append(triple, number(sf_hist_low(bucket + 1)));
		append(triple, number(sf_entry_count(hist->entries[i])));
	}
	return object;
}

void put_states(json_object *object, const struct snapshot *snapshot,
		const __u64 *state_ns, const char *suffix)
{
	for (int state = 0; state < SF_NR_STATES; state++) {
		bool measured = snapshot_measures(snapshot, state);
		char key[32];

		snprintf(key, sizeof(key), "%s%s", state_names[state], suffix);
		put(object, key, measured ? number(state_ns[state]) : NULL);
	}
}

void put_split(json_object *object, const struct snapshot *snapshot,
	       const __u64 *state_ns)
{
	put(object, "run_ns", number(state_ns[SF_RUN]));
	put(object, "delay_ns", number(sf_delay_ns(state_ns)));
	put_states(put(object, "by_state", new_object()), snapshot, state_ns,
		   "");
}

/* @name can be "outer.inner". */
static void put_nested(json_object *object, const char *name,
		       json_object *value)
{
	const char *dot = strchr(name, '.');
	char *outer;

	if (dot) {
		outer = xasprintf("%.*s", (int)(dot - name), name);
		object = member_of(object, outer) ?:
				 put(object, outer, new_object());
		name = dot + 1;
		free(outer);
	}
	put(object, name, value);
}

json_object *row_json(const struct listing *listing, const struct entry *row)
{
	json_object *object = new_object();

	for (size_t i = 0; i < listing->nr_columns; i++) {
		struct value value =
			listing_value(listing, row, listing->columns[i]);

		put_nested(object, listing->columns[i]->name,
			   !value.is_known ? NULL :
			   value.label	   ? string(value.label) :
			   value.whole	   ? real(value_rank(&value)) :
					     number(value.amount));
	}
	return object;
}

// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/timeline.h"
#include "reader/recording/difference.h"

static void add_roles(struct step_sums *sums, const struct snapshot *snapshot,
		      const struct snapshot *whole)
{
	for (size_t i = 0; i < snapshot->tables[SF_TABLE_ROLES].count; i++) {
		const struct role *role =
			snapshot->tables[SF_TABLE_ROLES].items[i].role;
		const struct sf_hist_record *wakeups =
			role->hists[SF_HIST_WAKEUP];

		for (int state = 0; state < SF_NR_STATES; state++)
			sums->state_ns[state] += role->stats->state_ns[state];
		sums->switches += role->stats->switches;
		sums->migrations += role->stats->migrations;
		spread_add(&sums->wakeups, wakeups);
		for (size_t j = 0; j < timeline_nr_roles(whole); j++)
			if (whole->tables[SF_TABLE_ROLES].items[j].role->id ==
			    role->id)
				spread_add(&sums->role_wakeups[j], wakeups);
	}
}

static int read_sums(struct step_sums *sums, const struct recording *recording,
		     size_t index)
{
	const struct snapshot *whole = &recording->snapshot;
	struct snapshot snapshot = {};
	int result = recording_snapshot(recording, index, &snapshot);

	memset(sums, 0, sizeof(*sums));
	if (!result) {
		add_roles(sums, &snapshot, whole);
		for (size_t i = 0; i < timeline_nr_flows(whole); i++) {
			const struct flow *flow =
				snapshot_same_flow(&snapshot, &whole->flows[i]);

			if (flow)
				spread_add(&sums->flows[i], flow->hist);
		}
		memcpy(sums->usage, recording_usage(recording, index)->values,
		       sizeof(sums->usage));
	}
	snapshot_free(&snapshot);
	return result;
}

static void subtract_sums(struct step_sums *difference,
			  const struct step_sums *later,
			  const struct step_sums *earlier)
{
	for (size_t i = 0; i < sizeof(*later) / sizeof(__u64); i++)
		((__u64 *)difference)[i] = growth(((const __u64 *)later)[i],
						  ((const __u64 *)earlier)[i]);
}

/* The first snapshot is taken at once, so its interval is no step of its own. */
static bool ends_step(const struct recording *recording, size_t index,
		      size_t nr_steps, size_t max_steps)
{
	const struct interval_range *range = &recording->range;
	__u64 start_ns = recording_bound_ns(recording, range->first);
	__u64 length_ns =
		growth(recording_bound_ns(recording, range->end), start_ns);

	if (index + 1 == range->end)
		return true;
	if (!index || nr_steps + 1 >= max_steps)
		return false;
	return range->end - range->first <= max_steps ||
	       recording->ends_ns[index] >=
		       start_ns + length_ns / max_steps * (nr_steps + 1);
}

int timeline_walk(const struct recording *recording, size_t max_steps,
		  step_fn *visit, void *context)
{
	const struct interval_range *range = &recording->range;
	struct step_sums *sums = must_have(calloc(2, sizeof(*sums)));
	struct step step = {
		.end_ns = recording_bound_ns(recording, range->first),
		.knows_cpu_time = usage_is_known(&recording->usage, USAGE_BUSY),
	};
	size_t count = 0;
	int result = 0;

	if (range->first)
		result = read_sums(&sums[0], recording, range->first - 1);
	for (size_t i = range->first; i < range->end && !result; i++) {
		struct step_sums *earlier = &sums[count % 2];
		struct step_sums *later = &sums[(count + 1) % 2];

		if (recording->ends_ns[i] <= step.end_ns ||
		    !ends_step(recording, i, count, max_steps))
			continue;
		result = read_sums(later, recording, i);
		if (result)
			break;
		subtract_sums(&step.sums, later, earlier);
		step.start_ns = step.end_ns;
		step.end_ns = recording->ends_ns[i];
		visit(context, &step);
		count++;
	}
	free(sums);
	return result;
}

double step_busy_share(const struct step *step)
{
	__u64 cpu_ns = usage_cpu_time_ns(step->sums.usage);

	if (!step->knows_cpu_time || !cpu_ns)
		return NAN;
	return (double)step->sums.usage[USAGE_BUSY] / (double)cpu_ns;
}

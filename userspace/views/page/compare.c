// SPDX-License-Identifier: GPL-2.0
/*
 * The page of a comparison. Which flows lead is known only once all runs are
 * judged, so it reads them again for their hops, histograms and stacks.
 */
#include <stdlib.h>

#include "util/sort.h"
#include "views/compare/output.h"
#include "views/page/flames.h"
#include "views/page/page.h"
#include "views/page/parts.h"
#include "views/report/json_parts.h"

#define ROWS_OF_A_RUN 50
#define MAX_ROWS 100
#define MAX_CAUSES 8

struct pooled_flow {
	struct spread spread;
	/* The mean of the runs' means, as the comparison takes it. */
	double state_ns[SF_MAX_PATH][SF_NR_STATES];
};

struct ranked_run {
	__u64 figure;
	const char *path;
};

struct pool {
	struct pooled_flow flows[MAX_HEADLINE_FLOWS];
	struct spread wakeups;
	struct ranked_run *runs;
	size_t nr_runs;
};

static bool has_path(const struct flow *flow, const struct path *path)
{
	if (flow->stats->kind != path->flow_kind ||
	    flow->nr_hops != path->nr_roles)
		return false;
	for (size_t i = 0; i < flow->nr_hops; i++)
		if (strcmp(flow->hops[i].role->name, path->roles[i]->name) != 0)
			return false;
	return true;
}

/* Returns the flow's mean. */
static __u64 pool_flow(struct pooled_flow *pooled, const struct path *path,
		       const struct snapshot *snapshot, size_t nr_runs)
{
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];
		__u64 count = flow->stats->count;

		if (!count || !has_path(flow, path))
			continue;
		spread_add(&pooled->spread, flow->hist);
		for (size_t hop = 0; hop < flow->nr_hops; hop++) {
			const __u64 *ns = flow->hops[hop].state_ns[ALL_SAMPLES];

			for (int state = 0; state < SF_NR_STATES; state++)
				pooled->state_ns[hop][state] +=
					(double)ns[state] / (double)count /
					(double)nr_runs;
		}
		return flow->stats->total_ns / count;
	}
	return 0;
}

static void pool_run(struct pool *pool, const struct comparison *comparison,
		     const struct snapshot *snapshot, const char *path,
		     size_t nr_runs)
{
	struct ranked_run *run = ARRAY_PUSH(pool->runs, pool->nr_runs);
	__u64 earlier_ns = pool->wakeups.sum_ns;

	spread_add_wakeups(&pool->wakeups, snapshot);
	run->path = path;
	/* The leading flow, which is taken last, replaces this. */
	run->figure = pool->wakeups.sum_ns - earlier_ns;
	for (size_t i = comparison->nr_flows; i--;)
		run->figure = pool_flow(&pool->flows[i],
					&comparison->flows[i]->path, snapshot,
					nr_runs);
}

static int pool_side(struct pool *pool, struct flames *flames,
		     const struct comparison *comparison, enum side side)
{
	const struct runs *runs = &comparison->sides[side];
	int result = 0;

	for (size_t i = 0; i < runs->count && !result; i++) {
		const char *path = runs->items[i].source;
		struct recording recording = {};
		double scale = 1 / (double)runs->count;

		result = recording_read(&recording, path, &comparison->window);
		if (!result) {
			pool_run(pool, comparison, &recording.snapshot, path,
				 runs->count);
			if (!comparison->to_the_end)
				scale *=
					NS_PER_S / (double)snapshot_elapsed_ns(
							   &recording.snapshot);
			flames_add(flames, &recording, side, scale);
		}
		recording_free(&recording);
	}
	return result;
}

static json_object *spread_json(const struct spread *spread)
{
	union packed_spread packed;

	return histogram_json(spread_pack(spread, &packed));
}

static json_object *pooled_flow_json(const struct pooled_flow *pooled,
				     const struct path *path)
{
	json_object *object = new_object(), *roles, *hops;

	put(object, "kind", string(flow_kind_names[path->flow_kind]));
	put(object, "histogram", spread_json(&pooled->spread));
	roles = put(object, "path", new_array());
	hops = put(object, "hops", new_array());
	for (size_t i = 0; i < path->nr_roles; i++) {
		json_object *hop = append(hops, new_object());
		json_object *by_state = put(hop, "by_state", new_object());

		append(roles, string(path->roles[i]->name));
		put(hop, "role", string(path->roles[i]->name));
		for (int state = 0; state < SF_NR_STATES; state++)
			put(by_state, state_names[state],
			    real(pooled->state_ns[i][state]));
	}
	return object;
}

/* What cannot be pooled, such as a timeline, is shown of the median run. */
static json_object *median_run_json(struct pool *pool,
				    const struct comparison *comparison)
{
	struct recording recording = {};
	json_object *run = NULL;
	const char *path;

	if (!pool->runs)
		return NULL;
	ARRAY_SORT(pool->runs, pool->nr_runs, compare_keys);
	path = pool->runs[pool->nr_runs / 2].path;
	if (!recording_read(&recording, path, &comparison->window))
		run = run_json(&recording, path, ROWS_OF_A_RUN,
			       MOST_FOR_RUNS / NR_SIDES);
	recording_free(&recording);
	return run;
}

static int add_side(json_object *sides, struct flames *flames,
		    const struct comparison *comparison, enum side side)
{
	json_object *object = append(sides, new_object()), *flows;
	struct pool pool = {};
	int result = pool_side(&pool, flames, comparison, side);

	if (!result && !put(object, "run", median_run_json(&pool, comparison)))
		result = -1;
	put(object, "wakeups", spread_json(&pool.wakeups));
	flows = put(object, "flows", new_array());
	for (size_t i = 0; i < comparison->nr_flows; i++)
		append(flows, pooled_flow_json(&pool.flows[i],
					       &comparison->flows[i]->path));
	free(pool.runs);
	return result;
}

/* The page multiplies the figure by the factor, and adds the suffix. */
static void put_own_unit(json_object *object, const char *unit)
{
	struct scale scale = scale_of(unit ?: "");

	if (!scale_is_time(&scale)) {
		put(object, "suffix", string(unit));
		return;
	}
	put(object, "unit", string("time"));
	put(object, "factor", real(scale.factor * NS_PER_S));
	put(object, "suffix", string(scale.base + 1));
}

static json_object *measures_json(const struct own_figures *figures)
{
	static const char *const units[] = {
		[UNIT_TIME] = "time",	  [UNIT_PERCENTILE] = "time",
		[UNIT_COUNT] = "count",	  [UNIT_SHARE] = "share",
		[UNIT_JOULES] = "joules", [UNIT_PLAIN] = "plain",
	};
	json_object *array = new_array();

	for (int i = 0; i < NR_TESTED_MEASURES; i++) {
		const struct measure_kind *kind = &measure_kinds[i];
		json_object *object;

		if (!kind->name)
			continue;
		object = append(array, new_object());
		put(object, "name", string(kind->name));
		put(object, "title", string(measure_title(figures, i)));
		put(object, "unit", string(units[kind->unit]));
		if (is_own_figure(i))
			put_own_unit(object, figures->items[i - M_METRIC].unit);
		put(object, "is_total", boolean(kind->is_total));
		put(object, "is_minor",
		    boolean(i >= FIRST_DECISION && i < FIRST_COUNTER));
	}
	return array;
}

static json_object *figures_json(const struct comparison *comparison)
{
	struct json_limits limits = { MAX_ROWS, MAX_CAUSES };
	json_object *figures = NULL;

	do {
		json_object_put(figures);
		figures = comparison_json(comparison, limits);
		shorten_list(member_of(figures, "warnings"), MAX_ROWS);
		shorten_list(member_of(member_of(figures, "before"), "files"),
			     MAX_ROWS);
		shorten_list(member_of(member_of(figures, "after"), "files"),
			     MAX_ROWS);
		shorten_texts(figures);
		limits.rows /= 2;
	} while (limits.rows > MAX_HEADLINE_FLOWS &&
		 page_size_of(figures) > MOST_FOR_COMPARISON);
	return figures;
}

int page_of_comparison(const char *path, const struct comparison *comparison)
{
	json_object *data = new_object();
	json_object *sides = put(data, "sides", new_array());
	struct flames flames = {};
	int result = add_side(sides, &flames, comparison, BEFORE) ?:
			     add_side(sides, &flames, comparison, AFTER);

	put(data, "flames", flames_finish(&flames));
	if (result) {
		json_object_put(data);
		return -1;
	}
	put(data, "measures", measures_json(&comparison->figures));
	put(data, "comparison", figures_json(comparison));
	return page_write(path, data);
}

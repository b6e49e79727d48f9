// SPDX-License-Identifier: GPL-2.0
/* The keys are described in Documentation/counters.rst. */
#include "analysis/counters/analysis.h"
#include "views/report/json_parts.h"

static json_object *counts_json(const struct counted_cores *cores,
				const struct sf_count_sums *sums)
{
	json_object *object = new_object(), *values;

	put(object, "slices", number(sums->slices));
	put(object, "ns", number(sums->ns));
	values = put(object, "events", new_object());
	for (size_t i = 0; i < cores->events.count; i++)
		put(values, cores->events.items[i], number(sums->values[i]));
	values = put(object, "metrics", new_object());
	for (size_t i = 0; i < cores->nr_metrics; i++)
		put(values, cores->metrics[i].def->name,
		    real(metric_value(cores, &cores->metrics[i], sums)));
	return object;
}

static json_object *role_json(const struct counted_cores *cores,
			      const struct counted_role *role)
{
	static const char *const causes[NR_LOSS_CAUSES] = {
		"lost_to_migration", "lost_to_preemption"
	};
	json_object *object = new_object(), *situations;

	put(object, "role", string(role->role->name));
	put(object, "all", counts_json(cores, &role->all));
	situations = put(object, "situations", new_object());
	for (int i = 0; i < SF_NR_SITUATIONS; i++)
		if (role->by_situation[i].slices)
			put(situations, situation_names[i],
			    counts_json(cores, &role->by_situation[i]));
	for (int cause = 0; cause < NR_LOSS_CAUSES; cause++) {
		struct loss loss = estimate_loss(cores, role, cause);
		json_object *estimate =
			put(object, causes[cause], new_object());

		put(estimate, "estimate_ns", real(loss.ns));
		put(estimate, "slices", number(loss.slices));
		put(estimate, "compared", number(loss.compared));
	}
	return object;
}

static json_object *cores_json(const struct counted_cores *cores, size_t limit)
{
	const struct counted_metric *leader = leading_bottleneck(cores);
	json_object *object = new_object(), *unavailable, *list;

	put(object, "model", string(cores->model_name));
	put(object, "cpus", string(cores->cpus));
	unavailable = put(object, "unavailable", new_object());
	list = put(object, "unconfirmed", new_array());
	for (size_t i = 0; i < cores->missing_sets.count; i++)
		put(unavailable, cores->missing_sets.items[i],
		    string("there are no such formulas for this CPU"));
	for (size_t i = 0; i < cores->nr_metrics; i++) {
		const struct counted_metric *metric = &cores->metrics[i];

		if (metric->why_unavailable)
			put(unavailable, metric->def->name,
			    string(metric->why_unavailable));
		if (metric_is_unconfirmed(metric->def))
			append(list, string(metric->def->name));
	}
	put(object, "bottleneck", leader ? string(leader->def->name) : NULL);
	put(object, "locator", leader ? string(leader->def->locator) : NULL);
	put(object, "all", counts_json(cores, &cores->whole.all));
	list = put(object, "roles", new_array());
	for (size_t i = 0; i < cores->nr_roles && i < limit; i++)
		append(list, role_json(cores, &cores->roles[i]));
	return object;
}

json_object *pmu_json(const struct recording *recording, size_t limit)
{
	json_object *object = NULL, *array;
	struct counted counted;

	if (counted_make(&counted, recording)) {
		object = new_object();
		put(object, "unavailable", string(counted.why_unavailable));
		array = put(object, "cores", new_array());
		for (size_t i = 0; i < counted.nr_kinds; i++)
			append(array, cores_json(&counted.kinds[i], limit));
	}
	counted_free(&counted);
	return object;
}

// SPDX-License-Identifier: GPL-2.0
/* Takes a run's performance counters: those of its first kind of core. */
#include <math.h>
#include <string.h>

#include "analysis/compare/collector.h"
#include "analysis/counters/analysis.h"

static void add_if_known(const struct collector *collector, struct row *row,
			 enum measure measure, double value)
{
	if (isfinite(value))
		add(collector, row, measure, value);
}

static void add_metric(const struct collector *collector, struct row *row,
		       const struct counted_cores *cores,
		       const struct counted_role *role,
		       const struct counted_metric *metric)
{
	const struct sf_count_sums *warm = &role->by_situation[SF_WARM];

	for (int measure = M_IPC; measure < M_LOST; measure++)
		if (!strcmp(measure_kinds[measure].name, metric->def->name))
			add_if_known(collector, row, measure,
				     metric_value(cores, metric, &role->all));
	if (strcmp(metric->def->name, "ipc") != 0)
		return;
	if (warm->slices >= SF_MIN_SAMPLES)
		add_if_known(collector, row, M_IPC_WARM,
			     metric_value(cores, metric, warm));
	if (role->cold.slices >= SF_MIN_SAMPLES)
		add_if_known(collector, row, M_IPC_COLD,
			     metric_value(cores, metric, &role->cold));
}

static void add_counted(struct collector *collector, struct row *row,
			const struct counted_cores *cores,
			const struct counted_role *role)
{
	for (size_t i = 0; i < cores->nr_metrics; i++)
		add_metric(collector, row, cores, role, &cores->metrics[i]);
	for (size_t i = 0; cores->has_named_events && i < cores->events.count;
	     i++) {
		add_total(collector, row, M_EVENTS + 2 * i,
			  role->by_situation[SF_WARM].values[i]);
		add_total(collector, row, M_EVENTS + 2 * i + 1,
			  role->cold.values[i]);
	}
	/* Slices of different roles are not alike, so the whole has no estimate. */
	for (int cause = 0; role->role && cause < NR_LOSS_CAUSES; cause++)
		add_if_known(collector, row, M_LOST + cause,
			     estimate_loss(cores, role, cause).ns *
				     collector->per_total);
}

void add_counters(struct collector *collector,
		  const struct recording *recording)
{
	struct counted counted;

	if (counted_make(&counted, recording) && counted.nr_kinds) {
		const struct counted_cores *cores = counted.kinds;

		add_counted(collector, &collector->rows->whole, cores,
			    &cores->whole);
		for (size_t i = 0; i < cores->nr_roles; i++)
			if (cores->roles[i].all.slices >= SF_MIN_SAMPLES)
				add_counted(collector,
					    role_row(collector,
						     cores->roles[i].role),
					    cores, &cores->roles[i]);
	}
	counted_free(&counted);
}

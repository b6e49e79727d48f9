/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's counts, summed by role and situation, and what they mean. A CPU's
 * model (x86.c, arm.c) names its events, and has a formula for each metric. With
 * 8,000 cycles and 4,000 instructions in a role's row, its IPC is 0.5. A metric
 * whose events were not counted is unavailable, and says why.
 */
#ifndef SCHEDFLOW_ANALYSIS_COUNTERS_ANALYSIS_H
#define SCHEDFLOW_ANALYSIS_COUNTERS_ANALYSIS_H

#include "analysis/counters/models.h"
#include "reader/recording/reader.h"

extern const char *const situation_names[SF_NR_SITUATIONS];

struct counted_role {
	const struct role *role; /* NULL for all together */
	struct sf_count_sums cells[SF_NR_SITUATIONS][SF_NR_LENGTHS];
	struct sf_count_sums by_situation[SF_NR_SITUATIONS];
	struct sf_count_sums cold; /* every situation but the first */
	struct sf_count_sums all;
};

struct counted_metric {
	const struct metric_def *def;
	const char *why_unavailable; /* NULL if it is not */
};

/* Counts of different kinds of core are never added up. */
struct counted_cores {
	const struct model *model;
	const char *model_name, *cpus;
	double width;
	struct lines events;
	bool has_named_events; /* some were asked for one by one */
	struct counted_metric *metrics; /* of the sets that were asked for */
	size_t nr_metrics;
	struct lines missing_sets; /* those for which the model has no formula */
	struct counted_role whole;
	struct counted_role *roles; /* the longest running first */
	size_t nr_roles;
};

struct counted {
	const char *why_unavailable; /* every set is, if this is not NULL */
	struct counted_cores *kinds;
	size_t nr_kinds;
};

/* Returns false if the recording asked for no counters. Free it in any case. */
bool counted_make(struct counted *counted, const struct recording *recording);
void counted_free(struct counted *counted);

/* NAN where it cannot be told. Shares are clamped. */
double metric_value(const struct counted_cores *cores,
		    const struct counted_metric *metric,
		    const struct sf_count_sums *sums);

/* The metric that is furthest up among those above their thresholds, or NULL. */
const struct counted_metric *
leading_bottleneck(const struct counted_cores *cores);

enum loss_cause {
	LOST_TO_MIGRATION,
	LOST_TO_PREEMPTION,
	NR_LOSS_CAUSES
};

struct loss {
	double ns; /* NAN without instructions, or without slices to compare */
	__u64 compared; /* of the cold slices */
	__u64 slices;
};

/* How much longer cold slices took than their instructions take in warmer ones. */
struct loss estimate_loss(const struct counted_cores *cores,
			  const struct counted_role *role,
			  enum loss_cause cause);

#endif /* SCHEDFLOW_ANALYSIS_COUNTERS_ANALYSIS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's main figures, step by step. */
#ifndef SCHEDFLOW_ANALYSIS_TIMELINE_H
#define SCHEDFLOW_ANALYSIS_TIMELINE_H

#include "analysis/spread.h"
#include "reader/recording/reader.h"

/* The leading ones of the whole recording, or of its window. */
#define TIMELINE_FLOWS 5
#define TIMELINE_ROLES 5

/* Only sums, so that one can be subtracted from another. */
struct step_sums {
	__u64 state_ns[SF_NR_STATES]; /* of all traced tasks */
	__u64 switches, migrations;
	struct spread wakeups;
	struct spread flows[TIMELINE_FLOWS];
	struct spread role_wakeups[TIMELINE_ROLES];
	__u64 usage[NR_USAGES];
};

/* One interval, or several together. */
struct step {
	__u64 start_ns, end_ns; /* from the start of tracing */
	bool knows_cpu_time;
	struct step_sums sums;
};

typedef void step_fn(void *context, const struct step *step);

/* Visits at most @max_steps, of about equal length if it has to join some. */
int timeline_walk(const struct recording *recording, size_t max_steps,
		  step_fn *visit, void *context);

/* The share of all CPUs' time, or NAN. */
double step_busy_share(const struct step *step);

static inline size_t timeline_nr_flows(const struct snapshot *snapshot)
{
	return snapshot->nr_flows < TIMELINE_FLOWS ? snapshot->nr_flows :
						     TIMELINE_FLOWS;
}

static inline size_t timeline_nr_roles(const struct snapshot *snapshot)
{
	return snapshot->tables[SF_TABLE_ROLES].count < TIMELINE_ROLES ?
		       snapshot->tables[SF_TABLE_ROLES].count :
		       TIMELINE_ROLES;
}

#endif /* SCHEDFLOW_ANALYSIS_TIMELINE_H */

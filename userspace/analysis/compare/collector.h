/* SPDX-License-Identifier: GPL-2.0 */
/* What collect.c and its helpers share while they take in one run. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_COLLECTOR_H
#define SCHEDFLOW_ANALYSIS_COMPARE_COLLECTOR_H

#include "analysis/compare/comparison.h"

struct collector {
	struct rows *rows;
	const struct snapshot *snapshot;
	enum side side;
	double per_total; /* turns a total into what is compared */
	struct row **roles; /* by place in the snapshot; NULL until needed */
	__u64 *wakeups; /* likewise */
	__u64 *foreign_ns; /* likewise: how long it held up traced tasks */

	/* Over all traced roles, housekeeping aside. */
	__u64 state_ns[SF_NR_STATES];
	__u64 waits;
};

static inline void add(const struct collector *collector, struct row *row,
		       enum measure measure, double value)
{
	moments_add(&row->series[measure].sides[collector->side], value);
}

static inline void add_total(const struct collector *collector, struct row *row,
			     enum measure measure, __u64 total)
{
	add(collector, row, measure, (double)total * collector->per_total);
}

static inline void add_ratio(const struct collector *collector, struct row *row,
			     enum measure measure, __u64 part, __u64 whole)
{
	if (whole)
		add(collector, row, measure, (double)part / (double)whole);
}

static inline void add_mean(const struct collector *collector, struct row *row,
			    enum measure measure, __u64 sum, __u64 samples)
{
	if (samples >= SF_MIN_SAMPLES)
		add_ratio(collector, row, measure, sum, samples);
}

static inline size_t place(const struct collector *collector,
			   const struct role *role)
{
	return role - collector->snapshot->roles;
}

static inline struct row *role_row(struct collector *collector,
				   const struct role *role)
{
	struct row **row = &collector->roles[place(collector, role)];

	if (!*row) {
		*row = rows_role(collector->rows, role);
		(*row)->seen[collector->side]++;
	}
	return *row;
}

static inline struct row *edge_row(struct collector *collector,
				   const struct entry *edge)
{
	const struct path path = {
		.kind = ROW_EDGE,
		.nr_roles = 2,
		.roles = { role_row(collector, edge->waker),
			   role_row(collector, edge->wakee) },
	};

	return rows_path(collector->rows, &path);
}

/* collect_accounts.c */
void add_accounts(struct collector *collector, struct comparison *comparison,
		  const struct recording *recording,
		  const double own_figures[MAX_METRICS]);

/* collect_decisions.c */
void add_decisions(struct collector *collector);
void add_hop_queues(struct collector *collector, struct row *row,
		    const struct flow *flow);

/* collect_counters.c */
void add_counters(struct collector *collector,
		  const struct recording *recording);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_COLLECTOR_H */

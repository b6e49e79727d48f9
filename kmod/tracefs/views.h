/* SPDX-License-Identifier: GPL-2.0 */
/* A view is a text file that formats a snapshot, record by record. */
#ifndef _SCHEDFLOW_TRACEFS_VIEWS_H
#define _SCHEDFLOW_TRACEFS_VIEWS_H

#include <linux/xarray.h>

#include "session.h"
#include "tracefs/text.h"

/* What one open file shows. It is constant after open(). */
struct sf_reading {
	const struct sf_view *view;
	struct sf_session_status status;
	struct sf_records list;
	const char **names; /* by role */
	u64 *waited_ns; /* by role: the sum of its culprits */
	u64 *scratch; /* by role; show() leaves it zero, under the file's lock */
	struct xarray parts; /* what the view's own index() has noted */
	const struct sf_backlog_record *backlogs; /* they follow each other */
	bool lossy;
};

struct sf_view {
	const char *heading;
	/* Optional: sees every record at open(). */
	int (*index)(struct sf_reading *reading,
		     const struct sf_record *record);
	void (*show)(struct seq_file *m, const struct sf_reading *reading,
		     const struct sf_record *record);
};

/* cells.c */
void sf_put_role(struct seq_file *m, const struct sf_reading *reading,
		 u32 role);
void sf_put_count(struct seq_file *m, u64 count);
void sf_put_mean(struct seq_file *m, u64 sum_ns, u64 count, int width);
void sf_put_percentile(struct seq_file *m, const struct sf_hist_record *hist,
		       u32 percent, int width);

/* Each state's time over @count; "-" for one that is not measured. */
void sf_put_states(struct seq_file *m, const struct sf_reading *reading,
		   const u64 *state_ns, u64 count, bool with_sleep);

/* The histogram after @record, or NULL if the next record is none. */
const struct sf_hist_record *sf_next_hist(const struct sf_record *record);

/* flows.c */
void sf_put_path(struct seq_file *m, const struct sf_reading *reading,
		 const struct sf_flow_record *flow);
const struct sf_hop_record *sf_hops_of(const struct sf_flow_record *flow);

/* The first record of @type that belongs to @flow, or NULL. */
const void *sf_part_of(const struct sf_flow_record *flow, u32 type);

/* Whether @record comes after all that belong to the flow before it. */
static inline bool sf_ends_flow(const struct sf_record *record)
{
	return record->type == SF_RECORD_FLOW ||
	       record->type == SF_RECORD_COUNTER;
}

extern const struct sf_view sf_roles_view;
extern const struct sf_view sf_edges_view;
extern const struct sf_view sf_flows_view;
extern const struct sf_view sf_culprits_view;
extern const struct sf_view sf_histograms_view;
extern const struct sf_view sf_worst_view;
extern const struct sf_view sf_migrations_view;
extern const struct sf_view sf_wakeups_view;
extern const struct sf_view sf_preemptions_view;
extern const struct sf_view sf_wasted_view;
extern const struct sf_view sf_counters_view;
extern const struct sf_view sf_stacks_view;
extern const struct sf_view sf_stats_view;

#endif /* _SCHEDFLOW_TRACEFS_VIEWS_H */

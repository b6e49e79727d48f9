/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A view is a text file. Opening it takes a snapshot, and reading it shows each
 * record to the view, which prints those that it knows. So "cat edges" prints the
 * titles for BEGIN, a line for each EDGE, and nothing for the rest.
 */
#ifndef _SCHEDFLOW_TRACEFS_VIEWS_H
#define _SCHEDFLOW_TRACEFS_VIEWS_H

#include <linux/xarray.h>

#include "session.h"
#include "text.h"

struct sf_shown_role {
	u32 id;
	const char *name;
	u64 waited_ns; /* the sum of its culprits */
	u64 scratch; /* show() leaves it zero */
};

/* What one open file shows. After open(), the file's lock guards it. */
struct sf_reading {
	const struct sf_view *view;
	struct sf_session_status status;
	struct sf_records list;
	struct sf_shown_role *roles; /* by id */
	size_t nr_roles;
	u64 missed; /* of the record that is being shown */
	struct xarray parts; /* what the view's own index() has noted */
	const struct sf_backlog_record *backlogs; /* they follow each other */
	bool lossy;
};

struct sf_view {
	const char *heading; /* may be NULL */
	const struct sf_table *table; /* for sf_show_table() */
	/* Optional: sees every record at open(). */
	int (*index)(struct sf_reading *reading,
		     const struct sf_record *record);
	void (*show)(struct seq_file *m, const struct sf_reading *reading,
		     const struct sf_record *record);
};

/* cells.c */
int sf_compare_roles(const void *left, const void *right);
struct sf_shown_role *sf_role_in(const struct sf_reading *reading, u32 id);
void sf_put_missed(struct seq_file *m, const struct sf_reading *reading,
		   u32 role);
void sf_put_role(struct seq_file *m, const struct sf_reading *reading,
		 u32 role);
void sf_put_count(struct seq_file *m, u64 count);
void sf_put_mean(struct seq_file *m, u64 sum_ns, u64 count, int width);
void sf_put_percentile(struct seq_file *m, const struct sf_hist_record *hist,
		       u32 percent, int width);

/* The histogram after @record, or NULL if the next record is none. */
const struct sf_hist_record *sf_next_hist(const struct sf_record *record);

/* tables.c */
void sf_put_titles(struct seq_file *m, const struct sf_table *table);
void sf_put_row(struct seq_file *m, const struct sf_reading *reading,
		const struct sf_table *table, const struct sf_record *record,
		u32 first);
void sf_show_table(struct seq_file *m, const struct sf_reading *reading,
		   const struct sf_record *record);

/* flows.c */
void sf_put_path(struct seq_file *m, const struct sf_reading *reading,
		 const struct sf_flow_record *flow);
void sf_put_hop_titles(struct seq_file *m, const char *more);
void sf_put_hop(struct seq_file *m, const struct sf_reading *reading, u32 role,
		const u64 *state_ns, u64 count);
const struct sf_hop_record *sf_hops_of(const struct sf_flow_record *flow);

/* The first record of @type that belongs to @flow, or NULL. */
const void *sf_part_of(const struct sf_flow_record *flow, u32 type);

/* Whether @record comes after all that belong to the flow before it. */
static inline bool sf_ends_flow(const struct sf_record *record)
{
	return record->type == SF_RECORD_FLOW ||
	       record->type == SF_RECORD_COUNTER;
}

extern const struct sf_view sf_flows_view;
extern const struct sf_view sf_critical_view;
extern const struct sf_view sf_histograms_view;
extern const struct sf_view sf_worst_view;
extern const struct sf_view sf_delayed_view;
extern const struct sf_view sf_ejection_view;
extern const struct sf_view sf_queues_view;
extern const struct sf_view sf_migrations_view;
extern const struct sf_view sf_wakeups_view;
extern const struct sf_view sf_counters_view;
extern const struct sf_view sf_stacks_view;
extern const struct sf_view sf_stats_view;

#endif /* _SCHEDFLOW_TRACEFS_VIEWS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Merges the CPUs' rows into records. Task context; tracing may be running. */
#ifndef _SCHEDFLOW_AGG_SNAPSHOT_H
#define _SCHEDFLOW_AGG_SNAPSHOT_H

#include "agg/records.h"

/*
 * Adds, to records that are indexed by role, the time that no row holds yet.
 * It runs after the rows were read: an interval that ends in between is then
 * missing from this one snapshot, and not counted twice.
 */
typedef void sf_open_time_fn(void *data, struct sf_role_record *roles,
			     u32 nr_roles);

void sf_snapshot_rows(struct sf_records *list, const struct sf_agg *agg,
		      sf_open_time_fn *add_open_time, void *data);

/* The shared rows that one table had when a snapshot began. */
struct sf_row_list {
	const struct sf_row *first;
	size_t count;
};

/* The roles whose NAME record is in a snapshot. No other may appear in it. */
struct sf_named {
	bool *roles;
	u32 nr_roles;
};

/* A running session can have named a role since the snapshot began. */
static inline bool sf_is_named(const struct sf_named *named, u32 role)
{
	return role < named->nr_roles && named->roles[role];
}

struct sf_life {
	u64 ns;
	u64 sleep_ns;
};

/* One that is being taken. */
struct sf_snapshot {
	struct sf_records *list;
	const struct sf_agg *agg;
	struct sf_row_list rows[SF_NR_TABLES];
	struct sf_named named;
	struct sf_life *lives; /* by role */
	struct sf_hist hist; /* scratch, too big for the stack */
};

/* Returns a zeroed array for kvfree(); or NULL, and then the snapshot fails. */
void *sf_scratch(struct sf_snapshot *snap, size_t count, size_t size);

void sf_snapshot_decisions(struct sf_snapshot *snap);
void sf_snapshot_backlogs(struct sf_snapshot *snap);
void sf_snapshot_paths(struct sf_snapshot *snap);

#endif /* _SCHEDFLOW_AGG_SNAPSHOT_H */

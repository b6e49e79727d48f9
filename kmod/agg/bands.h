/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up the bands of a path. Task context; tracing may be running. */
#ifndef _SCHEDFLOW_AGG_BANDS_H
#define _SCHEDFLOW_AGG_BANDS_H

#include "agg/snapshot.h"

struct sf_turned_path {
	const struct sf_row *row;
	u32 turn; /* the row's hop that is first in @roles */
	/* What makes two paths equal; compared as bytes. */
	struct {
		u32 kind;
		u32 nr_hops;
		u32 roles[SF_MAX_PATH];
	} id;
};

/* A run of equal paths. */
struct sf_path_group {
	const struct sf_turned_path *paths;
	u32 nr_paths;
	u64 count;
	u64 total_ns;
	u64 p50_ns;
};

/* Room for the sums of one group at a time. */
struct sf_merger *sf_merger_create(const struct sf_named *named);
void sf_merger_free(struct sf_merger *merger);

/* Fills in the group's count, total and median. */
void sf_weigh_group(struct sf_merger *merger, struct sf_path_group *group);

/* Appends the group's FLOW record, and all that belong to it. */
void sf_add_group(struct sf_records *list, struct sf_merger *merger,
		  struct sf_path_group *group, u64 first_edge_count);

/* slowest.c. The list is freed with kvfree(). */
struct sf_slowest *sf_slowest_create(void);
void sf_slowest_offer(struct sf_slowest *slowest,
		      const struct sf_path_group *group);
void sf_slowest_add(struct sf_snapshot *snap, struct sf_slowest *slowest);

#endif /* _SCHEDFLOW_AGG_BANDS_H */

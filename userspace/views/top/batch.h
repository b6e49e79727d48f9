/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_VIEWS_TOP_BATCH_H
#define SCHEDFLOW_VIEWS_TOP_BATCH_H

#include "views/top/source.h"

struct batch {
	__u64 count; /* of updates; 0 until the session stops */
	size_t max_rows; /* of each list; 0 for the usual */
	enum sf_table_id table; /* SF_NR_TABLES for roles, flows and culprits */
};

/* Prints @source, which has its first snapshot, after each interval. */
int batch_run(struct source *source, __u64 interval_ns,
	      const struct batch *batch);

#endif /* SCHEDFLOW_VIEWS_TOP_BATCH_H */

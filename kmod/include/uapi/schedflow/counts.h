/* SPDX-License-Identifier: GPL-2.0 */
/* The records of performance counters, by what the scheduler had just done. */
#ifndef _UAPI_SCHEDFLOW_COUNTS_H
#define _UAPI_SCHEDFLOW_COUNTS_H

#include "decisions.h"

#define SF_MAX_EVENTS 8
#define SF_MAX_CORE_TYPES 4

/* A task that is back on its CPU sooner than this is taken to be warm. */
#define SF_WARM_NS 100000

/* clang-format off */
/* What came before a slice. The migrations are in the order of SF_DISTANCES. */
#define SF_SITUATIONS(X)						\
	X(SF_WARM, "warm")						\
	X(SF_AFTER_WAKEUP, "wakeup")					\
	X(SF_AFTER_PREEMPTION, "preemption")				\
	X(SF_AFTER_MIGRATION, "migration_smt")				\
	X(SF_AFTER_CACHE_MIGRATION, "migration_cache")			\
	X(SF_AFTER_NODE_MIGRATION, "migration_node")			\
	X(SF_AFTER_REMOTE_MIGRATION, "migration_remote")

enum sf_situation { SF_SITUATIONS(SF_AS_ENUM) SF_NR_SITUATIONS };
/* clang-format on */

/* Slices are grouped by length: under 16 us, and then by factors of 4. */
#define SF_NR_LENGTHS 8
#define SF_SHORTEST_LENGTH_BITS 14

static inline __u32 sf_length_of(__u64 ns)
{
	__u32 length = 0;

	for (ns >>= SF_SHORTEST_LENGTH_BITS; ns && length < SF_NR_LENGTHS - 1;
	     ns >>= 2)
		length++;
	return length;
}

struct sf_count_sums {
	__u64 slices;
	__u64 ns;
	__u64 values[SF_MAX_EVENTS]; /* in the order of the core type's events */
};

/* A core type is its place among the lists of the option "counters". */
struct sf_counts_record {
	struct sf_record head;
	__u32 role;
	__u32 core_type;
	__u32 situation;
	__u32 length;
	struct sf_count_sums sums;
};

#endif /* _UAPI_SCHEDFLOW_COUNTS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tables of paths. Samples are summed by how long they took, so that the
 * slowest 1% can be told apart afterwards.
 *
 *	table		its key				its sums
 *	PATHS		kind, the role of each hop	the slowest samples
 *	BUCKETS		a path's, histogram bucket	each hop's time by state
 *	HOP_CULPRITS	a bucket's, hop and wait, role	struct sf_detail_sums
 *	HOP_MOVES	a path's, hop, distance, reason	likewise
 *	HOP_PAIRS	a path's, hop, from, to		likewise
 *	HOP_QUEUES	a path's, hop, queue, 0 or 1	likewise; with 1, of depths
 *
 * All paths without room are one: an end whose only hop is (other).
 */
#ifndef _SCHEDFLOW_FLOW_PATHS_H
#define _SCHEDFLOW_FLOW_PATHS_H

#include <schedflow/tables.h>

#include "flow/moments.h"
#include "store/rows.h"

enum {
	SF_TABLE_PATHS = SF_NR_TABLES,
	SF_TABLE_BUCKETS,
	SF_TABLE_HOP_CULPRITS,
	SF_TABLE_HOP_MOVES,
	SF_TABLE_HOP_PAIRS,
	SF_TABLE_HOP_QUEUES,
	/* See analysis/spread.h. */
	SF_TABLE_EDGE_BUCKETS,
	SF_TABLE_CHANNEL_BUCKETS,
	SF_NR_STORE_TABLES
};

/* By table, from SF_TABLE_PATHS on. */
extern const struct sf_store_table sf_path_tables[];

struct sf_hop_sums {
	u64 total_ns;
	u64 off_ns[SF_NR_PARTS];
};

struct sf_bucket_sums {
	u64 count;
	u64 undetailed; /* samples of which some culprit is in no row */
	u64 migrated; /* samples in which some hop did */
	u64 migrated_ns;
};

struct sf_latency_bucket {
	u64 floors[SF_NR_RANKINGS]; /* no sums: see sf_keep_if_slow() */
	struct sf_bucket_sums sums;
	struct sf_hop_sums hops[];
};

struct sf_detail_sums {
	u64 count;
	u64 ns;
};

/* The word of own key @place, from 1 at the end. */
static inline u32 sf_word_from_end(const struct sf_key *key, u32 place)
{
	return key->words[key->count - place];
}

void sf_paths_reserve_other(struct sf_store *store);
struct sf_latency_bucket *sf_other_bucket(struct sf_store_cpu *cpu, u32 bucket);
bool sf_add_to_detail(struct sf_store_cpu *cpu, struct sf_key *key,
		      struct sf_detail_sums sums);

#endif /* _SCHEDFLOW_FLOW_PATHS_H */

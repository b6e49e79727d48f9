/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The histograms of edges and channels. Most have few buckets in use, so each
 * bucket is a row of its own, whose parent is the edge's or the channel's.
 */
#ifndef _SCHEDFLOW_ANALYSIS_SPREAD_H
#define _SCHEDFLOW_ANALYSIS_SPREAD_H

#include "flow/paths.h"
#include "task/engine.h"

void sf_describe_spread(u32 table, struct sf_store_table *is);

static __always_inline void sf_add_count(u64 *row, u64 count)
{
	if (unlikely(!row))
		return;
	*row += count;
	sf_row_done(row);
}

/* Each finishes with its row, which can be that of (other), and counts in a bucket. */
static __always_inline void sf_edge_done(struct sf_cpu *cpu,
					 struct sf_edge_row *edge, u32 bucket)
{
	const u32 *key = sf_head_of(edge)->key->words;

	sf_row_done(edge);
	sf_add_count(sf_row(&cpu->store, SF_TABLE_EDGE_BUCKETS, key[0], key[1],
			    bucket),
		     1);
}

static __always_inline void sf_channel_done(struct sf_cpu *cpu,
					    struct sf_channel_record *row,
					    u32 bucket, u64 count)
{
	const u32 *key = sf_head_of(row)->key->words;

	sf_row_done(row);
	sf_add_count(sf_row(&cpu->store, SF_TABLE_CHANNEL_BUCKETS, key[0],
			    key[1], key[2], bucket),
		     count);
}

#endif /* _SCHEDFLOW_ANALYSIS_SPREAD_H */

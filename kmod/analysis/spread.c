// SPDX-License-Identifier: GPL-2.0
/* Tells the store what the buckets of edges and channels are. */
#include "analysis/spread.h"

/* The keys of both parents start with two roles. */
static void evict(struct sf_store_cpu *cpu, const struct sf_row *row,
		  const void *sums, bool keeps_parent)
{
	struct sf_key key;

	if (keeps_parent)
		return;
	memcpy(&key, row->key, sf_key_size(row->key));
	key.words[0] = SF_OTHER;
	key.words[1] = SF_OTHER;
	sf_add_count(sf_row_of_key(cpu, &key), *(const u64 *)sums);
}

void sf_describe_spread(u32 table, struct sf_store_table *is)
{
	bool of_edges = table == SF_TABLE_EDGE_BUCKETS;

	*is = (struct sf_store_table){
		.nr_words = 1,
		.has_parent = true,
		.parent = of_edges ? SF_TABLE_EDGES : SF_TABLE_CHANNELS,
		.size = sizeof(u64),
		.samples = BIT(0),
		.loss = SF_COUNT_OTHER_ROWS,
		.evict = evict,
	};
}

// SPDX-License-Identifier: GPL-2.0
/* Tells the store what the tables of paths are, and where evicted rows go. */
#include <schedflow/hist.h>

#include "flow/paths.h"
#include "flow/slowest.h"

static_assert(1 + SF_MAX_PATH + 3 <= SF_KEY_WORDS,
	      "a detail's key is too long");

static struct sf_key other_key(u32 bucket)
{
	return (struct sf_key){ SF_TABLE_BUCKETS,
				3,
				{ SF_FLOW_END, SF_ROLE_OTHER, bucket } };
}

/* So that (other) always has room. Interrupts are off. */
void sf_paths_reserve_other(struct sf_store *store)
{
	struct sf_key key = other_key(0);

	for (; key.words[2] < SF_HIST_BUCKETS; key.words[2]++)
		sf_row_add(store, 0, &key, true);
}

struct sf_latency_bucket *sf_other_bucket(struct sf_store_cpu *cpu, u32 bucket)
{
	const struct sf_key key = other_key(bucket);

	return sf_row_of_key(cpu, &key);
}

/**
 * sf_add_to_detail() - add to a hop's culprit, move or pair of CPUs
 * @cpu: the caller's, which holds no row
 * @key: of the detail; without room, a culprit in it becomes (other)
 * @sums: what to add
 *
 * Return: false if it is in no row.
 */
bool sf_add_to_detail(struct sf_store_cpu *cpu, struct sf_key *key,
		      struct sf_detail_sums sums)
{
	struct sf_detail_sums *row = sf_row_of_key(cpu, key);

	if (!row && key->table == SF_TABLE_HOP_CULPRITS) {
		sf_key_to_other(cpu->store, key);
		row = sf_row_of_key(cpu, key);
	}
	if (!row)
		return false;
	row->count += sums.count;
	row->ns += sums.ns;
	sf_row_done(row);
	return true;
}

static u32 bucket_hops(const struct sf_key *key)
{
	return key->count - 2;
}

static u32 bucket_size(const struct sf_key *key)
{
	return sizeof(struct sf_latency_bucket) +
	       bucket_hops(key) * sizeof(struct sf_hop_sums);
}

static struct sf_weight weigh_bucket(const struct sf_row *row)
{
	struct sf_weight weight = {};
	u32 i;

	sf_add_up(row, struct sf_latency_bucket, sums.count, &weight.samples);
	for (i = 0; i < bucket_hops(row->key); i++)
		sf_add_up(row, struct sf_latency_bucket, hops[i].total_ns,
			  &weight.ns);
	return weight;
}

static struct sf_weight weigh_path(const struct sf_row *row)
{
	struct sf_weight weight = {}, part;
	const struct sf_row *child;

	sf_for_each_child(child, row) {
		if (child->key->table != SF_TABLE_BUCKETS)
			continue;
		part = weigh_bucket(child);
		weight.samples += part.samples;
		weight.ns += part.ns;
	}
	return weight;
}

/* With a @step of 0, every hop is added to the first. */
static void add_bucket(struct sf_latency_bucket *to, u32 step,
		       const struct sf_latency_bucket *from, u32 nr_hops)
{
	u32 i;

	sf_add_words(&to->sums, &from->sums, sizeof(to->sums));
	for (i = 0; i < nr_hops; i++)
		sf_add_words(&to->hops[i * step], &from->hops[i],
			     sizeof(*to->hops));
}

static void merge_bucket(void *to, const void *sums, const struct sf_key *key)
{
	add_bucket(to, 1, sums, bucket_hops(key));
}

static void evict_bucket(struct sf_store_cpu *cpu, const struct sf_row *row,
			 const void *sums, bool keeps_parent)
{
	struct sf_latency_bucket *other =
		sf_other_bucket(cpu, sf_word_from_end(row->key, 1));

	add_bucket(other, 0, sums, bucket_hops(row->key));
	other->sums.undetailed++;
	sf_row_done(other);
}

static void evict_culprit(struct sf_store_cpu *cpu, const struct sf_row *row,
			  const void *sums, bool keeps_parent)
{
	struct sf_latency_bucket *bucket;
	struct sf_key key;

	if (!keeps_parent)
		return;
	memcpy(&key, row->key, sf_key_size(row->key));
	sf_key_to_other(cpu->store, &key);
	if (sf_add_to_detail(cpu, &key, *(const struct sf_detail_sums *)sums))
		return;
	bucket = sf_row_of_key(cpu, row->above->key);
	bucket->sums.undetailed++;
	sf_row_done(bucket);
}

#define DETAIL_OF(table, words)                                     \
	.nr_words = (words), .has_parent = true, .parent = (table), \
	.size = sizeof(struct sf_detail_sums), .samples = BIT(0), .ns = BIT(1)

const struct sf_store_table sf_path_tables[] = {
	{ /* paths */
	  .names = ~1U,
	  .size_of = sf_slowest_size,
	  .share = 104,
	  .loss = SF_COUNT_OTHER_FLOWS,
	  .weigh = weigh_path,
	  .grows = true,
	  .merge = sf_slowest_merge,
	  .evict = sf_slowest_evict },
	{ /* buckets */
	  .nr_words = 1,
	  .has_parent = true,
	  .parent = SF_TABLE_PATHS,
	  .size_of = bucket_size,
	  .loss = SF_COUNT_OTHER_FLOWS,
	  .weigh = weigh_bucket,
	  .merge = merge_bucket,
	  .evict = evict_bucket },
	{ DETAIL_OF(SF_TABLE_BUCKETS, 2), .names = BIT(1), .share = 34,
	  .loss = SF_COUNT_UNSPLIT_FLOWS, .evict = evict_culprit },
	{ DETAIL_OF(SF_TABLE_PATHS, 3), .loss = SF_COUNT_UNSPLIT_FLOWS },
	{ DETAIL_OF(SF_TABLE_PATHS, 3), .share = 6, .loss = SF_COUNT_UNPAIRED },
	{ DETAIL_OF(SF_TABLE_PATHS, 3), .loss = SF_COUNT_UNSPLIT_FLOWS },
};

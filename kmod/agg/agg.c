// SPDX-License-Identifier: GPL-2.0
/* Divides the memory budget among the dictionaries and the CPUs' pools. */
#include "agg/records.h"
#include "agg/rows.h"

/* In hundredths of shared_memory(). The rest goes to the index and the pools. */
static const struct {
	u32 share;
	u32 least_row;
} layout[SF_NR_TABLES] = {
	[SF_TABLE_ROLE] = { 22, sizeof(struct sf_role_row) },
	[SF_TABLE_EDGE] = { 5, sizeof(struct sf_edge_row) },
	[SF_TABLE_FLOW] = { 19, sizeof(struct sf_flow_row) },
	[SF_TABLE_CULPRIT] = { 2, sizeof(struct sf_culprit_row) },
	[SF_TABLE_PREFIX] = { 1, sizeof(struct sf_row) },
	[SF_TABLE_BAND] = { 10, sizeof(struct sf_band_row) +
					sizeof(struct sf_hop_sums) },
	[SF_TABLE_PART] = { 4, sizeof(struct sf_part_row) },
	[SF_TABLE_HOP_PAIR] = { 1, sizeof(struct sf_part_row) },
	[SF_TABLE_MOVE] = { 1, sizeof(struct sf_part_row) },
	[SF_TABLE_PAIR] = { 1, sizeof(struct sf_part_row) },
	[SF_TABLE_WASTE] = { 1, sizeof(struct sf_part_row) },
	[SF_TABLE_PREEMPTION] = { 1, sizeof(struct sf_preemption_row) },
	[SF_TABLE_COUNTS] = { 2, sizeof(struct sf_counts_row) },
};

#define NAMES_SHARE 3

#define LEAST_SHARED SZ_1M
#define LEAST_POOL SZ_8K
#define POOL_WITH_OTHER (SZ_1M / 8)
#define MOST_POOL SZ_8M

/* From here on, memory goes to the pools first, until each has its usual size. */
#define USUAL_SHARED SZ_16M
#define USUAL_POOL (3 * SZ_1M / 2)

/* A CPU's index has one slot for this many bytes of its pool. */
#define POOL_PER_SLOT 256

/* An index of two slots that stay empty, for a CPU without a pool. */
static struct sf_twin_slot no_twins[2];

/* No key is 0. */
static struct sf_row no_row;

size_t sf_agg_least_memory(u32 nr_pools)
{
	return LEAST_SHARED + 4 * (size_t)nr_pools * LEAST_POOL;
}

/* What the layout leaves is enough for the pools of a few CPUs. */
static size_t shared_memory(size_t memory, u32 nr_pools)
{
	return memory - min_t(size_t, sf_less(memory, USUAL_SHARED),
			      sf_less(nr_pools, SF_FEW_CPUS) * USUAL_POOL);
}

static int init_tables(struct sf_agg *agg, size_t memory)
{
	size_t most_rows = 0, slots;
	int i;

	for (i = 0; i < SF_NR_TABLES; i++) {
		size_t size = memory / 100 * layout[i].share;

		if (i == SF_TABLE_PREFIX)
			size = min(size, SF_KEY_MAX_ID * sizeof(struct sf_row));
		if (i == SF_TABLE_BAND)
			size = min(size, SF_MOST_FOR_BANDS);
		size = round_down(size, SZ_4K);
		if (sf_arena_init(&agg->tables[i].arena, size, NUMA_NO_NODE))
			return -ENOMEM;
		agg->allocated += size;
		most_rows += size / layout[i].least_row;
	}

	slots = roundup_pow_of_two(2 * most_rows);
	agg->index = vzalloc(slots * sizeof(*agg->index));
	agg->index_shift = 64 - ilog2(slots);
	agg->allocated += slots * sizeof(*agg->index);
	return agg->index ? 0 : -ENOMEM;
}

/*
 * @agg is zeroed, and @memory is at least sf_agg_least_memory(). The caller
 * adds @nr_pools CPUs with a pool, and calls sf_agg_free() even on failure.
 */
int sf_agg_init(struct sf_agg *agg, size_t memory, u32 nr_pools)
{
	size_t shared = shared_memory(memory, nr_pools);
	size_t nr_names = shared / 100 * NAMES_SHARE / SF_NAME_COST;
	int i;

	for (i = 0; i < SF_NR_ROW_LOCKS; i++)
		raw_spin_lock_init(&agg->locks[i].lock);

	nr_names = rounddown_pow_of_two(min(nr_names, SF_KEY_MAX_ID + 1));
	agg->allocated = nr_names * SF_NAME_COST;
	if (sf_names_init(&agg->names, nr_names) || init_tables(agg, shared))
		return -ENOMEM;
	sf_rows_reserve_other(agg);

	/* The cap keeps a small machine from taking all of a big budget. */
	agg->pool_size = min((memory - agg->allocated) / nr_pools,
			     max_t(size_t, MOST_POOL, memory / 8));
	agg->pool_size = round_down(agg->pool_size, SZ_4K);
	return 0;
}

int sf_agg_add_cpu(struct sf_agg *agg, struct sf_agg_cpu *cpu, bool with_pool,
		   int node)
{
	size_t i, slots = ARRAY_SIZE(no_twins);

	cpu->agg = agg;
	cpu->next = agg->cpus;
	agg->cpus = cpu;
	cpu->twins = no_twins;
	for (i = 0; i < ARRAY_SIZE(cpu->recent); i++)
		cpu->recent[i] = &no_row;

	if (with_pool && agg->pool_size) {
		if (sf_arena_init(&cpu->pool, agg->pool_size, node))
			return -ENOMEM;
		agg->allocated += agg->pool_size;
		slots = rounddown_pow_of_two(agg->pool_size / POOL_PER_SLOT);
		cpu->twins =
			sf_arena_take(&cpu->pool, slots * sizeof(*cpu->twins));
		cpu->twins_left = slots / 2;
	}
	cpu->twin_shift = 64 - ilog2(slots);
	if (cpu->pool.size >= POOL_WITH_OTHER)
		sf_rows_twin_other(cpu);
	return 0;
}

void sf_agg_free(struct sf_agg *agg)
{
	struct sf_agg_cpu *cpu;
	int i;

	for (cpu = agg->cpus; cpu; cpu = cpu->next)
		sf_arena_free(&cpu->pool);
	for (i = 0; i < SF_NR_TABLES; i++)
		sf_arena_free(&agg->tables[i].arena);
	vfree(agg->index);
	sf_names_free(&agg->names);
}

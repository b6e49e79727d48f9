// SPDX-License-Identifier: GPL-2.0
/* Divides the memory among the names, the two spaces and the CPUs' pools. */
#include "store/store.h"

/* In hundredths of shared_memory(). The rest goes to the pools. */
#define NAMES_SHARE 7
#define SPACE_SHARE 41

#define MOST_NAMES (1 << 21)
#define LEAST_SHARED (SZ_2M - 3 * SZ_128K)
#define LEAST_POOL SZ_8K
#define MOST_POOL SZ_8M

/* From here on, memory goes to the pools first, until each has its usual size. */
#define USUAL_SHARED (28 * SZ_1M)
#define USUAL_POOL (3 * SZ_1M / 2)

/* An index has a chain for each so many bytes of rows. */
#define BYTES_PER_CHAIN 256

static u32 usual_names(size_t shared)
{
	return rounddown_pow_of_two(min_t(
		size_t, shared / 100 * NAMES_SHARE / SF_NAME_COST, MOST_NAMES));
}

size_t sf_store_least_memory(u32 nr_tables, u32 nr_names, u32 nr_pools)
{
	return nr_tables * sizeof(struct sf_table_state) + LEAST_SHARED +
	       sf_less(nr_names, usual_names(LEAST_SHARED)) * SF_NAME_COST +
	       4 * (size_t)nr_pools * LEAST_POOL;
}

/* What the shares leave is enough for the pools of a few CPUs. */
static size_t shared_memory(size_t memory, u32 nr_pools)
{
	return memory - min_t(size_t, sf_less(memory, USUAL_SHARED),
			      sf_less(nr_pools, SF_FEW_CPUS) * USUAL_POOL);
}

/* Puts @index at the start of @memory, and returns its size. */
static size_t init_index(struct sf_index *index, void *memory, size_t size)
{
	index->chains = memory;
	index->mask = rounddown_pow_of_two(size / BYTES_PER_CHAIN) - 1;
	return (index->mask + 1) * sizeof(*index->chains);
}

static int init_space(struct sf_store *store, u32 space, size_t size)
{
	void *next = vzalloc(size);
	u32 table, shares = 0;
	size_t index_size;

	store->spaces[space] = next;
	if (!next)
		return -ENOMEM;
	store->allocated += size;
	index_size = init_index(&store->indexes[space], next, size);
	next += index_size;

	for (table = 0; table < store->nr_tables; table++)
		shares += store->tables[table].is.share;
	for (table = 0; table < store->nr_tables; table++) {
		struct sf_table_state *state = &store->tables[table];

		state->arenas[space].base = next;
		state->arenas[space].size = round_down(
			(size - index_size) / shares * state->is.share, 64);
		next += state->arenas[space].size;
	}
	return 0;
}

/**
 * sf_store_init() - allocate a store
 * @store: zeroed
 * @nr_tables: at most SF_SECOND_SLOT
 * @describe: fills in what each table is
 * @nr_names: the least room in the dictionary; a power of two
 * @memory: the budget; at least sf_store_least_memory()
 * @nr_pools: how many of the CPUs that the caller will add have a pool
 *
 * Return: 0 or -ENOMEM. The caller calls sf_store_free() in any case.
 */
int sf_store_init(struct sf_store *store, u32 nr_tables,
		  void (*describe)(u32 table, struct sf_store_table *is),
		  u32 nr_names, size_t memory, u32 nr_pools)
{
	size_t fixed = nr_tables * sizeof(*store->tables);
	size_t space_size, shared = shared_memory(memory - fixed, nr_pools);
	u32 i, usual = usual_names(shared);

	nr_names = max(nr_names, usual);
	shared -= (nr_names - usual) * SF_NAME_COST;
	space_size = round_down(shared / 100 * SPACE_SHARE, SZ_4K);
	raw_spin_lock_init(&store->lock);
	for (i = 0; i < SF_NR_ROW_LOCKS; i++)
		raw_spin_lock_init(&store->row_locks[i].lock);
	store->tables = vzalloc(fixed);
	if (!store->tables)
		return -ENOMEM;
	store->nr_tables = nr_tables;
	for (i = 0; i < nr_tables; i++)
		describe(i, &store->tables[i].is);

	store->allocated = fixed + nr_names * SF_NAME_COST;
	store->names_allowed = nr_names / 4 * 3;
	if (sf_names_init(&store->names, nr_names) ||
	    init_space(store, 0, space_size) ||
	    init_space(store, 1, space_size))
		return -ENOMEM;

	/* The cap keeps a small machine from taking all of a big budget. */
	store->pool_size = min((memory - store->allocated) / nr_pools,
			       max_t(size_t, MOST_POOL, memory / 8));
	store->pool_size = round_down(store->pool_size, SZ_4K);
	return sf_store_add_cpu(store, &store->sweeper, false, NUMA_NO_NODE);
}

/**
 * sf_store_cpu_restart() - make a CPU write to the present space
 * @cpu: is not in the middle of an update
 * @uses_pool: whether it may; its pool is then zeroed
 */
void sf_store_cpu_restart(struct sf_store_cpu *cpu, bool uses_pool)
{
	memset(cpu->cache, 0xff, sizeof(cpu->cache));
	cpu->space = cpu->store->nr_sweeps & 1;
	cpu->uses_pool = uses_pool && cpu->pool.size;
	if (cpu->uses_pool)
		cpu->pool.used =
			init_index(&cpu->index, cpu->pool.base, cpu->pool.size);
}

/* @cpu is zeroed. Its pool, if it is to have one, lies on @node. */
int sf_store_add_cpu(struct sf_store *store, struct sf_store_cpu *cpu,
		     bool with_pool, int node)
{
	cpu->store = store;
	cpu->multiplier = get_random_u64() | 1;
	cpu->next = store->cpus;
	store->cpus = cpu;
	if (with_pool && store->pool_size) {
		if (sf_arena_init(&cpu->pool, store->pool_size, node))
			return -ENOMEM;
		store->allocated += store->pool_size;
	}
	sf_store_cpu_restart(cpu, true);
	return 0;
}

void sf_store_free(struct sf_store *store)
{
	struct sf_store_cpu *cpu;

	for (cpu = store->cpus; cpu; cpu = cpu->next)
		vfree(cpu->pool.base);
	vfree(store->spaces[0]);
	vfree(store->spaces[1]);
	vfree(store->tables);
	sf_names_free(&store->names);
}

// SPDX-License-Identifier: GPL-2.0
/* Finds and makes rows. All but the reading at the end may run inside a probe. */
#include "store/rows.h"

/* The misses that earn a key a row, until a sweep has seen the table's total. */
#define FIRST_PATIENCE 32

/* Keys such as "(other) from CPU 3 to 7" may take this part of a table. */
#define OTHER_PART 4

/* The updates under a lock that earn a row a place in the reserve of a pool. */
#define BUSY_UPDATES 64

/* Flipped in a cached tag if the row is a shared one, which needs its lock. */
#define TAG_OF_SHARED BIT(63)

static const struct sf_store_table *table_of(const struct sf_store *store,
					     const struct sf_key *key)
{
	return &store->tables[key->table].is;
}

static void copy_key(struct sf_key *to, const struct sf_key *from)
{
	memcpy(to, from, sf_key_size(from));
}

static void key_to_parent(const struct sf_store *store, struct sf_key *key)
{
	key->count -= table_of(store, key)->nr_words;
	key->table = table_of(store, key)->parent;
}

/* A bit for each word of @key that is a name, its parents' words aside. */
static u32 own_names(const struct sf_store *store, const struct sf_key *key)
{
	const struct sf_store_table *is = table_of(store, key);

	if (!is->nr_words)
		return is->names & (BIT(key->count) - 1);
	return is->names << (key->count - is->nr_words);
}

#define for_each_name(i, store, key)             \
	for ((i) = 0; (i) < (key)->count; (i)++) \
		if (own_names(store, key) & BIT(i))

void sf_key_to_other(const struct sf_store *store, struct sf_key *key)
{
	u32 i;

	for_each_name(i, store, key)
		key->words[i] = SF_OTHER;
}

bool sf_key_is_other(const struct sf_store *store, const struct sf_key *key)
{
	u32 i;

	for_each_name(i, store, key)
		if (key->words[i] != SF_OTHER)
			return false;
	return own_names(store, key);
}

/* By the names' texts, since a name that comes back has another id. */
u32 sf_key_cell(const struct sf_store *store, const struct sf_key *key)
{
	u32 i, names = own_names(store, key);
	u64 hash = 0;

	for (i = 0; i < key->count; i++) {
		u32 word = key->words[i];

		if (names & BIT(i))
			word = READ_ONCE(
				sf_name_slot(&store->names, word)->hash);
		hash = (hash + word) * GOLDEN_RATIO_64;
	}
	return hash >> (64 - ilog2(SF_NR_CELLS));
}

static struct sf_row **chain_of(const struct sf_index *index,
				const struct sf_key *key)
{
	u64 hash = key->table;
	u32 i;

	for (i = 0; i < key->count; i++)
		hash = (hash + (hash >> 32) + key->words[i]) * GOLDEN_RATIO_64;
	return &index->chains[hash >> 32 & index->mask];
}

static bool is_same_key(const struct sf_key *a, const struct sf_key *b)
{
	u32 i = a->count;

	if (a->table != b->table || i != b->count)
		return false;
	while (i--)
		if (a->words[i] != b->words[i])
			return false;
	return true;
}

static struct sf_row *search(struct sf_row **chain, const struct sf_key *key,
			     u32 *steps)
{
	/* Pairs with the release in link_row(). */
	struct sf_row *row = smp_load_acquire(chain);

	for (*steps = 0; row && !is_same_key(row->key, key); ++*steps)
		row = row->chain;
	return row;
}

struct sf_row *sf_row_find(const struct sf_index *index,
			   const struct sf_key *key)
{
	u32 steps;

	return search(chain_of(index, key), key, &steps);
}

static void link_row(struct sf_row **list, struct sf_row *row,
		     struct sf_row **link)
{
	*link = *list;
	smp_store_release(list, row); /* readers take no lock */
}

static void ask_for_sweep(struct sf_store *store, enum sf_urgency urgency)
{
	if (READ_ONCE(store->asked) >= urgency || !store->ask_for_sweep)
		return;
	WRITE_ONCE(store->asked, urgency);
	store->ask_for_sweep(store->asker_data);
}

/* As sf_names_add(), and asks for a sweep before the dictionary is full. */
u32 sf_store_name(struct sf_store *store, const char *text,
		  bool may_use_reserve)
{
	u32 id = sf_names_add(&store->names, text, may_use_reserve);

	if (READ_ONCE(store->names.nr_asked) > READ_ONCE(store->names_allowed))
		ask_for_sweep(store, SF_SWEEP_NOW);
	return id;
}

/* A shared row's key follows its sums. */
static size_t shared_size(u32 size, const struct sf_key *key)
{
	return sizeof(struct sf_row) + size + round_up(sf_key_size(key), 8);
}

static struct sf_row *make_row(struct sf_store *store, u32 space,
			       const struct sf_key *key, struct sf_row *parent,
			       size_t limit)
{
	struct sf_table_state *owner = sf_owner_of(store, key->table);
	struct sf_row **chain = chain_of(&store->indexes[space], key), *row;
	const struct sf_store_table *is = table_of(store, key);
	u32 steps, size = is->size_of ? is->size_of(key) : is->size;
	struct sf_arena *arena = &owner->arenas[space];
	bool is_other = sf_key_is_other(store, key);
	size_t end;

	if (READ_ONCE(arena->used) + shared_size(size, key) > limit ||
	    (is_other &&
	     READ_ONCE(owner->of_other[space]) > arena->size / OTHER_PART))
		return NULL;
	raw_spin_lock(&store->lock);
	row = search(chain, key, &steps);
	end = arena->used + shared_size(size, key);
	if (!row && steps < SF_MAX_PROBES && end <= limit) {
		row = arena->base + arena->used;
		row->key = (void *)row->sums + size;
		copy_key((void *)row->key, key);
		row->above = parent;
		row->size = size;
		row->born = READ_ONCE(store->nr_sweeps);
		row->lock =
			&store->row_locks[end / 8 % (SF_NR_ROW_LOCKS - 1)].lock;
		if (is_other)
			WRITE_ONCE(owner->of_other[space],
				   owner->of_other[space] + end - arena->used);
		/* Pairs with sf_rows_of(). */
		smp_store_release(&arena->used, end);
		if (parent)
			link_row(&parent->children, row, &row->sibling);
		link_row(chain, row, &row->chain);
	}
	raw_spin_unlock(&store->lock);
	return row;
}

/**
 * sf_row_add() - find or make a key's shared row, and that of its parent
 * @store: the store
 * @space: 0 or 1
 * @key: the key
 * @may_use_reserve: whether it may have the last eighth of its table. A row that
 *	uses its parent's memory always may.
 *
 * Context: interrupts are off.
 * Return: the row; NULL if there is no room, or one of its names has gone.
 */
struct sf_row *sf_row_add(struct sf_store *store, u32 space,
			  const struct sf_key *key, bool may_use_reserve)
{
	struct sf_arena *arena = &sf_owner_of(store, key->table)->arenas[space];
	struct sf_row *row = sf_row_find(&store->indexes[space], key);
	const struct sf_store_table *is = table_of(store, key);
	struct sf_row *parent = NULL;
	struct sf_key above;
	u32 i;

	lockdep_assert_irqs_disabled();
	if (row)
		return row;
	if (is->has_parent) {
		copy_key(&above, key);
		key_to_parent(store, &above);
		/* Tables are at most three deep. */
		parent = sf_row_add(store, space, &above, may_use_reserve);
		if (!parent)
			return NULL;
	}
	for_each_name(i, store, key)
		if (!sf_name_use(&store->names, key->words[i]))
			return NULL;
	return make_row(store, space, key, parent,
			may_use_reserve || !is->share ?
				arena->size :
				sf_reserve_start(arena));
}

/* Counts the miss, unless it has earned the key a row from the reserve. */
static struct sf_row *turn_away(struct sf_store_cpu *cpu,
				const struct sf_key *key)
{
	struct sf_table_state *owner = sf_owner_of(cpu->store, key->table);
	u32 patience = READ_ONCE(owner->patience);
	struct sf_store *store = cpu->store;
	struct sf_key weighed;
	struct sf_row *row;
	atomic64_t *misses;

	copy_key(&weighed, key);
	if (!table_of(store, key)->share)
		key_to_parent(store, &weighed);
	misses = &owner->new_misses[sf_key_cell(store, &weighed)];

	if (!patience)
		ask_for_sweep(store, SF_SWEEP_NOW);
	if (atomic64_read(misses) >= (patience ?: FIRST_PATIENCE)) {
		ask_for_sweep(store, SF_SWEEP_NOW);
		row = sf_row_add(store, cpu->space, key, true);
		if (row)
			return row;
	}
	atomic64_inc(misses);
	row = sf_row_find(&store->indexes[cpu->space], &weighed);
	if (row)
		atomic64_inc(&row->missed_since);
	sf_count(cpu, table_of(store, key)->loss);
	return NULL;
}

static struct sf_row *find_or_add(struct sf_store_cpu *cpu,
				  const struct sf_key *key)
{
	struct sf_store *store = cpu->store;
	struct sf_arena *arena =
		&sf_owner_of(store, key->table)->arenas[cpu->space];
	struct sf_row *row = sf_row_find(&store->indexes[cpu->space], key);

	if (row)
		return row;
	row = sf_row_add(store, cpu->space, key, sf_key_is_other(store, key));
	if (!row)
		return sf_key_is_other(store, key) ? NULL : turn_away(cpu, key);
	/* Its parent has a row, so that is to stay whole. */
	if (!table_of(store, key)->share &&
	    READ_ONCE(arena->used) > arena->size / 16 * 15)
		ask_for_sweep(store, SF_SWEEP_SOON);
	return row;
}

/* Returns the key's per-CPU row, or else its shared row, or NULL. */
static struct sf_row *look_up(struct sf_store_cpu *cpu,
			      const struct sf_key *key, bool is_busy)
{
	struct sf_row *shared, *row, **chain;
	u32 steps;

	if (!cpu->uses_pool)
		return find_or_add(cpu, key);
	chain = chain_of(&cpu->index, key);
	row = search(chain, key, &steps);
	if (row)
		return row;
	shared = find_or_add(cpu, key);
	if (shared && steps < SF_MAX_PROBES &&
	    (is_busy || cpu->pool.used < sf_reserve_start(&cpu->pool)))
		row = sf_arena_take(&cpu->pool, sizeof(*row) + shared->size);
	if (!row)
		return shared;

	row->key = shared->key;
	row->above = shared;
	link_row(chain, row, &row->chain);
	do {
		row->percpu_row = READ_ONCE(shared->percpu_row);
	} while (cmpxchg(&shared->percpu_row, row->percpu_row, row) !=
		 row->percpu_row);
	return row;
}

static void *lock_shared(struct sf_store_cpu *cpu, void *sums)
{
	sf_count(cpu, SF_COUNT_SHARED);
	raw_spin_lock(sf_head_of(sums)->lock);
	/* sparse cannot follow it to sf_row_done(). */
	__release(sf_head_of(sums)->lock);
	return sums;
}

static bool stays_shared(struct sf_store_cpu *cpu,
			 const struct sf_cached_row *cached)
{
	return cpu->updates[cached - cpu->cache]++ < BUSY_UPDATES;
}

void sf_row_unlock(struct sf_row *row)
{
	__acquire(row->lock);
	raw_spin_unlock(row->lock);
}

/**
 * sf_row_slow() - get the sums of a key of any length
 * @cpu: the caller's
 * @key: the key
 * @tag: by which the cache is to know it
 *
 * Return: the sums, for sf_row_done(). Or NULL, which has been counted as a loss.
 */
void *sf_row_slow(struct sf_store_cpu *cpu, const struct sf_key *key, u64 tag)
{
	struct sf_cached_row *cached = sf_cached_row(cpu, key->table, tag);
	bool is_shared = cached->tag == (tag ^ TAG_OF_SHARED);
	struct sf_row *row;
	void *sums = NULL;

	if (sf_find_cached(cpu, key->table, tag, &sums))
		return sums;
	if (is_shared && stays_shared(cpu, cached))
		return lock_shared(cpu, cached->sums);
	row = look_up(cpu, key, is_shared);
	if (!row)
		return NULL;
	if (!is_shared && cached->tag != U64_MAX)
		*sf_second_slot(cpu, cached) = *cached;
	cpu->updates[cached - cpu->cache] = 0;
	cached->tag = row->lock ? tag ^ TAG_OF_SHARED : tag;
	cached->sums = row->sums;
	return row->lock ? lock_shared(cpu, row->sums) : row->sums;
}

/* As sf_row_slow(), for a caller that has no tag. */
void *sf_row_of_key(struct sf_store_cpu *cpu, const struct sf_key *key)
{
	u64 tag = 1;
	u32 i;

	for (i = 0; i < key->count; i++)
		tag = sf_tag_add(cpu, tag, key->words[i]);
	return sf_row_slow(cpu, key, tag);
}

void *sf_short_row_slow(struct sf_store_cpu *cpu, u32 table, u32 a, u32 b,
			u32 c, u32 d)
{
	const struct sf_store_table *is = &cpu->store->tables[table].is;
	u64 tag = sf_short_tag(cpu, a, b, c, d);
	struct sf_cached_row *cached = sf_cached_row(cpu, table, tag);
	struct sf_key key;
	void *sums;

	if (cached->tag == (tag ^ TAG_OF_SHARED) && stays_shared(cpu, cached))
		return lock_shared(cpu, cached->sums);
	key = (struct sf_key){ table, is->nr_words, { a, b, c, d } };
	if (is->has_parent)
		key.count += cpu->store->tables[is->parent].is.nr_words;
	sums = sf_row_slow(cpu, &key, tag);
	if (sums || is->evict || !is->names)
		return sums;
	sf_key_to_other(cpu->store, &key);
	return sf_row_of_key(cpu, &key);
}

/* Whoever made these rows had added their names before. */
struct sf_rows sf_rows_of(const struct sf_store *store, u32 space, u32 table)
{
	const struct sf_arena *arena =
		&sf_owner_of(store, table)->arenas[space];
	/* Pairs with make_row(). */
	size_t used = smp_load_acquire(&arena->used);

	return (struct sf_rows){ arena->base, arena->base + used, table };
}

/* Returns the first after NULL, and NULL after the last. */
struct sf_row *sf_rows_next(const struct sf_rows *rows,
			    const struct sf_row *row)
{
	do {
		row = row ? (void *)row + shared_size(row->size, row->key) :
			    rows->first;
		sf_give_way();
	} while ((void *)row < rows->end && row->key->table != rows->table);
	return (void *)row < rows->end ? (struct sf_row *)row : NULL;
}

size_t sf_rows_count(const struct sf_rows *rows)
{
	struct sf_row *row;
	size_t count = 0;

	sf_for_each_row(row, rows)
		count++;
	return count;
}

/* Takes no lock: beside a writer, it may see a sample half added. */
void sf_row_add_up(const struct sf_row *shared, size_t offset, void *sums,
		   size_t size)
{
	const struct sf_row *row;
	u64 *to = sums;
	size_t i;

	for (row = shared; row; row = READ_ONCE(row->percpu_row)) {
		for (i = 0; i < size / sizeof(u64); i++)
			to[i] += READ_ONCE(row->sums[offset / sizeof(u64) + i]);
		sf_give_way();
	}
}

static u64 cell_missed(const struct sf_table_state *state, u32 cell)
{
	return state->old_misses[cell] +
	       atomic64_read(&state->new_misses[cell]);
}

/* The most samples that @key can have in (other); or any key, for (other)'s. */
u64 sf_key_missed(const struct sf_store *store, const struct sf_key *key)
{
	const struct sf_table_state *state = &store->tables[key->table];
	u64 most = 0;
	u32 cell;

	if (!sf_key_is_other(store, key) || state->is.has_parent)
		return cell_missed(state, sf_key_cell(store, key));
	for (cell = 0; cell < SF_NR_CELLS; cell++)
		most = max(most, cell_missed(state, cell));
	return most;
}

/* Likewise for a key with a row. What its cell gains later is not its own. */
u64 sf_row_missed(const struct sf_store *store, struct sf_row *row)
{
	if (!row->missed_before || sf_key_is_other(store, row->key))
		row->missed_before = 1 + sf_key_missed(store, row->key);
	return row->missed_before - 1 + atomic64_read(&row->missed_since);
}

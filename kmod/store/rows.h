/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How rows are written and read. A writer has interrupts off, and holds one row
 * at a time:
 *
 *	row = sf_row(cpu, TABLE, first_key, second_key);
 *	row->count++;
 *	sf_row_done(row);
 */
#ifndef _SCHEDFLOW_STORE_ROWS_H
#define _SCHEDFLOW_STORE_ROWS_H

#include "store/store.h"

void *sf_row_slow(struct sf_store_cpu *cpu, const struct sf_key *key, u64 tag);
void *sf_short_row_slow(struct sf_store_cpu *cpu, u32 table, u32 a, u32 b,
			u32 c, u32 d);
void *sf_row_of_key(struct sf_store_cpu *cpu, const struct sf_key *key);
void sf_row_unlock(struct sf_row *row);
u32 sf_store_name(struct sf_store *store, const char *text,
		  bool may_use_reserve);

/*
 * A CPU's cache knows a key by a tag. Up to two words are their own tag. More
 * are hashed to 64 bits, with a multiplier that no user can know.
 */
static __always_inline u64 sf_tag_add(const struct sf_store_cpu *cpu, u64 tag,
				      u32 word)
{
	return (tag + word) * cpu->multiplier;
}

static __always_inline u64 sf_short_tag(const struct sf_store_cpu *cpu, u32 a,
					u32 b, u32 c, u32 d)
{
	return (a | (u64)b << 32) + sf_tag_add(cpu, sf_tag_add(cpu, 0, d), c);
}

/* Equal tags of two tables never share a slot. */
static __always_inline struct sf_cached_row *
sf_cached_row(struct sf_store_cpu *cpu, u32 table, u64 tag)
{
	return &cpu->cache[(tag * GOLDEN_RATIO_64 >> (64 - SF_CACHE_BITS)) ^
			   table];
}

/*
 * Where a key goes when another takes its slot. A hop uses so many rows that in one
 * session out of three, two of them have the same slot.
 */
static __always_inline struct sf_cached_row *
sf_second_slot(struct sf_store_cpu *cpu, const struct sf_cached_row *first)
{
	return &cpu->cache[(first - cpu->cache) ^ SF_SECOND_SLOT];
}

/* Returns whether the key has a per-CPU row in the cache. */
static __always_inline bool sf_find_cached(struct sf_store_cpu *cpu, u32 table,
					   u64 tag, void **sums)
{
	struct sf_cached_row *cached = sf_cached_row(cpu, table, tag);

	/* Few rows need a lock, so lockdep would seldom notice by itself. */
	lockdep_assert_irqs_disabled();
	if (unlikely(cached->tag != tag)) {
		cached = sf_second_slot(cpu, cached);
		if (cached->tag != tag)
			return false;
	}
	*sums = cached->sums;
	return true;
}

static __always_inline void *sf_short_row(struct sf_store_cpu *cpu, u32 table,
					  u32 a, u32 b, u32 c, u32 d)
{
	void *sums = NULL;

	if (likely(sf_find_cached(cpu, table, sf_short_tag(cpu, a, b, c, d),
				  &sums)))
		return sums;
	return sf_short_row_slow(cpu, table, a, b, c, d);
}

#define SF_FOUR_WORDS(a, b, c, d, ...) a, b, c, d

/**
 * sf_row() - get the sums of a key of up to four words, to add to them
 * @cpu: the caller's
 * @table: the table; the key's words follow
 *
 * Return: the key's sums; or, without room, those of (other). NULL if there is
 * no room for those either, or the table has its own way to evict.
 */
#define sf_row(cpu, table, ...) \
	sf_short_row(cpu, table, SF_FOUR_WORDS(__VA_ARGS__, 0, 0, 0))

static __always_inline struct sf_row *sf_head_of(const void *sums)
{
	return (void *)sums - offsetof(struct sf_row, sums);
}

static __always_inline void sf_row_done(void *sums)
{
	if (unlikely(sf_head_of(sums)->lock))
		sf_row_unlock(sf_head_of(sums));
}

static inline struct sf_row *sf_shared_row(const void *sums)
{
	struct sf_row *row = sf_head_of(sums);

	return row->lock ? row : row->above;
}

static inline size_t sf_key_size(const struct sf_key *key)
{
	return offsetof(struct sf_key, words) + key->count * sizeof(u32);
}

/* For the store's own files, and for rows that are to exist from the start. */
struct sf_row *sf_row_find(const struct sf_index *index,
			   const struct sf_key *key);
struct sf_row *sf_row_add(struct sf_store *store, u32 space,
			  const struct sf_key *key, bool may_use_reserve);
void sf_key_to_other(const struct sf_store *store, struct sf_key *key);
bool sf_key_is_other(const struct sf_store *store, const struct sf_key *key);
u32 sf_key_cell(const struct sf_store *store, const struct sf_key *key);

/* The table whose memory @table uses. */
static inline struct sf_table_state *sf_owner_of(const struct sf_store *store,
						 u32 table)
{
	struct sf_table_state *state = &store->tables[table];

	return state->is.share ? state : &store->tables[state->is.parent];
}

/* Beyond this much of an arena, only some keys get a row. */
static inline size_t sf_reserve_start(const struct sf_arena *arena)
{
	return arena->size / 8 * 7;
}

/* Reading. It may sleep, and excludes sweeps, but no writer. */

/* The shared rows that a table had at one moment. */
struct sf_rows {
	void *first, *end;
	u32 table;
};

struct sf_rows sf_rows_of(const struct sf_store *store, u32 space, u32 table);
struct sf_row *sf_rows_next(const struct sf_rows *rows,
			    const struct sf_row *row);
size_t sf_rows_count(const struct sf_rows *rows);

#define sf_for_each_row(row, rows)                    \
	for ((row) = sf_rows_next(rows, NULL); (row); \
	     (row) = sf_rows_next(rows, row))

/* A row is filled in before the store that links it. */
#define sf_for_each_child(child, row)                       \
	for ((child) = READ_ONCE((row)->children); (child); \
	     (child) = (child)->sibling)

void sf_row_add_up(const struct sf_row *shared, size_t offset, void *sums,
		   size_t size);

/* Adds @member of the shared row @row, and of its per-CPU rows, to *@sums. */
#define sf_add_up(row, type, member, sums) \
	sf_row_add_up(row, offsetof(type, member), sums, sizeof(*(sums)))

u64 sf_key_missed(const struct sf_store *store, const struct sf_key *key);
u64 sf_row_missed(const struct sf_store *store, struct sf_row *row);

#endif /* _SCHEDFLOW_STORE_ROWS_H */

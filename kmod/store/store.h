/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store adds up numbers by key, on many CPUs at once, in bounded memory. It
 * does not know what they mean.
 *
 * Rows. A key is a table and a few 32-bit words, of which some are ids of names.
 * Its first sample gives it a shared row. Each CPU that samples it then draws a
 * per-CPU row from its own pool, and adds to that without a lock. A reader adds
 * them all up. A CPU whose pool is empty locks the shared row instead, which is
 * slower and loses nothing. The pool's last eighth is kept for rows that are busy.
 *
 * Parents. A table can have a parent, whose key is the start of its own. Such a
 * row is listed under its parent's, and goes when that goes.
 *
 * Overflow. A key without room is turned away, and its caller adds to the key of
 * (other), so that totals stay exact. The store counts such misses in 1,024
 * cells, by the hash of the key, and so knows the most that any key has missed.
 * The last eighth of a table is kept for keys that miss often. A sweep then makes
 * room: it moves the rows that matter to a second space, and adds the light ones
 * to (other). See sweep.c.
 *
 * For example, with room for 400 rows:
 *
 *	1. 3,000 keys get one sample each. The first 350 get a row.
 *	2. Key K comes. Its cell has 3 misses already, and with 5 of its own that
 *	   makes 8. So its 6th sample gets a row, and asks for a sweep.
 *	3. The sweep adds 150 rows of one sample to (other), and keeps K's.
 *	4. K has 10,000 samples in the end. Its row shows 9,995, and that at most
 *	   8 more are in (other).
 */
#ifndef _SCHEDFLOW_STORE_STORE_H
#define _SCHEDFLOW_STORE_STORE_H

#include "store/names.h"
#include "store/util.h"

#define SF_KEY_WORDS 22
#define SF_MOST_SUMS SZ_16K /* bytes in a row */

struct sf_key {
	u32 table;
	u32 count;
	u32 words[SF_KEY_WORDS]; /* a row keeps only the first @count */
};

/* Constant once it is in an index, but where noted. */
struct sf_row {
	struct sf_row *chain; /* in that index */
	const struct sf_key *key;
	struct sf_row
		*above; /* a shared row's parent; a per-CPU row's shared row */
	struct sf_row *percpu_row; /* a list, pushed by cmpxchg() */
	struct sf_row *children, *sibling; /* pushed under the store's lock */
	atomic64_t missed_since; /* samples that its children had no room for */

	/* These three belong to whoever reads or sweeps the store. */
	u64 missed_before; /* plus 1; 0 until somebody has asked */
	u64 samples_seen; /* at the last sweep */
	u8 fate;

	u16 size; /* of the sums */
	u32 born; /* the number of sweeps before it */
	raw_spinlock_t *lock; /* of a shared row's sums; NULL in a per-CPU row */
	u64 sums[];
};

struct sf_store_cpu;

/* How much a row matters. */
struct sf_weight {
	u64 samples;
	u64 ns;
};

struct sf_store_table {
	u32 nr_words; /* that its key adds to its parent's; 0 for any number */
	u32 names; /* a bit for each of those that is the id of a name */
	bool has_parent;
	u32 parent; /* comes earlier among the tables */
	u32 size; /* of the sums, unless there is @size_of */
	u32 (*size_of)(const struct sf_key *key);

	/* Of the memory. With 0 it uses its parent's, and weighs nothing itself. */
	u32 share;
	enum sf_counter loss;

	/* A bit for each of the sums that are its weight, unless there is @weigh. */
	u64 samples, ns;
	struct sf_weight (*weigh)(const struct sf_row *row);
	u32 misses_per_sample; /* if it takes several updates */
	bool grows; /* its rows' children use its memory */
	bool spares_live; /* a row is not idle while its first name is in use */

	/*
	 * Optional, with interrupts off. @merge adds @sums to a row in the new
	 * space. @evict puts them somewhere else, in place of the key whose own
	 * names are all SF_OTHER.
	 */
	void (*merge)(void *to, const void *sums, const struct sf_key *key);
	void (*evict)(struct sf_store_cpu *cpu, const struct sf_row *row,
		      const void *sums, bool keeps_parent);
};

#define SF_NR_CELLS 1024

struct sf_table_state {
	struct sf_store_table is;
	struct sf_arena arenas[2]; /* by space; drawn on under the store's lock */
	size_t of_other[2]; /* likewise: the bytes of them that (other) has */
	u32 patience; /* the misses that earn a key a row; 0 until the first sweep */
	atomic64_t new_misses[SF_NR_CELLS]; /* since the last sweep */
	u64 old_misses[SF_NR_CELLS]; /* for readers and sweeps alone */
};

struct sf_index {
	struct sf_row **chains; /* written with release order */
	u32 mask;
};

#define SF_CACHE_BITS 10
/* Above the tables' numbers. Not the top bit, which the tag of a shared row flips. */
#define SF_SECOND_SLOT BIT(SF_CACHE_BITS - 2)
#define SF_NR_ROW_LOCKS 64

/* Written by its own CPU alone, with interrupts off. Any CPU may read sums. */
struct sf_store_cpu {
	/* The rows last used, so that they are found at once among any number. */
	struct sf_cached_row {
		u64 tag;
		void *sums;
	} cache[1 << SF_CACHE_BITS];
	u8 updates[1 << SF_CACHE_BITS]; /* of each, if it is a shared row */
	u64 multiplier; /* for tags; odd and secret */
	struct sf_store *store;
	u32 space; /* the one that it writes to */
	bool uses_pool; /* else a sweep is reading or clearing it */
	struct sf_arena pool; /* starts with @index */
	struct sf_index index;
	u64 counters[SF_NR_COUNTERS];
	struct sf_store_cpu *next; /* set before any CPU writes */
};

enum sf_urgency {
	SF_SWEEP_NEVER,
	SF_SWEEP_SOON,
	SF_SWEEP_NOW
};

/* Readers and sweeps exclude each other; their caller sees to that. */
struct sf_store {
	struct sf_table_state *tables;
	u32 nr_tables;
	u32 nr_sweeps; /* its lowest bit is the present space */
	struct sf_index indexes[2];
	void *spaces[2];
	struct sf_store_cpu *cpus;
	size_t pool_size; /* of each CPU that has one */
	size_t allocated;
	u32 names_allowed; /* new ones, until the next sweep is due */
	bool names_are_short;

	/* Optional, and called with interrupts off: have the store swept. */
	void (*ask_for_sweep)(void *data);
	void *asker_data;
	enum sf_urgency asked; /* since the last sweep ended */

	struct sf_names names;
	/* For adding shared rows. Taken with interrupts off. */
	raw_spinlock_t lock ____cacheline_aligned;
	struct {
		/* Taken with interrupts off, one at a time. */
		raw_spinlock_t lock;
	} ____cacheline_aligned row_locks[SF_NR_ROW_LOCKS];
	struct sf_store_cpu sweeper; /* has no pool */
};

/* Each CPU beyond these needs memory of its own. */
#define SF_FEW_CPUS 4

size_t sf_store_least_memory(u32 nr_tables, u32 nr_names, u32 nr_pools);
int sf_store_init(struct sf_store *store, u32 nr_tables,
		  void (*describe)(u32 table, struct sf_store_table *is),
		  u32 nr_names, size_t memory, u32 nr_pools);
int sf_store_add_cpu(struct sf_store *store, struct sf_store_cpu *cpu,
		     bool with_pool, int node);
void sf_store_cpu_restart(struct sf_store_cpu *cpu, bool uses_pool);
void sf_store_free(struct sf_store *store);

static inline void sf_count(struct sf_store_cpu *cpu, enum sf_counter counter)
{
	cpu->counters[counter]++;
}

#endif /* _SCHEDFLOW_STORE_STORE_H */

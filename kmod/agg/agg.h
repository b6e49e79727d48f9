/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where samples are summed.
 *
 * A key names a role, an edge, a culprit or a path. Its first sample gives it
 * a shared row, in a dictionary that only grows. Each CPU that samples it then
 * draws a twin of that row from its own pool, and updates it without a lock; a
 * reader adds them up. A CPU whose pool is empty updates the shared row under
 * a lock. Only a key that found no room for a shared row goes to (other), on
 * every CPU alike, so a row is either complete or absent. Only a table's very
 * last rows can miss a few samples, of a CPU that asked as they were being made.
 *
 * A path's samples are summed by how long they took: it has a band for each
 * bucket of its histogram that is in use, so that the slowest can be told apart
 * afterwards. A band has a part for each thing that its samples noted, such as
 * a hop's culprit. Only a sample whose band found no room goes to the path's
 * own row.
 */
#ifndef _SCHEDFLOW_AGG_AGG_H
#define _SCHEDFLOW_AGG_AGG_H

#include <schedflow/counts.h>

#include "agg/names.h"

/* Each has its own arena, so that a flood of paths cannot crowd out roles. */
enum sf_table_id {
	SF_TABLE_ROLE,
	SF_TABLE_EDGE,
	SF_TABLE_FLOW,
	SF_TABLE_CULPRIT, /* from here on, no table has a row for (other) */
	SF_TABLE_PREFIX, /* of paths; these rows hold no sums */
	SF_TABLE_BAND,
	SF_TABLE_PART,
	SF_TABLE_HOP_PAIR, /* the parts that name two CPUs */
	SF_TABLE_MOVE,
	SF_TABLE_PAIR,
	SF_TABLE_WASTE,
	SF_TABLE_PREEMPTION,
	SF_TABLE_COUNTS,
	SF_NR_TABLES
};

/* Constant once the row is published, but for @twin and @children. */
struct sf_row {
	u64 key;
	raw_spinlock_t *lock; /* in a shared row; NULL in a twin */
	struct sf_row *twin; /* the list of twins; pushed by cmpxchg() */
	struct sf_row *next; /* among the shared rows of a table or a parent */
	union {
		/* A path's bands, or a band's parts; pushed by cmpxchg(). */
		struct sf_row *children;
		struct sf_row *shared; /* in a twin */
	};
};

struct sf_table {
	struct sf_arena arena;
	struct sf_row *rows; /* those without a parent; pushed by cmpxchg() */
};

#define SF_NR_ROW_LOCKS 64

struct sf_row_lock {
	/* Taken with interrupts off, inside every other lock, one at a time. */
	raw_spinlock_t lock;
} ____cacheline_aligned;

struct sf_twin_slot {
	u64 key;
	struct sf_row *row;
};

#define SF_RECENT_BITS 10
#define SF_TWINLESS_BITS 7

/* Written by its own CPU alone, with interrupts off. Any CPU may read sums. */
struct sf_agg_cpu {
	struct sf_twin_slot *twins; /* open addressing, at most half full */
	u32 twin_shift;
	u32 twins_left;
	struct sf_agg *agg;
	struct sf_arena pool;
	u64 counters[SF_NR_COUNTERS];
	struct sf_agg_cpu *next; /* set before tracing starts */
	/* The twins last used, so that they are found at once among any number. */
	struct sf_row *recent[1 << SF_RECENT_BITS];
	/* Likewise the keys without a twin: their shared row, or NULL for none. */
	struct sf_twin_slot twinless[1 << SF_TWINLESS_BITS];
	u32 rowless_trust; /* times left to believe such a NULL */
};

#define SF_WORST_SIZE(nr_hops)            \
	(sizeof(struct sf_worst_record) + \
	 (nr_hops) * sizeof(struct sf_worst_hop))

enum sf_trigger_state {
	SF_TRIGGER_ARMED,
	SF_TRIGGER_TAKEN,
	SF_TRIGGER_KEPT
};

/* Whoever takes it by cmpxchg() writes the record, once. */
struct sf_trigger {
	u32 state;
	u64 record[SF_WORST_SIZE(SF_MAX_PATH) / sizeof(u64)];
};

struct sf_agg {
	/* Open addressing, at most half full; filled by cmpxchg(). */
	struct sf_row **index;
	u32 index_shift;
	struct sf_names names;
	struct sf_table tables[SF_NR_TABLES];
	struct sf_agg_cpu *cpus;
	size_t pool_size; /* of each CPU that has one */
	size_t allocated;
	struct sf_row_lock locks[SF_NR_ROW_LOCKS];
	struct sf_trigger trigger;
};

/* Each CPU beyond these needs memory of its own. */
#define SF_FEW_CPUS 4

size_t sf_agg_least_memory(u32 nr_pools);
int sf_agg_init(struct sf_agg *agg, size_t memory, u32 nr_pools);
int sf_agg_add_cpu(struct sf_agg *agg, struct sf_agg_cpu *cpu, bool with_pool,
		   int node);
void sf_agg_free(struct sf_agg *agg);

static inline bool sf_has_tripped(const struct sf_agg *agg)
{
	/* Pairs with check_trigger(). */
	return smp_load_acquire(&agg->trigger.state) == SF_TRIGGER_KEPT;
}

static inline void sf_count(struct sf_agg_cpu *cpu, enum sf_counter counter)
{
	cpu->counters[counter]++;
}

#endif /* _SCHEDFLOW_AGG_AGG_H */

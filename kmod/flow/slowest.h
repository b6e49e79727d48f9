/* SPDX-License-Identifier: GPL-2.0 */
/* The slowest samples of each path, and the one that passed stop_above. */
#ifndef _SCHEDFLOW_FLOW_SLOWEST_H
#define _SCHEDFLOW_FLOW_SLOWEST_H

#include "flow/moments.h"
#include "store/store.h"

/* A path's shared row, whose lock guards it. The first two may be read without. */
struct sf_path_row {
	u64 floors[SF_NR_RANKINGS]; /* the ranks to beat */
	u64 count; /* of its samples, up to SF_MIN_SAMPLES */
	u64 records[];
};

/* In place of its path's count, such a record has its rank. */
static inline struct sf_worst_record *sf_slowest_slot(const void *path_row,
						      u32 nr_hops, u32 slot)
{
	return (void *)((struct sf_path_row *)path_row)->records +
	       slot * SF_WORST_SIZE(nr_hops);
}

enum sf_once {
	SF_ONCE_ARMED,
	SF_ONCE_TAKEN,
	SF_ONCE_KEPT
};

/* Whoever takes it by cmpxchg() writes the moment, once. */
struct sf_trigger {
	u32 state; /* enum sf_once */
	struct sf_moment moment;
};

static inline bool sf_has_tripped(const struct sf_trigger *trigger)
{
	/* Pairs with check_trigger(). */
	return smp_load_acquire(&trigger->state) == SF_ONCE_KEPT;
}

u64 sf_path_hash(const struct sf_key *key);
void sf_keep_if_slow(struct sf_engine *engine, struct sf_row *path,
		     const struct sf_sample *sample, u64 *floors);

/* For the store. */
u32 sf_slowest_size(const struct sf_key *key);
void sf_slowest_evict(struct sf_store_cpu *cpu, const struct sf_row *row,
		      const void *sums, bool keeps_parent);
void sf_slowest_merge(void *to, const void *sums, const struct sf_key *key);

#endif /* _SCHEDFLOW_FLOW_SLOWEST_H */

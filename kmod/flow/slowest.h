/* SPDX-License-Identifier: GPL-2.0 */
/* The slowest samples of each path, and the one that passed stop_above. */
#ifndef _SCHEDFLOW_FLOW_SLOWEST_H
#define _SCHEDFLOW_FLOW_SLOWEST_H

#include <schedflow/decisions.h>

#include "flow/token.h"
#include "store/store.h"

struct sf_engine;

/* @nr_hops hops of @token from @first on, which end at @now. */
struct sf_sample {
	enum sf_flow_kind kind;
	const struct sf_token *token;
	u32 first;
	u32 nr_hops;
	u64 now;
};

#define SF_WORST_SIZE(nr_hops)            \
	(sizeof(struct sf_worst_record) + \
	 (nr_hops) * sizeof(struct sf_worst_hop))

#define SF_SLOWEST_PER_PATH 3

/* A path's shared row, whose lock guards it. */
struct sf_path_row {
	u64 floor; /* the least of the slowest */
	u64 records[];
};

static inline struct sf_worst_record *sf_slowest_slot(const void *path_row,
						      u32 nr_hops, u32 slot)
{
	return (void *)((struct sf_path_row *)path_row)->records +
	       slot * SF_WORST_SIZE(nr_hops);
}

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

static inline bool sf_has_tripped(const struct sf_trigger *trigger)
{
	/* Pairs with check_trigger(). */
	return smp_load_acquire(&trigger->state) == SF_TRIGGER_KEPT;
}

u64 sf_keep_if_slow(struct sf_engine *engine, struct sf_row *path,
		    const struct sf_sample *sample);

/* For the store. */
u32 sf_slowest_size(const struct sf_key *key);
void sf_slowest_merge(void *to, const void *sums, const struct sf_key *key);

#endif /* _SCHEDFLOW_FLOW_SLOWEST_H */

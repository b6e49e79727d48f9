/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A moment is one sample, whole, with what its CPUs ran meanwhile. It is too large for
 * each path to have its own, so all paths compete for the places in two galleries: of the
 * slowest samples, and of those with the most scheduler delay.
 */
#ifndef _SCHEDFLOW_FLOW_MOMENTS_H
#define _SCHEDFLOW_FLOW_MOMENTS_H

#include <schedflow/decisions.h>

#include "flow/token.h"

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
#define SF_MOMENT_SLICES 160

enum sf_ranking {
	SF_BY_TIME,
	SF_BY_DELAY,
	SF_NR_RANKINGS
};

/* A rank is a time, plus one of these, or else neither for a process's start or exit. */
#define SF_RANK_RARE (1ULL << 62) /* its path has under SF_MIN_SAMPLES */
#define SF_RANK_USUAL (2ULL << 62)

struct sf_moment {
	u64 rank; /* 0 in a free place */
	u64 path; /* a hash */
	u64 record[SF_WORST_SIZE(SF_MAX_PATH) / sizeof(u64)];
	u64 delay_ns;
	u32 nr_slices;
	struct sf_moment_slice slices[SF_MOMENT_SLICES];
};

struct sf_gallery {
	/* Guards the moments. Taken with interrupts off, and with no row held. */
	raw_spinlock_t lock;
	u32 size;
	u64 spent_until; /* each moment that is taken adds a period to it */
	struct sf_moment *moments;
} ____cacheline_aligned;

#define sf_for_each_moment(moment, gallery) \
	for ((moment) = (gallery)->moments; \
	     (moment) < (gallery)->moments + (gallery)->size; (moment)++)

size_t sf_gallery_memory(u32 max_tasks);
int sf_gallery_init(struct sf_gallery *gallery, u32 max_tasks);

u64 sf_sample_delay(const struct sf_sample *sample);
void sf_describe_sample(const struct sf_engine *engine,
			struct sf_worst_record *record,
			const struct sf_sample *sample);
void sf_take_moment(const struct sf_engine *engine, struct sf_moment *moment,
		    const struct sf_sample *sample);
u64 sf_gallery_offer(const struct sf_engine *engine, struct sf_gallery *gallery,
		     u64 path, u64 rank, const struct sf_sample *sample);
void sf_gallery_promote(struct sf_gallery *gallery, u64 path);
void sf_gallery_forget(struct sf_gallery *gallery, u64 path);

#endif /* _SCHEDFLOW_FLOW_MOMENTS_H */

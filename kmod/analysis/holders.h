/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who held the CPUs during some time, added up by role. The parts add up to that time
 * exactly. Interrupts are off.
 */
#ifndef _SCHEDFLOW_ANALYSIS_HOLDERS_H
#define _SCHEDFLOW_ANALYSIS_HOLDERS_H

#include "analysis/throttle.h"

/* Any further roles count as (earlier). */
#define SF_MOST_HOLDERS 48

struct sf_holder {
	u32 role;
	u64 ns;
	u64 recent_ns; /* of that */
};

/* Scratch for one question at a time. Each CPU has its own. */
struct sf_holders {
	u32 count;
	u32 cursor; /* the CPU to ask first, for a shared queue */
	u64 recent_ns; /* how much more of what is added is the recent part */
	u8 places[64]; /* by a role's lowest bits; only a hint */
	/* The newest first. */
	struct sf_holder items[SF_MOST_HOLDERS + 1];
};

#define sf_for_each_holder(holder, holders) \
	for ((holder) = (holders)->items;   \
	     (holder) < (holders)->items + (holders)->count; (holder)++)

#define SF_NR_MOVES 4

struct sf_move {
	u64 at;
	u32 from; /* the CPU */
};

struct sf_waited {
	struct sf_span span;
	u64 recent_ns;
	const struct sf_cpu *last; /* whose runqueue it was on in the end */
	const struct sf_move *moves; /* the task's last, newest first; or NULL */
	/* NULL, unless any of these CPUs could take it. */
	const unsigned long *allowed;
};

/* The parts are to be added from the end backwards. The last @recent_ns count apart. */
static inline void sf_holders_begin(struct sf_holders *holders, u64 recent_ns)
{
	holders->count = 0;
	holders->recent_ns = recent_ns;
}

void sf_holders_add(struct sf_holders *holders, u32 role, u64 ns);
void sf_holders_add_cpu(struct sf_holders *holders, const struct sf_cpu *cpu,
			struct sf_span span, const struct sf_held_back *held);
void sf_holders_of_wait(struct sf_cpu *cpu, const struct sf_waited *wait);
struct sf_holder *sf_top_holder(struct sf_holders *holders);

#endif /* _SCHEDFLOW_ANALYSIS_HOLDERS_H */

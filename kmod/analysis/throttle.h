/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a bandwidth limit held tasks back on a CPU. A queue is one group of fair
 * tasks on one CPU, known by an opaque key.
 */
#ifndef _SCHEDFLOW_ANALYSIS_THROTTLE_H
#define _SCHEDFLOW_ANALYSIS_THROTTLE_H

#include "compat/base.h"

struct sf_cpu;
struct sf_engine;
struct sf_task;

#define SF_NR_SPANS 64
#define SF_MAX_LIMITS 8

struct sf_span {
	u64 from;
	u64 to;
};

/* Written and read under the lock of the runqueue that the queue is part of. */
struct sf_throttle {
	const void *key; /* set once, by cmpxchg() */
	u64 since; /* 0 unless it is throttled */
	u64 nr_spans; /* ever closed */
	struct sf_span spans[SF_NR_SPANS];
};

struct sf_throttles {
	bool seen; /* set once; until then the probes skip all of this */
	bool measured; /* set before tracing starts */
	u32 shift;
	struct sf_throttle *slots; /* open addressing */
};

/*
 * A CPU's real-time tasks are released only by a periodic timer. If that finds
 * the CPU content with a lower class, any that were waiting for it have been
 * throttled since the last of them ran.
 */
struct sf_rt_throttle {
	u64 passed_over_at; /* written by the timer, on any CPU */
	u64 known_until; /* this and the spans are under the runqueue's lock */
	struct sf_throttle spans;
};

/* What can have held a task back. */
struct sf_limits {
	u64 own_until; /* a deadline task's budget came back then; or 0 */
	u32 count;
	struct sf_throttle *items[SF_MAX_LIMITS]; /* that have ever held */
};

struct sf_task_throttle {
	bool parked; /* (r) it left its CPU because it was throttled */
	u64 elsewhere_ns; /* (r) throttled in this wait, on other CPUs */
	struct sf_limits limits; /* (r) as it left its CPU, for the stop */
};

/* The throttled parts of the wait that is ending. Empty at other times. */
struct sf_held_back {
	u64 ns; /* all together */
	u64 elsewhere_ns; /* before it was moved to this CPU */
	u32 nr_spans;
	struct sf_span spans[SF_NR_SPANS]; /* the rest: apart, and newest first */
};

void sf_throttle_begin(struct sf_cpu *cpu, const void *key, u64 now);
void sf_throttle_end(struct sf_cpu *cpu, const void *key, u64 now);
void sf_limits_add(struct sf_limits *limits, const struct sf_engine *engine,
		   const void *key);
void sf_rt_throttle_update(struct sf_rt_throttle *rt);
bool sf_limits_hold(const struct sf_limits *limits);
void sf_limits_refute(const struct sf_limits *limits, u64 now);
void sf_throttle_migrate(struct sf_cpu *cpu, struct sf_task *task,
			 const struct sf_limits *limits, u64 now);
void sf_throttle_settle(struct sf_cpu *cpu, struct sf_task *task,
			const struct sf_limits *limits, bool goes_on, u64 now);
u64 sf_held_back_ns(const struct sf_held_back *held, u64 from, u64 to);

#endif /* _SCHEDFLOW_ANALYSIS_THROTTLE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a bandwidth limit held tasks back on a CPU. A queue is one group of fair
 * tasks on one CPU, known by an opaque key.
 */
#ifndef _SCHEDFLOW_FLOW_THROTTLE_H
#define _SCHEDFLOW_FLOW_THROTTLE_H

#include "compat/base.h"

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

/* The throttled parts of the wait that is ending. Empty at other times. */
struct sf_held_back {
	u64 ns; /* all together */
	u64 elsewhere_ns; /* before it was moved to this CPU */
	u32 nr_spans;
	struct sf_span spans[SF_NR_SPANS]; /* the rest: apart, and newest first */
};

#endif /* _SCHEDFLOW_FLOW_THROTTLE_H */

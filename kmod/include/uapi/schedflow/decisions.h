/* SPDX-License-Identifier: GPL-2.0 */
/* The records of what the scheduler decided, and of the slowest flows. */
#ifndef _UAPI_SCHEDFLOW_DECISIONS_H
#define _UAPI_SCHEDFLOW_DECISIONS_H

#include "records.h"

/* clang-format off */

/* The closest thing that two CPUs share. */
#define SF_DISTANCES(X)							\
	X(SF_DISTANCE_SMT, "smt")					\
	X(SF_DISTANCE_CACHE, "cache")					\
	X(SF_DISTANCE_NODE, "node")					\
	X(SF_DISTANCE_REMOTE, "remote")

/* Why a task was last moved. */
#define SF_REASONS(X)							\
	X(SF_REASON_OTHER, "other")					\
	X(SF_REASON_WAKE, "wake")					\
	X(SF_REASON_PERIODIC, "periodic")				\
	X(SF_REASON_IDLE, "idle")					\
	X(SF_REASON_ACTIVE, "active")					\
	X(SF_REASON_EXEC, "exec")					\
	X(SF_REASON_AFFINITY, "affinity")				\
	X(SF_REASON_SCHED_EXT, "sched_ext")				\
	X(SF_REASON_REALTIME, "realtime")

/* How a woken task got its CPU. */
#define SF_OUTCOMES(X)							\
	X(SF_FOUND_IDLE, "idle")					\
	X(SF_PREEMPTED, "preempted")					\
	X(SF_QUEUED, "queued")

/* Which CPU that was. */
#define SF_LANDINGS(X)							\
	X(SF_LANDED_BOTH, "both")					\
	X(SF_LANDED_WAKER, "waker")					\
	X(SF_LANDED_PREVIOUS, "previous")				\
	X(SF_LANDED_OTHER, "other")

/* Why it was queued. */
#define SF_HOLDUPS(X)							\
	X(SF_HOLDUP_OTHERS, "others_first")				\
	X(SF_HOLDUP_CLASS, "class")					\
	X(SF_HOLDUP_POLICY, "policy")					\
	X(SF_HOLDUP_SLICE, "slice")					\
	X(SF_HOLDUP_SCHED_EXT, "sched_ext")

#define SF_BACKLOGS(X)							\
	X(SF_BACKLOG_BUSY, "busy")					\
	X(SF_BACKLOG_UNPROMPTED, "unprompted")

enum sf_distance { SF_DISTANCES(SF_AS_ENUM) SF_NR_DISTANCES };
enum sf_reason { SF_REASONS(SF_AS_ENUM) SF_NR_REASONS };
enum sf_outcome { SF_OUTCOMES(SF_AS_ENUM) SF_NR_OUTCOMES };
enum sf_landing { SF_LANDINGS(SF_AS_ENUM) SF_NR_LANDINGS };
enum sf_holdup { SF_HOLDUPS(SF_AS_ENUM) SF_NR_HOLDUPS };
enum sf_backlog { SF_BACKLOGS(SF_AS_ENUM) SF_NR_BACKLOGS };

/* clang-format on */

/*
 * A count of waits, and their time. Longest first, but for those of a flow.
 *
 *	type		owner			first		second
 *	MOVE		role			distance	reason
 *	HOP_MOVE	hop of the last FLOW	distance	reason
 *	PAIR		role			from CPU	to CPU
 *	HOP_PAIR	hop of the last FLOW	from CPU	to CPU
 *	WASTE		role			the idle CPU	0
 *
 * All but WASTE are of waits that ended on another CPU than the task last ran
 * on. HOP_PAIR and WASTE need the option "decisions".
 */
struct sf_waits_record {
	struct sf_record head;
	__u32 owner;
	__u32 first;
	__u32 second;
	__u32 pad;
	__u64 count;
	__u64 ns;
};

/* The samples of the last FLOW in which some hop migrated. Absent if none did. */
struct sf_migrated_record {
	struct sf_record head;
	__u64 count;
	__u64 total_ns;
};

/* Each wakeup has an outcome and a landing, and a queued one a holdup. */
struct sf_wakeup_sums {
	__u64 outcomes[SF_NR_OUTCOMES];
	__u64 latency_ns[SF_NR_OUTCOMES];
	__u64 landings[SF_NR_LANDINGS];
	__u64 holdups[SF_NR_HOLDUPS];
	__u64 delayed; /* the wakee was still on its runqueue from before */
	__u64 slices_read; /* the SLICE holdups that @slice_left_ns is of */
	__u64 slice_left_ns;
};

static inline __u64 sf_wakeups_decided(const struct sf_wakeup_sums *sums)
{
	return sums->outcomes[SF_FOUND_IDLE] + sums->outcomes[SF_PREEMPTED] +
	       sums->outcomes[SF_QUEUED];
}

/* Follows its EDGE. Needs the option "decisions". */
struct sf_wakeups_record {
	struct sf_record head;
	struct sf_wakeup_sums sums;
};

/* The three times end at different moments, so each has its own count. */
struct sf_preemption_sums {
	__u64 count;
	__u64 ran_ns; /* the victim, since it got the CPU */
	__u64 waits;
	__u64 waited_ns; /* until it ran again, on any CPU */
	__u64 holds;
	__u64 held_ns; /* the task that took its place */
};

/* Longest wait first. Needs the option "decisions". */
struct sf_preemption_record {
	struct sf_record head;
	__u32 victim;
	__u32 holder;
	struct sf_preemption_sums sums;
};

/*
 * Evidence that work reaches @role without a wakeup, which hides it from flows.
 *
 * BUSY: in @count of @chances, @peer slept without waking anybody, while the
 * task of @role that it woke last was not asleep.
 * UNPROMPTED: in @count of @chances, @role woke a task of @peer again without
 * having slept.
 */
struct sf_backlog_record {
	struct sf_record head;
	__u32 kind; /* enum sf_backlog */
	__u32 role;
	__u32 peer;
	__u32 pad;
	__u64 count;
	__u64 chances;
	__u64 sleep_ns; /* of @role */
	__u64 life_ns;
};

/* Whether a flow that passes through @role is affected. */
static inline int sf_backlog_affects(const struct sf_backlog_record *backlog,
				     __u32 role)
{
	return role == backlog->role ||
	       (role == backlog->peer && backlog->kind == SF_BACKLOG_BUSY);
}

struct sf_worst_hop {
	__u32 role;
	__u32 tid; /* in the initial namespace; 0 for an interrupt */
	__u32 cpu; /* the last that it ran on; not known of an origin */
	__u32 migrated;
	__u32 culprit; /* SF_ROLE_NONE if it has none */
	__u32 pad;
	__u64 culprit_ns;
	__u64 state_ns[SF_NR_STATES];
};

/*
 * One sample, whole and not rotated. Each hop starts where the one before ends.
 * WORST records are slowest first, but those of rare paths come last. A TRIGGER
 * is the first sample that was slower than the option "stop_above".
 */
struct sf_worst_record {
	struct sf_record head;
	__u32 kind; /* enum sf_flow_kind */
	__u32 nr_hops;
	__u64 end_ns;
	__u64 total_ns;
	__u64 path_count; /* 0 in a TRIGGER, like the next */
	__u64 path_p50_ns;
	struct sf_worst_hop hops[];
};

#endif /* _UAPI_SCHEDFLOW_DECISIONS_H */

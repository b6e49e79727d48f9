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

/* Outcomes and holdups in one list, with EEVDF's reasons in place of "slice" where known. */
#define SF_FATES(X)							\
	X(SF_FATE_IDLE, "idle")						\
	X(SF_FATE_PREEMPTED, "preempted")				\
	X(SF_FATE_OTHERS, "others_first")				\
	X(SF_FATE_CLASS, "class")					\
	X(SF_FATE_POLICY, "policy")					\
	X(SF_FATE_SLICE, "slice")					\
	X(SF_FATE_SCHED_EXT, "sched_ext")				\
	X(SF_FATE_INELIGIBLE, "ineligible")				\
	X(SF_FATE_LATER_DEADLINE, "later_deadline")			\
	X(SF_FATE_NOT_FIRST, "not_first")				\
	X(SF_FATE_PROTECTED, "protected")				\
	X(SF_FATE_NOT_TRIED, "not_tried")

/* How a slice ended. */
#define SF_ENDINGS(X)							\
	X(SF_SLEPT, "slept")						\
	X(SF_YIELDED, "yielded")					\
	X(SF_EXPIRED, "expired")					\
	X(SF_CUT_SHORT, "cut_short")					\
	X(SF_OUTRANKED, "higher_class")

#define SF_BACKLOGS(X)							\
	X(SF_BACKLOG_BUSY, "busy")					\
	X(SF_BACKLOG_UNPROMPTED, "unprompted")

enum sf_distance { SF_DISTANCES(SF_AS_ENUM) SF_NR_DISTANCES };
enum sf_reason { SF_REASONS(SF_AS_ENUM) SF_NR_REASONS };
enum sf_outcome { SF_OUTCOMES(SF_AS_ENUM) SF_NR_OUTCOMES };
enum sf_landing { SF_LANDINGS(SF_AS_ENUM) SF_NR_LANDINGS };
enum sf_holdup { SF_HOLDUPS(SF_AS_ENUM) SF_NR_HOLDUPS };
enum sf_fate { SF_FATES(SF_AS_ENUM) SF_NR_FATES };
enum sf_ending { SF_ENDINGS(SF_AS_ENUM) SF_NR_ENDINGS };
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
 *	INTERRUPT	role			its name	0
 *
 * The first four are of waits that ended on another CPU than the task last ran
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

/* Longest latency first. Needs the option "decisions". */
struct sf_fate_record {
	struct sf_record head;
	__u32 role; /* the wakee */
	__u32 fate;
	__u64 count;
	__u64 ns;
	/* EEVDF's lag, which is negative for a task that has had more than its share. */
	__u64 lags; /* the wakeups that the next two are of */
	__u64 credit_ns; /* the positive ones */
	__u64 debt_ns;
};

/* Most time first. Needs the option "decisions". */
struct sf_slices_record {
	struct sf_record head;
	__u32 role;
	__u32 ending;
	__u64 count;
	__u64 used_ns;
	__u64 grants; /* the slices that @given_ns is of */
	__u64 given_ns;
};

/*
 * Waits under sched_ext, by the dispatch queue in which they began. In a HOP_QUEUE,
 * @owner is a hop of the last FLOW, and a sample counts once, with its first depth.
 */
struct sf_queue_record {
	struct sf_record head;
	__u32 owner; /* a role */
	__u32 queue; /* has a NAME */
	__u64 count;
	__u64 ns;
	__u64 depths; /* the waits that @depth_sum is of */
	__u64 depth_sum; /* the tasks in the queue, this one included */
};

#define SF_EJECTION_WAITS 8
#define SF_STALL_CULPRITS 4

struct sf_stalled_wait {
	__u32 role;
	__u32 tid; /* in the initial namespace */
	__u32 queue; /* the one that it was in at the time */
	__u32 depth; /* 0 if unknown */
	__u64 ns; /* so far, but from the session's start at most */
	__u32 culprits[SF_STALL_CULPRITS]; /* SF_ROLE_NONE after the last */
	__u64 culprit_ns[SF_STALL_CULPRITS];
};

/* The first sched_ext scheduler that the kernel threw out for an error. */
struct sf_ejection_record {
	struct sf_record head;
	__u64 at_ns;
	char reason[256]; /* in the kernel's words; untrusted, and ends with a NUL */
	__u32 nr_waits;
	__u32 pad;
	struct sf_stalled_wait waits[SF_EJECTION_WAITS]; /* the longest first */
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
	__u32 interrupted_ns; /* of its run; stops at its largest value */
	__u64 culprit_ns;
	__u64 state_ns[SF_NR_STATES];
};

/*
 * One sample, whole and not rotated. Each hop starts where the one before ends.
 * WORST records are slowest first, but those of rare paths come last. A TRIGGER
 * is the first sample that was slower than the option "stop_above". DELAYED records
 * are ranked by scheduler delay.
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

/* Where several roles took turns, @role is one that had at least @held_ns. */
struct sf_moment_slice {
	__u64 start_ns;
	__u64 ns;
	__u64 held_ns;
	__u32 role;
	__u32 cpu;
};

/*
 * What the CPUs ran during the sample just before this record, and a little earlier:
 * CPU by CPU, and backwards in time. Each DELAYED has one, and others can. But for a
 * TRIGGER, there are slices only once the session has stopped.
 */
struct sf_moment_record {
	struct sf_record head;
	__u64 end_ns; /* of the sample */
	__u64 delay_ns; /* its own, with that of its receivers during a backlog */
	__u32 nr_slices;
	__u32 pad;
	struct sf_moment_slice slices[];
};

#endif /* _UAPI_SCHEDFLOW_DECISIONS_H */

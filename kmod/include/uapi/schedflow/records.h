/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that the module, the BPF program and the command share.
 *
 * A snapshot is a list of records, from BEGIN to END. Each starts with its
 * type and size, and its size is a multiple of 8. Fields are only ever
 * appended: a reader skips a type that it does not know, and the tail of a
 * record that is longer than it expects. BEGIN gives the length of every
 * array of states. Integers have the byte order of the traced machine. Times
 * are nanoseconds, and stamps are CLOCK_MONOTONIC. Counts and sums are
 * cumulative from the start of the session.
 */
#ifndef _UAPI_SCHEDFLOW_RECORDS_H
#define _UAPI_SCHEDFLOW_RECORDS_H

#include <linux/types.h>

/* Raised only by a change that the rules above cannot absorb. */
#define SF_ABI_VERSION 1

/* A path is an origin and at most SF_MAX_HOPS wakeups. */
#define SF_MAX_HOPS 16
#define SF_MAX_PATH (SF_MAX_HOPS + 1)

/* A path with fewer samples than this ranks behind all others. */
#define SF_MIN_SAMPLES 20

/* A path's tail is the slowest one in this many of its samples, rounded up. */
#define SF_TAIL_PART 100

/* The size of a role's name, with its terminator. */
#define SF_NAME_SIZE 64

/* Each list expands to an enum with SF_AS_ENUM, to names with SF_AS_NAME. */
#define SF_AS_ENUM(id, ...) id,
#define SF_AS_NAME(id, name, ...) name,

/* clang-format off */
#define SF_STATES(X)							\
	X(SF_RUN, "run")						\
	X(SF_SLEEP, "sleep")						\
	X(SF_WAKING, "waking")						\
	X(SF_QUEUE, "queue")						\
	X(SF_PREEMPT, "preempt")					\
	X(SF_YIELD, "yield")						\
	X(SF_THROTTLE, "throttle")					\
	X(SF_PROBE, "probe")						\
	X(SF_BACKLOG, "backlog")					\
	X(SF_DEVICE, "device")						\
	X(SF_BLOCKED, "blocked")					\
	X(SF_LATE, "late")

/* How a wait for a CPU began. A wakeup's wait is waking + queue. */
#define SF_WAITS(X)							\
	X(SF_WAIT_WAKEUP, "wakeup")					\
	X(SF_WAIT_PREEMPT, "preempt")					\
	X(SF_WAIT_YIELD, "yield")

/*
 * What else holds a flow up. The first four divide a backlog by what its receiver
 * did meanwhile. The last is a part of a run.
 */
#define SF_CAUSES(X)							\
	X(SF_CAUSE_WORK, "backlog_work")				\
	X(SF_CAUSE_DELAY, "backlog_delay")				\
	X(SF_CAUSE_SLEEP, "backlog_sleep")				\
	X(SF_CAUSE_UNKNOWN, "backlog_unknown")				\
	X(SF_CAUSE_DEVICE, "device")					\
	X(SF_CAUSE_BLOCKED, "blocked")					\
	X(SF_CAUSE_LATE, "late")					\
	X(SF_CAUSE_INTERRUPT, "interrupted")

#define SF_CHANNEL_KINDS(X)						\
	X(SF_PIPE, "pipe")						\
	X(SF_UNIX, "unix")						\
	X(SF_TCP, "tcp")						\
	X(SF_UDP, "udp")						\
	X(SF_EVENTFD, "eventfd")					\
	X(SF_MARKER, "marker")

#define SF_FLOW_KINDS(X)						\
	X(SF_FLOW_END, "end")						\
	X(SF_FLOW_LOOP, "loop")						\
	X(SF_FLOW_CUT, "cut")

/* The first four belong to a role. The last is of an edge or a channel. */
#define SF_HISTS(X)							\
	X(SF_HIST_WAKEUP, "wakeup_latency")				\
	X(SF_HIST_PREEMPT, "preempt_wait")				\
	X(SF_HIST_MIGRATED, "migrated_wait")				\
	X(SF_HIST_RUN, "run_length")					\
	X(SF_HIST_FLOW, "flow_time")					\
	X(SF_HIST_ROW, "wait")

/* Name, whether it is a loss, and what it counts, with the cure if any. */
#define SF_COUNTERS(X)							\
	X(SF_COUNT_UNTRACKED, "untracked_events", 1,			\
	  "events of tasks that the task table had no room for; raise max_tasks") \
	X(SF_COUNT_OTHER_NAMES, "other_names", 1,			\
	  "tasks or interrupts named (other) for lack of room; raise memory") \
	X(SF_COUNT_OTHER_ROLES, "other_roles", 1,			\
	  "role samples put in (other) for lack of room; raise memory")	\
	X(SF_COUNT_OTHER_EDGES, "other_edges", 1,			\
	  "edge samples put in (other) for lack of room; raise memory")	\
	X(SF_COUNT_OTHER_CULPRITS, "other_culprits", 1,			\
	  "culprit samples put in (other) for lack of room; raise memory") \
	X(SF_COUNT_OTHER_FLOWS, "other_flows", 1,			\
	  "flow samples put in (other) for lack of room; raise memory")	\
	X(SF_COUNT_MISSED, "missed_events", 1,				\
	  "changes of state that no tracepoint announced")		\
	X(SF_COUNT_CLAMPED, "clock_clamps", 0,				\
	  "times that the clock stepped back and was held still")	\
	X(SF_COUNT_EARLY_WAKEUPS, "woken_before_sleep", 0,		\
	  "wakeups of a task that had not gone to sleep yet")		\
	X(SF_COUNT_SHARED, "shared_updates", 0,				\
	  "samples that took a lock for lack of a per-CPU row; raise memory") \
	X(SF_COUNT_EVENTS, "live_events", 0,				\
	  "flow and wait events that were emitted")			\
	X(SF_COUNT_STACK_REQUESTS, "stack_requests", 0,			\
	  "waits, wakeups and samples that were due a stack")		\
	X(SF_COUNT_STACKS_LIMITED, "limited_stacks", 1,			\
	  "stacks skipped by the rate limit; raise stack_rate or the threshold") \
	X(SF_COUNT_STACKS_DROPPED, "dropped_stacks", 1,			\
	  "stacks that found no room; raise memory")			\
	X(SF_COUNT_SAMPLES_DROPPED, "dropped_samples", 1,		\
	  "samples that came while the last was pending; lower profile") \
	X(SF_COUNT_TABLES_REFUSED, "refused_tables", 1,			\
	  "unwind tables that found no room; raise table_cache_mb") \
	X(SF_COUNT_UNSAMPLED_CPUS, "unsampled_cpus", 1,			\
	  "CPUs that came online and got no sampling event")		\
	X(SF_COUNT_UNSPLIT_FLOWS, "unsplit_flows", 1,			\
	  "flow samples with no room for a hop's culprits or moves; raise memory") \
	X(SF_COUNT_CROWDED_FLOWS, "crowded_flows", 1,			\
	  "flow samples with over 64 culprits and moves, the rest being (other); raise culprit_min") \
	X(SF_COUNT_UNKEPT_DECISIONS, "unkept_decisions", 1,		\
	  "the scheduler's decisions with no room under their role; raise memory") \
	X(SF_COUNT_UNPAIRED, "unpaired_migrations", 1,			\
	  "migrations with no room in their role's counts from CPU to CPU; raise memory") \
	X(SF_COUNT_SLEEPERS_MOVED, "sleepers_moved", 0,			\
	  "moves of a sleeping task, which are charged to no wait or flow") \
	X(SF_COUNT_UNSEEN_THROTTLES, "unseen_throttles", 1,		\
	  "waits whose throttled part is not all known; raise max_tasks") \
	X(SF_COUNT_UNCOUNTED_SLICES, "uncounted_slices", 1,		\
	  "slices whose CPU had no counters, or that found no room (raise memory)") \
	X(SF_COUNT_FILES_REFUSED, "refused_files", 1,			\
	  "walks into a file with no room (raise memory), that kept changing, or while its user had 32 being read") \
	X(SF_COUNT_WALKS_REFUSED, "refused_walks", 1,			\
	  "user stacks left out since too many walks were asleep; raise memory or lower table_wait") \
	X(SF_COUNT_SAMPLING_PAUSES, "sampling_pauses", 1,		\
	  "times that perf paused the sampled event; sample less often, or raise perf_event_max_sample_rate") \
	X(SF_COUNT_OTHER_ROWS, "other_rows", 1,				\
	  "samples of further tables put in (other) for lack of room; raise memory") \
	X(SF_COUNT_UNFOLLOWED, "unfollowed_flows", 1,			\
	  "wakeups that carried no flow, since too many were open; raise max_tasks") \
	X(SF_COUNT_SWEEPS, "sweeps", 0,					\
	  "times that light rows were moved to (other) to make room")	\
	X(SF_COUNT_UNSAMPLED, "unsampled_messages", 0,			\
	  "messages left out at random, for which others count more")	\
	X(SF_COUNT_UNMATCHED, "unmatched_receives", 0,			\
	  "receives of data whose send was not seen, or was left out")	\
	X(SF_COUNT_NO_CHANNEL, "unfollowed_messages", 1,		\
	  "messages that found no room for a channel or a flow; raise max_tasks") \
	X(SF_COUNT_OTHER_QUEUES, "other_queues", 1,			\
	  "waits in a dispatch queue named (other), since up to 1024 get names")

#define SF_AS_IS_LOSS(id, name, is_loss, help) is_loss,
#define SF_AS_HELP(id, name, is_loss, help) help,

enum sf_state { SF_STATES(SF_AS_ENUM) SF_NR_STATES };
enum sf_wait { SF_WAITS(SF_AS_ENUM) SF_NR_WAITS };
enum sf_cause { SF_CAUSES(SF_AS_ENUM) SF_NR_CAUSES };
enum sf_channel_kind { SF_CHANNEL_KINDS(SF_AS_ENUM) SF_NR_CHANNEL_KINDS };
enum sf_flow_kind { SF_FLOW_KINDS(SF_AS_ENUM) SF_NR_FLOW_KINDS };
enum sf_hist_id { SF_HISTS(SF_AS_ENUM) SF_NR_HISTS };
enum sf_counter { SF_COUNTERS(SF_AS_ENUM) SF_NR_COUNTERS };
/* clang-format on */

/* The states that only flows have. To a role, they are sleep or another's time. */
#define SF_FLOW_STATES \
	(1U << SF_BACKLOG | 1U << SF_DEVICE | 1U << SF_BLOCKED | 1U << SF_LATE)

static inline enum sf_state sf_state_of_cause(enum sf_cause cause)
{
	if (cause <= SF_CAUSE_UNKNOWN)
		return SF_BACKLOG;
	if (cause == SF_CAUSE_INTERRUPT)
		return SF_RUN;
	return (enum sf_state)(SF_DEVICE + (cause - SF_CAUSE_DEVICE));
}

/* Scheduler delay, from an array of times by state. */
static inline __u64 sf_delay_ns(const __u64 *state_ns)
{
	return state_ns[SF_WAKING] + state_ns[SF_QUEUE] + state_ns[SF_PREEMPT] +
	       state_ns[SF_THROTTLE];
}

/* The waits of one kind, from an array of times by state. */
static inline __u64 sf_wait_ns(const __u64 *state_ns, enum sf_wait wait)
{
	if (wait == SF_WAIT_WAKEUP)
		return state_ns[SF_WAKING] + state_ns[SF_QUEUE];
	return state_ns[wait == SF_WAIT_PREEMPT ? SF_PREEMPT : SF_YIELD];
}

/* Roles whose id is the same in every session. */
enum sf_fixed_role {
	SF_ROLE_NONE,
	SF_ROLE_OTHER, /* what a full table had no room for */
	SF_ROLE_IDLE, /* culprit: the CPU was idle */
	SF_ROLE_SHORT, /* culprit: waits under the threshold */
	SF_ROLE_EARLIER, /* culprit: what the CPU's history has forgotten */
	SF_ROLE_ELSEWHERE, /* culprit: spent on a CPU that is no longer known */
	SF_ROLE_TIMER,
	SF_ROLE_IRQ_OTHER,
	SF_NR_FIXED_ROLES
};

/* The culprit of the lateness that a timer was allowed. */
#define SF_SLACK_ROLE_NAME "(its timer slack)"

enum sf_record_type {
	SF_RECORD_BEGIN = 1,
	SF_RECORD_END,
	SF_RECORD_OPTION,
	SF_RECORD_NAME,
	SF_RECORD_ROLE,
	SF_RECORD_EDGE,
	SF_RECORD_CULPRIT,
	SF_RECORD_FLOW,
	SF_RECORD_HOP,
	SF_RECORD_HIST,
	SF_RECORD_COUNTER,
	SF_RECORD_FLOW_EVENT,
	SF_RECORD_WAIT_EVENT,
	/* See stacks.h. */
	SF_RECORD_FILE,
	SF_RECORD_SYMBOL,
	SF_RECORD_FRAMES,
	SF_RECORD_STACK,
	SF_RECORD_TRAITS,
	SF_RECORD_TAIL,
	SF_RECORD_TAIL_HOP,
	SF_RECORD_HOP_CULPRIT,
	/* See decisions.h. */
	SF_RECORD_MOVE,
	SF_RECORD_HOP_MOVE,
	SF_RECORD_PAIR,
	SF_RECORD_HOP_PAIR,
	SF_RECORD_WASTE,
	SF_RECORD_MIGRATED,
	SF_RECORD_WAKEUPS,
	SF_RECORD_PREEMPTION,
	SF_RECORD_BACKLOG,
	SF_RECORD_WORST,
	SF_RECORD_TRIGGER,
	SF_RECORD_COUNTS, /* see counts.h */
	SF_RECORD_MISSED,
	SF_RECORD_OPEN,
	SF_RECORD_CHANNEL,
	SF_RECORD_HOP_CAUSE,
	SF_RECORD_START,
	/* See elapsed.h. */
	SF_RECORD_CPU,
	SF_RECORD_CPU_ROLE,
	SF_RECORD_CRITICAL,
	/* See decisions.h. */
	SF_RECORD_QUEUE,
	SF_RECORD_HOP_QUEUE,
	SF_RECORD_FATE,
	SF_RECORD_SLICES,
	SF_RECORD_INTERRUPT,
	SF_RECORD_DELAYED,
	SF_RECORD_MOMENT,
	SF_RECORD_EJECTION,
	SF_NR_RECORD_TYPES,
	/* Types from here on are the command's own, in a recording. */
	SF_RECORD_USER = 0x1000,
};

struct sf_record {
	__u32 type;
	__u32 size; /* of the whole record */
};

/* The session has stopped, so the snapshot is exact. */
#define SF_BEGIN_FINAL 0x1

struct sf_begin_record {
	struct sf_record head;
	__u32 abi;
	__u32 flags;
	__u64 session; /* counts the starts since the module was loaded */
	__u64 start_ns;
	__u64 now_ns; /* of the snapshot, or of the stop */
	__u64 memory_bytes; /* what the session allocated */
	__u32 nr_cpus; /* online at the start */
	__u32 measured_states; /* a state whose bit is clear is unavailable */
	/* If the record ends before these, they are 8 and SF_RECORD_COUNTS. */
	__u32 nr_states;
	__u32 last_type; /* of record; a later table is unavailable */
	__u32 links; /* a bit for each enum sf_channel_kind that was followed */
	__u32 missing_links; /* likewise: wanted, but the kernel has no hook */
};

/*
 * Comes just before a FLOW, or a row of a table in tables.h, that may not be
 * whole: its key had no row for a time, or lost one to make room. Before the row
 * of (other) itself, @samples is the most that any one key has there.
 */
struct sf_missed_record {
	struct sf_record head;
	__u64 samples; /* at most so many of the key's are in (other) */
	__u64 born; /* the counter "sweeps" when the row began from zero */
};

struct sf_end_record {
	struct sf_record head;
	__u64 nr_records; /* BEGIN and END included */
};

/* An option of the session: its name, a NUL, its value, a NUL, padding. */
struct sf_option_record {
	struct sf_record head;
	char text[];
};

/* Which kinds of task have had the role. An interrupt's has neither. */
#define SF_NAME_OF_USER 0x1
#define SF_NAME_OF_KERNEL 0x2

/*
 * Comes before any record that uses the id. No two roles have the same name. A
 * name that is no longer used can go, and would come back with a new id.
 * The name is untrusted: it can hold any byte but NUL.
 */
struct sf_name_record {
	struct sf_record head;
	__u32 role;
	__u32 flags;
	char name[SF_NAME_SIZE];
};

/*
 * Ordered by scheduler delay, and each followed by those of its histograms
 * that are not empty.
 */
struct sf_role_record {
	struct sf_record head;
	__u32 role;
	__u32 still_waiting; /* tasks that were waiting for a CPU at now_ns */
	__u64 still_waiting_ns; /* for how long; part of state_ns */
	__u64 switches; /* as the kernel's nvcsw + nivcsw */
	__u64 preemptions; /* switches that left it runnable, yields aside */
	__u64 yields;
	__u64 migrations; /* as the kernel's se.nr_migrations */
	__u64 state_ns[SF_NR_STATES];
	__u64 interrupted_ns; /* of its run */
};

/*
 * Comes just after a ROLE of a live snapshot: the part of its time that its tasks
 * are still in the middle of. A sweep does not move that part to (other).
 */
struct sf_open_record {
	struct sf_record head;
	__u64 state_ns[SF_NR_STATES];
};

/* As the kernel numbers them. */
#define SF_NR_POLICIES 8

/* How tasks were set up when they exited, or when the session stopped. */
struct sf_traits {
	__u64 tasks;
	__s64 nice_sum;
	__u64 allowed_cpus_sum; /* of those that were online */
	__u64 by_policy[SF_NR_POLICIES];
};

/* Follows its role's histograms, unless none of the role's tasks has ended. */
struct sf_traits_record {
	struct sf_record head;
	struct sf_traits traits;
};

/* Ordered by wakeup latency. The sums are over the @count wakeups. */
struct sf_edge_record {
	struct sf_record head;
	__u32 waker;
	__u32 wakee;
	__u64 count;
	__u64 handbacks; /* replies that wakeup preemption hid; not in count */
	__u64 sleep_ns;
	__u64 waking_ns;
	__u64 queue_ns;
};

/* Ordered by total time. */
struct sf_culprit_record {
	struct sf_record head;
	__u32 victim;
	__u32 culprit;
	__u64 wait_ns[SF_NR_WAITS];
};

static inline __u64 sf_culprit_ns(const struct sf_culprit_record *record)
{
	return record->wait_ns[SF_WAIT_WAKEUP] +
	       record->wait_ns[SF_WAIT_PREEMPT] +
	       record->wait_ns[SF_WAIT_YIELD];
}

/*
 * A role such as prog:0x1a40 stands for the threads that were started in the function
 * at that offset of a program. The recorder puts the function's name there.
 */
struct sf_start_record {
	struct sf_record head;
	char role[SF_NAME_SIZE];
	__u64 offset;
	__u64 ctime_ns; /* of the program, by which to know it again */
	char path[]; /* untrusted; ends with a NUL */
};

/* Ordered by total wait, from each send to its receive. A histogram follows. */
struct sf_channel_record {
	struct sf_record head;
	__u32 sender;
	__u32 receiver;
	__u32 kind;
	__u32 pad;
	__u64 count;
	__u64 batched; /* those that one call read behind another */
	__u64 bytes;
	__u64 wait_ns;
};

/*
 * In rank order, with loops rotated and merged. Each is followed by @nr_hops
 * HOP records, one HIST record, its tail and its hops' culprits. The first hop
 * of an end or a cut is its origin, which takes no time. Paths that found no
 * room are summed in one end whose only hop is SF_ROLE_OTHER.
 */
struct sf_flow_record {
	struct sf_record head;
	__u32 kind;
	__u32 nr_hops;
	__u64 count;
	__u64 total_ns; /* the sum of every state of every hop */
	/*
	 * How often the path's first edge was taken, divided by the times that
	 * it stands in the path; 0 if unknown. Fan-out makes @count exceed it.
	 */
	__u64 first_edge_count;
	/* Of one sample; not of a start or an exit, if it has others. 0 if unknown. */
	__u64 longest_ns;
};

struct sf_hop_record {
	struct sf_record head;
	__u32 role;
	__u32 pad;
	__u64 state_ns[SF_NR_STATES];
};

/*
 * The slowest samples of the last FLOW. A TAIL_HOP, laid out as a HOP, follows
 * for each hop. Of the histogram bucket in which the tail begins, it has an
 * even share. Absent under SF_TAIL_PART samples.
 */
struct sf_tail_record {
	struct sf_record head;
	__u64 count;
	__u64 total_ns; /* the sum of every state of every hop */
};

/*
 * Ordered by hop and wait. Those of a hop add up to its waits. HOP_CAUSE records
 * follow with the same layout. Their @wait is an enum sf_cause, and they add up to
 * the hop's backlog, device, blocked, late and interrupted time.
 */
struct sf_hop_culprit_record {
	struct sf_record head;
	__u32 hop; /* its place in the last FLOW */
	__u32 wait; /* enum sf_wait */
	__u32 culprit;
	__u32 pad;
	__u64 ns;
	__u64 tail_ns; /* the part of @ns in the tail, to within rounding */
};

/* Belongs to the last ROLE, EDGE, CHANNEL or FLOW. See hist.h for the entries. */
struct sf_hist_record {
	struct sf_record head;
	__u32 id;
	__u32 nr_entries;
	__u64 count;
	__u64 sum_ns;
	__u64 entries[];
};

struct sf_counter_record {
	struct sf_record head;
	__u32 id;
	__u32 is_loss;
	__u64 value;
	char name[24];
};

/*
 * Live events are in no snapshot. Each is the first argument of its trace
 * event, schedflow_flow or schedflow_wait.
 */
struct sf_flow_event {
	struct sf_record head;
	__u64 end_ns;
	__u64 total_ns;
	__u64 delay_ns;
	__u32 kind;
	__u32 nr_hops;
	__u32 cpu;
	__u32 roles[SF_MAX_PATH]; /* a loop is not rotated */
};

struct sf_wait_event {
	struct sf_record head;
	__u64 end_ns;
	__u64 wait_ns;
	__u64 culprit_ns;
	__u32 wait; /* enum sf_wait */
	__u32 role;
	__u32 culprit; /* the role that was charged most */
	__u32 pid; /* in the initial namespace, as in every trace event */
	__u32 cpu;
	__u32 migrated;
};

/*
 * Writing this to an open snapshot file fires schedflow_chunk for @count
 * chunks from @first on, or up to the snapshot's end, before the write
 * returns. Chunk N is the bytes from N * SF_CHUNK_SIZE on. The event's
 * arguments are (const struct sf_chunk *, const void *data).
 */
struct sf_publish {
	__u64 cookie; /* any number by which the reader knows its chunks */
	__u32 first;
	__u32 count;
};

#define SF_CHUNK_SIZE 2048

struct sf_chunk {
	__u64 cookie;
	__u64 total_size; /* of the whole snapshot */
	__u32 index;
	__u32 size; /* of the data; less than SF_CHUNK_SIZE only at the end */
};

#endif /* _UAPI_SCHEDFLOW_RECORDS_H */

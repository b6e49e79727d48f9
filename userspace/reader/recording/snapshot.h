/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reader turns bytes into a parsed snapshot, whether they come from the
 * module's file, its ring or a recording. It is a library of its own, and knows
 * no view. To list the edges of a recording:
 *
 *	struct recording recording = {};
 *
 *	if (!recording_read(&recording, "schedflow.sf", NULL))
 *		for_each_entry(edge, &recording.snapshot, SF_TABLE_EDGES)
 *			printf("%s woke %s\n", edge->waker->name, edge->wakee->name);
 *	recording_free(&recording);
 *
 * Rows point at the records, keep the module's order, and are checked: an enum is
 * in range and a role has a name. All text is escaped. Each record has today's
 * layout, however old the recording is; snapshot_knows() says what it lacked.
 */
#ifndef SCHEDFLOW_READER_RECORDING_SNAPSHOT_H
#define SCHEDFLOW_READER_RECORDING_SNAPSHOT_H

#include <schedflow/hist.h>
#include <schedflow/tables.h>
#include <stdint.h>
#include <string.h>

#include "reader/recording/records.h"

#define NR_ROLE_HISTS SF_HIST_FLOW

extern const char *const state_names[SF_NR_STATES];
extern const char *const wait_names[SF_NR_WAITS];
extern const char *const cause_names[SF_NR_CAUSES];
extern const char *const channel_kind_names[SF_NR_CHANNEL_KINDS];
extern const char *const flow_kind_names[SF_NR_FLOW_KINDS];
extern const char *const hist_names[SF_NR_HISTS];

/* A role's or a hop's waits of one kind, and who was charged most of them. */
struct blame {
	__u64 total_ns;
	__u64 leader_ns;
	const struct role *leader;
};

struct role {
	__u32 id;
	char *name;
	bool is_housekeeping; /* the kernel's, or the recorder's */
	const struct sf_role_record *stats; /* NULL unless it was traced */
	const struct sf_hist_record *hists[NR_ROLE_HISTS]; /* may be empty */
	const struct sf_traits *traits; /* NULL until one of its tasks ends */
	struct blame blame[SF_NR_WAITS];
};

/* A row of a flat table. */
struct entry {
	union {
		const void *record;
		const struct sf_edge_record *edge;
		const struct sf_culprit_record *culprit;
		const struct sf_channel_record *channel;
		const struct sf_waits_record *waits;
		const struct sf_counts_record *counts;
		const struct sf_cpu_record *cpu;
		const struct sf_queue_record *queue;
		const struct sf_fate_record *fate;
	};
	union {
		const struct role *roles[SF_MAX_KEYS]; /* by key; or NULL */
		const struct role *role;
		struct {
			const struct role *waker, *wakee;
		};
		struct {
			const struct role *victim, *holder;
		};
	};
	const struct sf_wakeup_sums *decisions; /* of an edge; may be NULL */
	const struct sf_hist_record
		*hist; /* of an edge or a channel; may be NULL */
	__u64 most_in_other; /* of its samples */
};

struct entries {
	struct entry *items;
	size_t count;
};

#define for_each_entry(each, snapshot, table)                            \
	for (const struct entry *each = (snapshot)->tables[table].items; \
	     (each) && (each) < (snapshot)->tables[table].items +        \
					(snapshot)->tables[table].count; \
	     (each)++)

#define for_each_part(part, path)                                 \
	for (const struct sf_critical_part *part = (path)->parts; \
	     (part) < (path)->parts + (path)->nr_parts; (part)++)

enum flow_part {
	ALL_SAMPLES,
	TAIL,
	NR_FLOW_PARTS
};

struct hop {
	const struct role *role;
	const __u64 *state_ns[NR_FLOW_PARTS];
};

struct hop_culprit {
	const struct role *holder;
	__u32 hop;
	enum sf_wait wait;
	__u64 ns[NR_FLOW_PARTS];
};

/* A part of a hop's backlog, device, blocked, late or interrupted time. */
struct hop_cause {
	const struct role *culprit;
	__u32 hop;
	enum sf_cause cause;
	__u64 ns[NR_FLOW_PARTS];
};

struct flow {
	const struct sf_flow_record *stats;
	const struct sf_hist_record *hist;
	__u64 count[NR_FLOW_PARTS]; /* 0 for a tail that is not known */
	__u64 total_ns[NR_FLOW_PARTS];
	__u64 state_ns[NR_FLOW_PARTS][SF_NR_STATES]; /* of all hops */
	__u64 most_in_other;
	size_t nr_hops;
	size_t nr_tail_hops;
	struct hop hops[SF_MAX_PATH];
	struct hop_culprit *culprits;
	size_t nr_culprits;
	struct hop_cause *causes;
	size_t nr_causes;
	const struct sf_migrated_record *migrated; /* may be empty */
	/* The first key is a hop, with its role. */
	struct entries moves, pairs, queues;
};

struct counter {
	const struct sf_counter_record *stats;
	char *name;
};

struct backlog {
	const struct role *role;
	const struct role *peer;
	const struct sf_backlog_record *stats;
};

/* One flow, whole. */
struct sample {
	const struct sf_worst_record *stats;
	const struct role *roles[SF_MAX_PATH];
	const struct role *culprits[SF_MAX_PATH]; /* NULL where there is none */
	const struct sf_moment_record *moment; /* may be NULL */
};

struct samples {
	struct sample *items;
	size_t count;
};

struct snapshot {
	struct buffer bytes;
	__u64 lacks[SF_NR_RECORD_TYPES]; /* see records_widen() */
	const struct sf_begin_record *begin;
	__u64 origin_ns; /* when tracing started, also in a difference */
	struct pairs options;
	struct role *roles; /* all that have a name, by id */
	size_t nr_roles;
	struct entries tables[SF_NR_TABLES];
	struct flow *flows;
	size_t nr_flows;
	struct counter *counters;
	size_t nr_counters;
	struct backlog *backlogs;
	size_t nr_backlogs;
	struct samples worst, most_delayed;
	const struct sf_ejection_record *ejection; /* may be NULL */
	/* NULL in a window, or while tracing runs. */
	const struct sf_critical_record *critical[SF_NR_CRITICAL_KINDS];
	struct sample trigger; /* without stats, unless --stop-above tripped */
};

/**
 * snapshot_parse() - check and parse @snapshot->bytes
 * @snapshot: all else has to be zero. Free it in any case.
 *
 * Return: 0, or -1 with the error set.
 */
int snapshot_parse(struct snapshot *snapshot);
bool names_interrupt(const char *role);
void snapshot_free(struct snapshot *snapshot);

/* Returns NULL, and sets the error, if @id has no name. */
struct role *snapshot_role(const struct snapshot *snapshot, __u32 id);
int compare_role_ids(const void *left, const void *right);

/* Puts rows of @table in its usual order. */
void entries_rank(struct entries *entries, const struct sf_table *table);

/* Whether the module had the table, and its option was set. */
bool snapshot_has_table(const struct snapshot *snapshot, enum sf_table_id id);

/* Whether records of @type have any of @fields; see SF_SUM(). */
bool snapshot_knows(const struct snapshot *snapshot, __u32 type, __u64 fields);

/* Returns 0 for a counter that the module did not have. */
__u64 snapshot_counter(const struct snapshot *snapshot, enum sf_counter id);

/* Finds the path of @flow, which is of the same session. May return NULL. */
const struct flow *snapshot_same_flow(const struct snapshot *snapshot,
				      const struct flow *flow);

/* The kind of wait that @state is part of, or SF_NR_WAITS. */
enum sf_wait wait_of_state(enum sf_state state);

struct blame flow_blame(const struct flow *flow, size_t hop, enum sf_wait wait,
			enum flow_part part);

#define ALL_HOPS SIZE_MAX

struct blame flow_cause(const struct flow *flow, size_t hop,
			enum sf_cause cause, enum flow_part part);

/* Scheduler delay: that of the hops, and of their receivers during a backlog. */
__u64 flow_delay_ns(const struct flow *flow, enum flow_part part);

bool flow_has_backlog(const struct flow *flow, const struct backlog *backlog);

/* Whether all of its time is that of such roles. */
bool flow_is_housekeeping(const struct flow *flow);

/* The first in rank that is not; or NULL. */
const struct flow *snapshot_top_flow(const struct snapshot *snapshot);

bool counter_is_loss(const struct counter *counter);

/* What the role's culprits add up to. */
__u64 role_waited_ns(const struct role *role);

static inline void add_blame(struct blame *blame, const struct role *holder,
			     __u64 ns)
{
	blame->total_ns += ns;
	if (ns > blame->leader_ns) {
		blame->leader_ns = ns;
		blame->leader = holder;
	}
}

static inline __u64 total_of_states(const __u64 *state_ns)
{
	__u64 ns = 0;

	for (int state = 0; state < SF_NR_STATES; state++)
		ns += state_ns[state];
	return ns;
}

static inline __u64 edge_latency_ns(const struct entry *edge)
{
	return edge->edge->waking_ns + edge->edge->queue_ns;
}

static inline bool snapshot_follows(const struct snapshot *later,
				    const struct snapshot *earlier)
{
	return later->begin->session == earlier->begin->session &&
	       later->begin->start_ns == earlier->begin->start_ns &&
	       later->begin->now_ns >= earlier->begin->now_ns;
}

static inline bool snapshot_has_decisions(const struct snapshot *snapshot)
{
	return snapshot_has_table(snapshot, SF_TABLE_PREEMPTIONS);
}

static inline bool snapshot_times_interrupts(const struct snapshot *snapshot)
{
	return snapshot_has_table(snapshot, SF_TABLE_INTERRUPTS);
}

static inline __u64 snapshot_elapsed_ns(const struct snapshot *snapshot)
{
	return snapshot->begin->now_ns - snapshot->begin->start_ns;
}

static inline bool snapshot_measures(const struct snapshot *snapshot,
				     enum sf_state state)
{
	return snapshot->begin->measured_states & (1U << state);
}

#endif /* SCHEDFLOW_READER_RECORDING_SNAPSHOT_H */

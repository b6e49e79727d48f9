/* SPDX-License-Identifier: GPL-2.0 */
/* What the steps of "schedflow record" share. record.c takes them in order. */
#ifndef SCHEDFLOW_COMMANDS_RECORD_RECORDER_H
#define SCHEDFLOW_COMMANDS_RECORD_RECORDER_H

#include "analysis/counters/plan.h"
#include "commands/record/aside.h"
#include "commands/record/events.h"
#include "commands/record/options.h"
#include "commands/record/relay.h"
#include "commands/record/server.h"
#include "commands/record/watch.h"
#include "reader/kernel/ring.h"
#include "reader/kernel/sched_ext.h"
#include "reader/kernel/usage.h"
#include "reader/recording/writer.h"

#define ERASE_LINE "\033[K"

struct recorder {
	struct record_options *options;
	struct watch watch;
	struct workload workload;
	struct writer writer;
	struct slow_events events;
	struct pairs conditions; /* at the start */
	/* These four are the guard thread's while the stop is delegated to it. */
	struct usage_meter usage;
	struct ext_meter sched_ext;
	struct pairs sched_ext_info;
	bool meters_have_stopped;

	struct metrics metrics;
	struct relay *relay; /* NULL without a metric */
	struct aside *aside; /* may be NULL */
	struct counter_plan plan;
	struct buffer snapshot; /* the latest */
	int control;
	struct ring *ring; /* NULL without BPF */
	struct server *server; /* NULL without stacks, or the right to serve */
	struct namer namer;
	struct pairs starts;
	__u64 end_ns; /* by --duration, or else never */
	__u64 sched_ext_loads; /* at the start */
	bool pulls; /* snapshots come through the ring */
	bool has_changed; /* the conditions, during the run */
	bool shows_progress;
	int failure_status;
};

static inline const struct sf_begin_record *
latest(const struct recorder *recorder)
{
	return (const void *)recorder->snapshot.data;
}

/* session.c */
int start_tracing(struct recorder *recorder);
int stop_tracing(struct recorder *recorder);

/* intervals.c */
void choose_route(struct recorder *recorder);
void drain_events(struct recorder *recorder);
int write_interval(struct recorder *recorder, bool has_stopped);
enum stop_reason record_intervals(struct recorder *recorder);

#endif /* SCHEDFLOW_COMMANDS_RECORD_RECORDER_H */

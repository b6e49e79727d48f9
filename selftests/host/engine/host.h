/* SPDX-License-Identifier: GPL-2.0 */
/* What the host programs put around the engine. */
#ifndef _SCHEDFLOW_HOST_HOST_H
#define _SCHEDFLOW_HOST_HOST_H

#include <err.h>

#include "events/events.h"
#include "link/message.h"
#include "link/wakeup.h"
#include "options.h"
#include "snapshot/snapshot.h"
#include "store/sweep.h"
#include "task/state.h"
#include "topology.h"

/* The clock at an input's time 0. To the engine, a stamp of 0 means none. */
#define EPOCH 1000000000ULL

/* memory.c */
extern size_t memory_in_use;
extern long allocations_until_failure; /* negative: none fails */

/* print.c */
void print_text(const char *text);
void print_records(const struct sf_records *list);

/* session.c */
void session_size(struct sf_engine_config *config, u32 nr_cpus);
void session_start(struct sf_engine *engine,
		   const struct sf_engine_config *config, u32 nr_cpus,
		   u32 nr_pools);
extern long sweep_lag; /* the events before a sweep begins; negative: never */
extern const char *snapshots_path; /* they go there as they are, if it is set */
void session_sweep_if_due(struct sf_engine *engine);
void session_print(struct sf_engine *engine, u64 now);
void session_free(struct sf_engine *engine);

/* hooks.c */
#define MAX_ARGS 4
#define MAX_MEMBERS 8

struct event {
	u64 now;
	u32 cpu;
	u32 tid;
	const char *context;
	const char *kind;
	const char *args[MAX_ARGS];
	u32 nr_args;
};

struct tracer {
	struct sf_options options;
	struct sf_engine engine;
	/* Which groups enclose which tasks. */
	struct {
		const struct sf_task *task;
		u32 group;
	} members[MAX_MEMBERS];
	u32 nr_members;
};

void play_event(struct tracer *tracer, const struct event *event);
void stop_tracer(struct tracer *tracer, u64 now);

#endif /* _SCHEDFLOW_HOST_HOST_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The engine turns scheduler events into samples. This header and task.h hold
 * the data that all its parts share: task/, link/, flow/ and analysis/.
 *
 * Each nanosecond of a traced task is in one state:
 *
 *	sleep --sf_waking()--> waking --sf_wakeup()--> queue
 *	  ^                                              |
 *	  '------------------- run <---------------------'
 *	                      |   ^
 *	                      v   |
 *	                 preempt or yield
 *
 * Throttle and probe time are cut out of those. A task's time is summed under
 * its role, which is its name with a star for each number. Say worker-7 sleeps
 * at 0, is woken at 100, is on a runqueue at 102, runs at 130 and is preempted at
 * 150. The role worker-* gains 100 of sleep, 2 of waking and 28 of queue at 130,
 * in one visit to its row, and 20 of run at 150.
 *
 * The engine knows tasks only by an opaque key, so it also runs on the host,
 * from recorded events. Each function that takes a struct sf_cpu runs on that
 * CPU with interrupts off, unless it says otherwise. None of them allocates,
 * sleeps or wakes anything.
 */
#ifndef _SCHEDFLOW_TASK_ENGINE_H
#define _SCHEDFLOW_TASK_ENGINE_H

#include <schedflow/hist.h>
#include <schedflow/stacks.h>
#include <schedflow/tables.h>

#include "flow/slowest.h"
#include "link/channels.h"
#include "store/history.h"
#include "store/rows.h"
#include "task/task.h"

/* A threshold that is off. */
#define SF_NEVER U64_MAX

struct sf_engine_config {
	u64 memory;
	u64 max_tasks;
	u64 culprit_min; /* the shortest wait that is charged to culprits */
	u64 slow_flow; /* the shortest flow that is a live event */
	u64 long_wait; /* the shortest wait that is a live event */
	u64 stack_min; /* the shortest wait that is due a stack */
	u64 stop_above; /* a slower flow freezes the trace */
	bool decisions;
	bool wakeups_only; /* no messages and no pauses */
	char from[SF_NAME_SIZE]; /* the role whose wakeups start flows */
};

/* As the kernel numbers them; the hooks check that. */
#define SF_NR_SOFTIRQS 10

/* What a CPU is doing for no task; see origin.c. */
struct sf_cpu_origin {
	const char *irq_name; /* of the handler that is running, or NULL */
	bool in_hrtimer; /* one is expiring in hardirq context */
	struct sf_span expiry; /* of that; it ends with the slack */
	u32 raised_by[SF_NR_SOFTIRQS];
};

/* The waits, of at least stack_min, that the last switch ended. */
struct sf_long_waits {
	u32 kinds; /* a bit for each enum sf_stack_kind; the taker clears it */
	u32 waker;
	u64 ns[SF_NR_STACK_KINDS];
};

/* Written by its own CPU alone, until tracing has stopped. */
struct sf_cpu {
	struct sf_store_cpu store;
	struct sf_engine *engine;
	struct sf_task *running; /* others may read it under its runqueue lock */
	u32 id;
	struct sf_token_cache tokens;
	struct sf_cpu_odds odds;
	struct sf_long_waits long_waits;
	u64 idle_ns; /* up to the last switch */
	struct sf_cpu_origin origin;

	struct sf_ledger ledger;
	struct sf_held_back held_back;
	struct sf_interrupts interrupts;
	struct sf_holders holders;
	struct sf_history history ____cacheline_aligned; /* of its roles */
	struct sf_cpu_slice slice;
	struct sf_cpu_counts counts;
	struct sf_cpu_wakeup wakeup;
	struct sf_cpu_preemption preemption;
	struct sf_cpu_waste waste;
	struct sf_rt_throttle rt ____cacheline_aligned;

	struct sf_finished_trail finished[SF_NR_CRITICAL_KINDS];

	/* For tasks without room in the table: the running one, and any other. */
	struct sf_task stand_ins[2];
};

/* A lock of the kernel's serialises its writers. */
struct sf_ejection {
	u32 state; /* enum sf_once */
	struct sf_ejection_record record;
};

/* The interrupts of x86 that have no handler with a name. */
#define SF_VECTORS(X)           \
	X(local_timer)          \
	X(reschedule)           \
	X(call_function)        \
	X(call_function_single) \
	X(irq_work)

#define SF_AS_VECTOR(name) SF_VECTOR_##name,

enum sf_vector {
	SF_VECTORS(SF_AS_VECTOR) SF_NR_VECTORS
};

/* Constant while tracing runs, up to @needs_slow_path. */
struct sf_engine {
	struct sf_cpu **cpus;
	u32 nr_cpus;
	u32 from; /* the role of config.from, or SF_ROLE_NONE */
	struct sf_engine_config config;
	u64 start_ns;
	u64 stop_ns; /* 0 until it stops */
	size_t allocated;
	u32 probe_role; /* the waker, where that is the taking of a stack */
	u32 throttle_role; /* the culprit of a throttle, in a backlog */
	u32 marker_role; /* the origin of a flow that a program begins itself */
	u32 slack_role; /* the culprit of a timer that is late with leave */
	u32 end_role; /* SF_END_ROLE_NAME */
	u32 links, missing_links; /* as in struct sf_begin_record */
	u32 softirq_roles[SF_NR_SOFTIRQS];
	u32 vector_roles[SF_NR_VECTORS];
	bool needs_slow_path; /* set once: each switch has more to do */
	bool has_core_cookies; /* set once: an idle sibling may be unusable */
	struct sf_throttles throttles;
	struct sf_channels channels;
	struct sf_tokens tokens;
	struct sf_tasks tasks;
	struct sf_store store;
	struct sf_gallery galleries[SF_NR_RANKINGS];
	struct sf_queues queues;
	struct sf_trigger trigger;
	struct sf_ejection ejection;
};

struct sf_hist {
	u64 buckets[SF_HIST_BUCKETS];
};

#define SF_NR_ROLE_HISTS SF_HIST_FLOW

struct sf_role_row {
	struct sf_role_record record;
	u64 migrated_ns;
	u64 charged_ns[SF_NR_WAITS]; /* the waits that have culprits */
	/* What was charged to (other). It is here so that it always has room. */
	u64 other_ns[SF_NR_WAITS];
	struct sf_traits traits;
	struct sf_hist hists[SF_NR_ROLE_HISTS];
};

/* These two never fail, since (other) always has room. */
static __always_inline struct sf_role_row *sf_role_row(struct sf_cpu *cpu,
						       u32 role)
{
	return sf_row(&cpu->store, SF_TABLE_ROLES, role);
}

static __always_inline struct sf_edge_row *sf_edge_row(struct sf_cpu *cpu,
						       u32 waker, u32 wakee)
{
	return sf_row(&cpu->store, SF_TABLE_EDGES, waker, wakee);
}

static __always_inline void sf_hist_add(struct sf_hist *hist, u64 ns)
{
	hist->buckets[sf_hist_bucket(ns)]++;
}

static inline void sf_add_role_time(struct sf_cpu *cpu, u32 role,
				    enum sf_state state, u64 ns)
{
	struct sf_role_row *row = sf_role_row(cpu, role);

	row->record.state_ns[state] += ns;
	sf_row_done(row);
}

/* For a table of struct sf_waits_record. @row is from sf_row(). */
static inline void sf_add_wait(struct sf_waits_record *row, u64 ns)
{
	if (!row)
		return;
	row->count++;
	row->ns += ns;
	sf_row_done(row);
}

/* The clock can step back by a little, and CPUs can disagree by a little. */
static __always_inline u64 sf_not_before(struct sf_cpu *cpu, u64 now, u64 least)
{
	if (likely(now >= least))
		return now;
	sf_count(&cpu->store, SF_COUNT_CLAMPED);
	return least;
}

/* For @key, which has no room in the table. */
static inline struct sf_task *sf_stand_in(struct sf_cpu *cpu, const void *key,
					  bool is_running)
{
	struct sf_task *task = &cpu->stand_ins[cpu->running == cpu->stand_ins];

	if (is_running && sf_is_stand_in(cpu->running))
		task = cpu->running;
	WRITE_ONCE(task->stood_for, key);
	return task;
}

/* Whether @task is neither idle nor the stand-in of an offline CPU. Any CPU may ask. */
static inline bool sf_uses_cpu(const struct sf_task *task)
{
	return READ_ONCE(task->role) != SF_ROLE_IDLE &&
	       (READ_ONCE(task->key) || READ_ONCE(task->stood_for));
}

/* Any CPU may ask. @cpu may be NULL. */
static inline bool sf_is_online(const struct sf_cpu *cpu)
{
	const struct sf_task *task = cpu ? READ_ONCE(cpu->running) : NULL;

	return task &&
	       (READ_ONCE(task->role) == SF_ROLE_IDLE || sf_uses_cpu(task));
}

/* The first of @allowed from @id on, in a circle; or at least the number of CPUs. */
static inline u32 sf_next_allowed(const struct sf_engine *engine,
				  const unsigned long *allowed, u32 id)
{
	id = find_next_bit(allowed, engine->nr_cpus, id);
	return id < engine->nr_cpus ?
		       id :
		       find_next_bit(allowed, engine->nr_cpus, 0);
}

/* Any CPU may read @cpu's history, which lacks the present run until that ends. */
static inline void sf_rewind_cpu(struct sf_rewind *rewind,
				 const struct sf_cpu *cpu, u64 from, u64 to)
{
	const struct sf_task *task = READ_ONCE(cpu->running);
	struct sf_slice open = { READ_ONCE(task->since),
				 READ_ONCE(task->role) };

	if (open.name == READ_ONCE(cpu->history.newest_name) ||
	    READ_ONCE(task->state) != SF_RUN || !open.name || !open.start)
		open.start = U64_MAX;
	sf_rewind_begin(rewind, &cpu->history, open, from, to);
}

/* The key of the task that runs on @cpu, or NULL. Any CPU may ask. */
static inline const void *sf_running_key(const struct sf_cpu *cpu)
{
	const struct sf_task *task = READ_ONCE(cpu->running);

	return READ_ONCE(task->key) ?: READ_ONCE(task->stood_for);
}

#endif /* _SCHEDFLOW_TASK_ENGINE_H */

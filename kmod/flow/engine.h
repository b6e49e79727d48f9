/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The engine turns scheduler events into samples.
 *
 * States. Each nanosecond of a traced task is in one state:
 *
 *	sleep --sf_waking()--> waking --sf_wakeup()--> queue
 *	  ^                                              |
 *	  '------------------- run <---------------------'
 *	                      |   ^
 *	                      v   |
 *	                 preempt or yield
 *
 * Throttle and probe time are cut out of those; see throttle.c and probe.c.
 *
 * An edge is a wakeup, by the roles of waker and wakee. A flow is a chain of
 * wakeups, each issued by the task that the one before woke; flow.c has the
 * rules. A culprit is a role that held the CPU while another waited for it.
 *
 * The engine knows tasks only by an opaque key, so it also runs on the host,
 * from recorded events. Each function that takes a struct sf_cpu runs on that
 * CPU with interrupts off, unless it says otherwise. None of them allocates,
 * sleeps or wakes anything.
 */
#ifndef _SCHEDFLOW_FLOW_ENGINE_H
#define _SCHEDFLOW_FLOW_ENGINE_H

#include <schedflow/stacks.h>

#include "agg/records.h"
#include "flow/task.h"
#include "flow/throttle.h"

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
	char from[SF_NAME_SIZE]; /* the role whose wakeups start flows */
};

/* A slice lasts until the next one starts. Neighbours differ in role. */
struct sf_slice {
	u64 start;
	u32 role;
};

#define SF_NR_SLICES 32

/* As the kernel numbers them; the hooks check that. */
#define SF_NR_SOFTIRQS 10

/* The waits, of at least stack_min, that the last switch ended. */
struct sf_long_waits {
	u32 kinds; /* a bit for each enum sf_stack_kind; the taker clears it */
	u32 waker;
	u64 ns[SF_NR_STACK_KINDS];
};

/* A CPU's last idle stretch. Any CPU may read it; see narrow_to_idle(). */
struct sf_idle {
	u64 from;
	u64 to; /* U64_MAX while it lasts */
} ____cacheline_aligned;

/* Written by its own CPU alone, until tracing has stopped. */
struct sf_cpu {
	struct sf_agg_cpu agg;
	struct sf_engine *engine;
	struct sf_task *running; /* others may read it under its runqueue lock */
	u32 id;
	u32 newest_role; /* of the newest slice */
	u64 nr_slices; /* ever pushed */
	struct sf_long_waits long_waits;
	u64 idle_ns; /* up to the last switch */
	u64 stacks_paid_until; /* for the rate limit */
	struct sf_slice slices[SF_NR_SLICES];

	const char *irq_name; /* of the handler that is running, or NULL */
	bool in_hrtimer; /* one is expiring in hardirq context */
	u32 raised_by[SF_NR_SOFTIRQS]; /* see origin.c */

	struct sf_held_back held_back;
	u32 situation; /* of the running slice; an NMI may read it */

	/* With the option "decisions". */
	u64 switched_at;
	u32 victim, holder; /* the roles in the last switch, if it preempted */
	u32 waste_cursor;
	struct sf_idle idle;

	struct sf_rt_throttle rt;

	/* For tasks without room in the table: the running one, and any other. */
	struct sf_task stand_ins[2];
};

/* Constant while tracing runs, up to @needs_detour. */
struct sf_engine {
	struct sf_cpu **cpus;
	u32 nr_cpus;
	u32 from; /* the role of config.from, or SF_ROLE_NONE */
	struct sf_engine_config config;
	u64 start_ns;
	u64 stop_ns; /* 0 until it stops */
	size_t allocated;
	u32 probe_role; /* the waker, where that is the taking of a stack */
	u32 softirq_roles[SF_NR_SOFTIRQS];
	bool needs_detour; /* set once: each switch has more to do */
	bool has_core_cookies; /* set once: an idle sibling may be unusable */
	struct sf_throttles throttles;
	struct sf_tasks tasks;
	struct sf_agg agg;
};

/* engine.c: task context, while no probe runs, but for the snapshot. */
size_t sf_engine_least_memory(u32 max_tasks, u32 nr_cpus);
size_t sf_engine_usual_memory(u32 max_tasks, u32 nr_cpus);
u32 sf_engine_usual_tasks(u32 nr_traced, u32 nr_cpus);
int sf_engine_init(struct sf_engine *engine,
		   const struct sf_engine_config *config, u32 nr_cpus,
		   u32 nr_pools);
int sf_engine_add_cpu(struct sf_engine *engine, u32 id, bool with_pool,
		      int node);
void sf_engine_stop_runs(struct sf_engine *engine, u64 now);
void sf_engine_stop_waits(struct sf_engine *engine);
void sf_engine_free(struct sf_engine *engine);
void sf_snapshot_begin(struct sf_records *list, const struct sf_engine *engine,
		       struct sf_begin_record *begin);
void sf_snapshot_results(struct sf_records *list,
			 const struct sf_engine *engine, u64 now);

/* state.c */
void sf_wakeup(struct sf_cpu *cpu, struct sf_task *task, u64 now);
void sf_switch(struct sf_cpu *cpu, struct sf_task *prev, enum sf_state state,
	       struct sf_task *next, u64 now);
void sf_book_until(struct sf_cpu *cpu, struct sf_task *task, u64 time);
void sf_cpu_has_gone(struct sf_cpu *cpu, u64 now);
void sf_close_run(struct sf_cpu *cpu, struct sf_task *task, u64 now);
void sf_close_wait(struct sf_cpu *cpu, struct sf_task *task, u64 now);

/* flow.c */
void sf_waking(struct sf_cpu *cpu, struct sf_task *waker, struct sf_task *wakee,
	       u64 now);
void sf_waking_by_origin(struct sf_task *wakee, u32 origin, u64 now);
void sf_forked(struct sf_task *parent, struct sf_task *child, u64 now);
void sf_flow_sleep(struct sf_cpu *cpu, struct sf_task *task,
		   struct sf_task *next, u64 now);

/* sample.c */
void sf_push_note(const struct sf_cpu *cpu, struct sf_flow *flow, u32 kind,
		  u32 value, u64 ns);
void sf_add_note(const struct sf_cpu *cpu, struct sf_flow *flow, u32 kind,
		 u32 value, u64 ns);
void sf_add_rare_time(struct sf_flow *flow, enum sf_state state, u64 ns);
void sf_sample(struct sf_cpu *cpu, enum sf_flow_kind kind,
	       const struct sf_flow *flow, u32 first, u32 nr_hops, u64 now);

/* The arguments of sf_sample(), for its slow paths. */
struct sf_sample {
	enum sf_flow_kind kind;
	const struct sf_flow *flow;
	u32 first;
	u32 nr_hops;
	u64 now;
};

/* worst.c */
u64 sf_keep_if_worst(struct sf_cpu *cpu, struct sf_row *path,
		     const struct sf_sample *sample);

/* migration.c */
void sf_migrate(struct sf_cpu *cpu, struct sf_task *task, u32 to,
		enum sf_reason reason, u64 now);
void sf_book_migration(struct sf_cpu *cpu, struct sf_task *task, u64 ns);

/* throttle.c */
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

/* counts.c */
enum sf_situation sf_situation_of(const struct sf_cpu *cpu,
				  const struct sf_task *next, u64 now);
void sf_add_counts(struct sf_cpu *cpu, const struct sf_task *task,
		   u32 core_type, const struct sf_count_sums *slice);

/* decisions.c */
void sf_decisions_start(struct sf_cpu *cpu, const struct sf_task *task,
			u64 now);
void sf_decisions_switch(struct sf_cpu *cpu, struct sf_task *prev,
			 bool is_preempted, struct sf_task *next, u64 now);
void sf_find_waste(struct sf_cpu *cpu, const struct sf_task *task,
		   const unsigned long *allowed, u64 now);

/* probe.c */
void sf_probe_begin(struct sf_task *task, u64 now);
void sf_probe_end(struct sf_cpu *cpu, struct sf_task *task, u64 now);
void sf_add_probe_time(struct sf_cpu *cpu, struct sf_task *task, u64 ns);
void sf_switch_probing(struct sf_cpu *cpu, struct sf_task *prev,
		       enum sf_state state, struct sf_task *next, u64 now);

/* culprit.c */
void sf_charge_wait(struct sf_cpu *cpu, const struct sf_task *task, u32 victim,
		    enum sf_wait wait, u64 wait_ns, u64 now);

/* fold.c */
void sf_fold_name(char *name);

/* role.c */
u32 sf_role(struct sf_cpu *cpu, const char *name);
u32 sf_task_role(struct sf_cpu *cpu, const char *name, bool fold);
void sf_add_traits(struct sf_cpu *cpu, const struct sf_task *task);
void sf_set_role(struct sf_task *task, u32 role);

/* origin.c */
void sf_origins_init(struct sf_engine *engine);
u32 sf_hardirq_origin(struct sf_cpu *cpu);
void sf_softirq_raise(struct sf_cpu *cpu, u32 vector, const struct sf_task *by);
bool sf_softirq_was_raised_by(const struct sf_cpu *cpu, u32 pending,
			      const struct sf_task *task);
void sf_softirq_enter(struct sf_cpu *cpu, u32 vector, struct sf_task *task);

/* Whoever embeds the engine defines these. */
enum sf_distance sf_distance(u32 from, u32 to);
const unsigned long *sf_siblings(u32 cpu);
void sf_freeze_trace(void);
DECLARE_TRACEPOINT(schedflow_flow);
DECLARE_TRACEPOINT(schedflow_wait);
void sf_emit_flow(const struct sf_names *names,
		  const struct sf_flow_event *event);
void sf_emit_wait(const struct sf_names *names, struct sf_wait_event *event,
		  const void *key);

/* The clock can step back by a little, and CPUs can disagree by a little. */
static __always_inline u64 sf_not_before(struct sf_cpu *cpu, u64 now, u64 least)
{
	if (likely(now >= least))
		return now;
	sf_count(&cpu->agg, SF_COUNT_CLAMPED);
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

/* The key of the task that runs on @cpu, or NULL. Any CPU may ask. */
static inline const void *sf_running_key(const struct sf_cpu *cpu)
{
	const struct sf_task *task = READ_ONCE(cpu->running);

	return READ_ONCE(task->key) ?: READ_ONCE(task->stood_for);
}

static __always_inline struct sf_hop *sf_last_hop(struct sf_flow *flow)
{
	return &flow->hops[flow->nr_hops - 1];
}

/* Notes that @task has held the CPU from the start of its run. */
static __always_inline void sf_push_slice(struct sf_cpu *cpu,
					  const struct sf_task *task)
{
	struct sf_slice *slice;

	if (task->role == cpu->newest_role)
		return;
	cpu->newest_role = task->role;
	slice = &cpu->slices[cpu->nr_slices++ % SF_NR_SLICES];
	slice->start = task->since;
	slice->role = task->role;
}

#endif /* _SCHEDFLOW_FLOW_ENGINE_H */

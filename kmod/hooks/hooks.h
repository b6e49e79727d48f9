/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel events in, engine calls out.
 *
 * Only this folder and pmu/ look at a task_struct. A probe reads the clock, finds
 * its tasks in the engine's table, notices a change of name, and calls the engine
 * with plain numbers. For example, when a write to a pipe wakes its reader:
 *
 *	sched_waking	is the waker an interrupt? No, so sf_waking()
 *	sched_wakeup	sf_wakeup()
 *	sched_switch	does the writer sleep, or is it preempted? sf_switch()
 *
 * What only some switches need, such as a throttle or an option, is on a slow
 * path behind one test. Probes are registered only while a session runs.
 */
#ifndef _SCHEDFLOW_HOOKS_HOOKS_H
#define _SCHEDFLOW_HOOKS_HOOKS_H

#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "compat/clock.h"
#include "hooks/starts.h"
#include "options.h"
#include "sweeper.h"
#include "task/calls.h"

/* Which tasks are traced. Holds a reference to all that it points to. */
struct sf_filter {
	struct pid_namespace *pid_ns; /* in which roles are numbered */
	struct cgroup *cgroup; /* NULL: any */
	u32 nr_pids; /* 0: any */
	struct pid *pids[SF_MAX_PIDS];
};

/* What every probe is given. Constant while probes are registered. */
struct sf_tracer {
	/* But for these two, and the last. Probes count nothing unless the first is set. */
	bool live;
	bool is_seeded; /* the tasks that passed the filters at the start are in */
	bool counts; /* performance counters are open */
	bool has_situations; /* for those, or for samples of an event */
	bool follows_work; /* and not only wakeups */
	enum sf_group group;
	pid_t starter; /* the process that started the session */
	u64 marker_secret;
	unsigned long rt_period_timer; /* its function; 0 if there is none */
	struct sf_unwinder *unwinder; /* NULL without stacks */
	struct sf_engine engine;
	struct sf_sweeper sweeper;
	struct sf_filter filter;
	struct sf_rules rules;
	struct sf_starts starts;
	/* Any CPU writes these when the wall clock has jumped; see irq.c. */
	ktime_t wall_offset;
	u64 wall_jumped_at;
};

struct sf_probe {
	const char *name;
	void *func;
	struct tracepoint *tracepoint; /* found when the module loads */
};

/* Fails the build unless the probe has the tracepoint's prototype. */
#define SF_PROBE_AS(event, probe)                                            \
	{                                                                    \
		.name = #event,                                              \
		.func = (void *)probe +                                      \
			0 * sizeof(check_trace_callback_type_##event(probe), \
				   0),                                       \
	}

#define SF_PROBE(event) SF_PROBE_AS(event, on_##event)

/* Each ends with an entry that has no name. */
extern struct sf_probe sf_sched_probes[];
extern struct sf_probe sf_deciding_probes[]; /* in place of those */
extern struct sf_probe sf_irq_probes[];
extern struct sf_probe sf_identity_probes[];
extern struct sf_probe sf_sched_ext_probes[]; /* a kernel may lack them */
/* These follow work, and a kernel may lack any of them. */
extern struct sf_probe sf_timing_probes[];
extern struct sf_probe sf_socket_probes[];
extern struct sf_probe sf_device_probes[];

/* probes.c: task context; the caller serialises them. */
int sf_hooks_init(void);
int sf_hooks_start(struct sf_tracer *tracer, struct sf_error *error);
void sf_hooks_stop(struct sf_tracer *tracer);

/* throttle.c: task context. Starting returns whether throttling is measured. */
void sf_throttle_hooks_init(void);
void sf_throttle_hooks_exit(void);
bool sf_throttle_hooks_start(struct sf_tracer *tracer);
void sf_throttle_hooks_stop(void);
const char *sf_why_no_throttle(void);

/* limits.c: interrupts are off. */
void sf_find_limits(struct sf_tracer *tracer, const struct sf_task *task,
		    const struct task_struct *p, struct sf_limits *limits,
		    u64 now);
void sf_see_throttles(struct sf_tracer *tracer, struct sf_task *out,
		      const struct task_struct *prev, struct sf_task *in,
		      const struct task_struct *next, u64 now);
bool sf_pass_rt_switch(struct sf_cpu *cpu, struct sf_task *out,
		       const struct task_struct *prev, enum sf_state state,
		       const struct sf_task *in, const struct task_struct *next,
		       u64 now);
void sf_see_rt_period(struct sf_tracer *tracer, u64 now);

/* decisions.c: interrupts are off. */
void sf_see_migration(struct sf_tracer *tracer, struct sf_task *task,
		      const struct task_struct *p, int to, u64 now);
void sf_see_waking(struct sf_cpu *cpu, struct sf_task *task,
		   const struct task_struct *p);
void sf_see_wakeup(struct sf_tracer *tracer, struct sf_task *task,
		   struct task_struct *p);
void sf_see_switch(struct sf_cpu *cpu, struct sf_task *out,
		   const struct task_struct *prev, enum sf_state state,
		   struct sf_task *in, const struct task_struct *next, u64 now);
void sf_see_cpu(struct sf_cpu *cpu);
void sf_see_last_wait(struct sf_tracer *tracer, struct sf_task *task,
		      const struct task_struct *p);

/* eevdf.c and sched_ext.c: interrupts are off. */
enum sf_fate sf_eevdf_holdup(struct task_struct *p, struct task_struct *holder);
struct sf_task_queue sf_queue_of(struct sf_cpu *cpu,
				 const struct task_struct *p);

/* filter.c */
int sf_filter_init(struct sf_filter *filter, const struct sf_options *options,
		   struct sf_error *error);
void sf_filter_free(struct sf_filter *filter);
bool sf_filter_in_tree(const struct sf_filter *filter, struct task_struct *p);
bool sf_filter_in_cgroup(const struct sf_filter *filter, struct task_struct *p);
u32 sf_filter_count(const struct sf_filter *filter);

/* identity.c: interrupts are off. */
void sf_identify(struct sf_tracer *tracer, struct sf_task *task,
		 struct task_struct *p);
void sf_identify_as(struct sf_tracer *tracer, struct sf_task *task,
		    const char *name);
void sf_identify_last(struct sf_tracer *tracer, struct sf_task *task,
		      struct task_struct *p);

/* arrival.c: interrupts are off. */
struct sf_task *sf_track(struct sf_tracer *tracer, struct task_struct *p);
struct sf_task *sf_track_child(struct sf_tracer *tracer, struct task_struct *p,
			       struct sf_task *parent, u64 now);
void sf_seed(struct sf_tracer *tracer, struct task_struct *p, u64 since);
struct sf_task *sf_find_survivor(struct sf_tracer *tracer,
				 struct task_struct *p);
void sf_keep_traits(struct sf_tracer *tracer, struct task_struct *p);
void sf_retire(struct sf_tracer *tracer, struct sf_task *task,
	       struct task_struct *p);

/* Deadline and stop tasks too. */
static __always_inline bool sf_is_realtime(const struct task_struct *p)
{
	return READ_ONCE(p->prio) < MAX_RT_PRIO;
}

static inline bool sf_is_stopper(const struct task_struct *p)
{
	return p->flags & PF_KTHREAD && strstarts(p->comm, "migration/");
}

/* Otherwise a task's role or filter can change while its name stays. */
static inline bool sf_name_is_identity(const struct sf_tracer *tracer)
{
	return tracer->group <= SF_GROUP_NAME && !tracer->filter.cgroup;
}

static __always_inline bool sf_is_live(const struct sf_tracer *tracer)
{
	/* Pairs with the release in sf_hooks_start(). */
	return likely(smp_load_acquire(&tracer->live));
}

/* The caller cannot migrate. */
static __always_inline struct sf_cpu *sf_this_cpu(const struct sf_tracer *tracer)
{
	return tracer->engine.cpus[raw_smp_processor_id()];
}

/* The wait of @p ends. Only the CPUs that it may use by now are known. */
static __always_inline void sf_see_allowed(struct sf_cpu *cpu,
					   struct sf_task *task,
					   const struct task_struct *p)
{
	cpu->ledger.was_confined = task->nr_allowed != p->nr_cpus_allowed ||
				   p->cpus_ptr != &p->cpus_mask ||
				   task->migration.reason == SF_REASON_AFFINITY;
	task->nr_allowed = p->nr_cpus_allowed;
}

/* Never NULL: without room in the table, it is a stand-in of this CPU's. */
static __always_inline struct sf_task *sf_task_of(struct sf_tracer *tracer,
						  struct task_struct *p)
{
	const struct sf_tasks *tasks = &tracer->engine.tasks;
	struct sf_task_way *way = sf_task_way(tasks, p, 0);

	if (likely(sf_way_holds(way, p)))
		return way->task;
	way = sf_task_way(tasks, p, 1);
	return sf_way_holds(way, p) ? way->task : sf_track(tracer, p);
}

static __always_inline struct sf_task *sf_running(struct sf_tracer *tracer,
						  struct sf_cpu *cpu,
						  struct task_struct *p)
{
	if (unlikely(cpu->running->key != p))
		WRITE_ONCE(cpu->running, sf_track(tracer, p));
	return cpu->running;
}

/* Notices what another task has changed, such as the name. */
static __always_inline void sf_refresh(struct sf_tracer *tracer,
				       struct sf_task *task,
				       struct task_struct *p)
{
	const u64 *comm = (const u64 *)p->comm;

	/* A rename that tears this is seen whole at the next event. */
	if (unlikely(data_race(comm[0] != task->quick_comm[0] ||
			       comm[1] != task->quick_comm[1])))
		sf_identify(tracer, task, p);
}

#endif /* _SCHEDFLOW_HOOKS_HOOKS_H */

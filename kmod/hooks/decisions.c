// SPDX-License-Identifier: GPL-2.0
/*
 * Reads what the scheduler has decided off its tasks: why one moves, why one
 * queues, and whether it was throttled. Interrupts are off.
 */
#include <linux/interrupt.h>
#include <linux/sched/rt.h>
#include <linux/topology.h>

#include "compat/sched.h"
#include "compat/unexported.h"
#include "hooks/hooks.h"

enum sf_distance sf_distance(u32 from, u32 to)
{
	if (cpumask_test_cpu(from, topology_sibling_cpumask(to)))
		return SF_DISTANCE_SMT;
	if (sf_cpus_share_cache(from, to))
		return SF_DISTANCE_CACHE;
	return cpu_to_node(from) == cpu_to_node(to) ? SF_DISTANCE_NODE :
						      SF_DISTANCE_REMOTE;
}

/* Deadline and stop tasks too. */
static bool is_realtime(const struct task_struct *p)
{
	return p->prio < MAX_RT_PRIO;
}

static bool in_stopper(void)
{
	return in_task() && current->flags & PF_KTHREAD &&
	       strstarts(current->comm, "migration/");
}

/* Told from who moves the task, and in what state; the order matters. */
static enum sf_reason reason_to_move(const struct task_struct *p, int to)
{
	if (READ_ONCE(p->__state) == TASK_WAKING)
		return SF_REASON_WAKE;
	if (p->in_execve && in_stopper())
		return SF_REASON_EXEC;
	if (!cpumask_test_cpu(task_cpu(p), p->cpus_ptr))
		return SF_REASON_AFFINITY;
	if (sf_is_being_dispatched(p))
		return SF_REASON_SCHED_EXT;
	if (is_realtime(p))
		return SF_REASON_REALTIME;
	if (in_serving_softirq())
		return SF_REASON_PERIODIC;
	if (in_stopper() && to != raw_smp_processor_id())
		return SF_REASON_ACTIVE;
	return to == raw_smp_processor_id() ? SF_REASON_IDLE : SF_REASON_OTHER;
}

static void find_limits(struct sf_tracer *tracer, const struct task_struct *p,
			struct sf_limits *limits)
{
	const struct sched_entity *se = &p->se;
	const void *queue;

	limits->count = 0;
	if (p->normal_prio < MAX_RT_PRIO)
		return;
	while ((queue = sf_next_group_queue(&se)))
		sf_limits_add(limits, &tracer->engine, queue);
}

/* Those that can have held @task back in its present wait. */
static void find_binding_limits(struct sf_tracer *tracer,
				const struct sf_task *task,
				const struct task_struct *p,
				struct sf_limits *limits)
{
	limits->count = 0;
	if (!SF_THROTTLED_TASKS_PARK || task->parked)
		find_limits(tracer, p, limits);
}

void sf_see_migration(struct sf_tracer *tracer, struct sf_task *task,
		      const struct task_struct *p, int to, u64 now)
{
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	struct sf_limits limits;

	if (READ_ONCE(tracer->engine.throttles.seen)) {
		find_binding_limits(tracer, task, p, &limits);
		sf_throttle_migrate(cpu, task, &limits, now);
	}
	sf_migrate(cpu, task, to, reason_to_move(p, to), now);
}

/* Before a switch, once some group has been throttled. */
void sf_see_throttles(struct sf_tracer *tracer, struct sf_task *out,
		      const struct task_struct *prev, struct sf_task *in,
		      const struct task_struct *next, u64 now)
{
	struct sf_limits limits;

	out->parked = sf_is_parked(prev);
	if (!SF_THROTTLED_TASKS_PARK && out->traced) {
		find_limits(tracer, prev, &limits);
		out->parked = sf_limits_hold(&limits);
	}

	find_binding_limits(tracer, in, next, &limits);
	/* A task that a lock has boosted runs although its group is throttled. */
	sf_throttle_settle(sf_this_cpu(tracer), in, &limits, is_realtime(next),
			   now);
	if (!SF_THROTTLED_TASKS_PARK && !is_realtime(next))
		sf_limits_refute(&limits, now);
	in->parked = false;
}

/* @p is being woken, from this CPU. */
void sf_see_waking(struct sf_cpu *cpu, struct sf_task *task,
		   const struct task_struct *p)
{
	task->waker_cpu = cpu->id;
	task->was_delayed = sf_dequeue_is_delayed(p);
}

static enum sf_holdup holdup_of(const struct task_struct *p,
				const struct task_struct *holder)
{
	if (is_realtime(holder) || is_realtime(p))
		return SF_HOLDUP_CLASS;
	if (sf_runs_under_sched_ext(p))
		return sf_runs_under_sched_ext(holder) ? SF_HOLDUP_SCHED_EXT :
							 SF_HOLDUP_CLASS;
	if (p->policy == SCHED_BATCH || p->policy == SCHED_IDLE)
		return SF_HOLDUP_POLICY;
	return SF_HOLDUP_SLICE;
}

/*
 * @p has just been queued, and whether it preempts is settled. Its runqueue is
 * locked, so the task that runs there stays, and is alive.
 */
void sf_see_wakeup(struct sf_tracer *tracer, struct sf_task *task,
		   const struct task_struct *p)
{
	struct sf_wakeup *wakeup = &task->wakeup;
	struct task_struct *holder;

	*wakeup = (struct sf_wakeup){ .target = task_cpu(p) };
	task->nr_allowed = p->nr_cpus_allowed;
	holder = (void *)READ_ONCE(
		READ_ONCE(tracer->engine.cpus[wakeup->target]->running)->key);
	if (!holder || !holder->pid)
		return;
	wakeup->preempts = sf_resched_is_due(holder);
	if (wakeup->preempts)
		return;
	wakeup->holdup = holdup_of(p, holder);
	if (wakeup->holdup == SF_HOLDUP_SLICE)
		wakeup->slice_is_read =
			sf_slice_left(holder, &wakeup->slice_left_ns);
}

static void see_waste(struct sf_cpu *cpu, const struct sf_task *task,
		      const struct task_struct *p, u64 now)
{
	const struct sched_entity *se = &p->se;

	if (!task->traced || !sf_is_waiting(task) || cpu->held_back.ns ||
	    sf_less(now, task->since) < cpu->engine->config.culprit_min)
		return;
	/* Any group may be the one that a limit holds back unseen. */
	if (!cpu->engine->throttles.measured && sf_next_group_queue(&se))
		return;
	/* Only the mask at the end is known, so it must not have changed. */
	if (task->nr_allowed == p->nr_cpus_allowed &&
	    task->moved_by != SF_REASON_AFFINITY && p->nr_cpus_allowed > 1)
		sf_find_waste(cpu, task, cpumask_bits(p->cpus_ptr), now);
}

/* Before a switch, and after sf_see_throttles(). */
void sf_see_switch(struct sf_cpu *cpu, struct sf_task *out,
		   const struct task_struct *prev, enum sf_state state,
		   struct sf_task *in, const struct task_struct *next, u64 now)
{
	see_waste(cpu, in, next, now);
	out->nr_allowed = prev->nr_cpus_allowed;
	sf_decisions_switch(cpu, out, state == SF_PREEMPT && !out->parked, in,
			    now);
}

/* On each CPU at the start, since one may not switch for a long time. */
void sf_see_cpu(void *data)
{
	struct sf_tracer *tracer = data;
	struct sf_cpu *cpu = sf_this_cpu(tracer);

	sf_decisions_start(cpu, sf_running(tracer, cpu, current), sf_clock());
}

/* Tracing stopped while @task waited. Closing it here takes @p into account. */
void sf_see_last_wait(struct sf_tracer *tracer, struct sf_task *task,
		      const struct task_struct *p)
{
	struct sf_cpu *cpu = tracer->engine.cpus[task->cpu];
	u64 now = tracer->engine.stop_ns;
	struct sf_limits limits;

	/* If it has moved since the stop, its queues are no longer those. */
	if (task_cpu(p) != task->cpu)
		return;
	find_binding_limits(tracer, task, p, &limits);
	sf_throttle_settle(cpu, task, &limits, true, now);
	if (tracer->engine.config.decisions)
		see_waste(cpu, task, p, now);
	sf_close_wait(cpu, task, now);
	cpu->held_back.ns = 0;
}

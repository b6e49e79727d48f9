// SPDX-License-Identifier: GPL-2.0
/*
 * Reads what the scheduler has decided off its tasks: why one moves, and why one
 * queues. Interrupts are off.
 */
#include <linux/interrupt.h>
#include <linux/sched/deadline.h>

#include "compat/sched.h"
#include "hooks/hooks.h"

/* A stopper thread that goes to sleep pulls tasks, as any other thread would. */
static bool in_stopper(void)
{
	return in_task() && sf_is_stopper(current) && task_is_running(current);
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
	/* No balancer moves these. */
	if (sf_belongs_to_sched_ext(p) && !in_stopper())
		return SF_REASON_SCHED_EXT;
	if (sf_is_realtime(p))
		return SF_REASON_REALTIME;
	if (in_serving_softirq())
		return SF_REASON_PERIODIC;
	/* A NUMA swap also moves a task to the stopper's own CPU. */
	if (in_stopper())
		return SF_REASON_ACTIVE;
	return to == raw_smp_processor_id() ? SF_REASON_IDLE : SF_REASON_OTHER;
}

void sf_see_migration(struct sf_tracer *tracer, struct sf_task *task,
		      const struct task_struct *p, int to, u64 now)
{
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	struct sf_limits limits;

	/* A wakeup moves a task without the runqueue's lock, and ends no wait. */
	if (sf_is_waiting(task) && READ_ONCE(p->__state) != TASK_WAKING &&
	    (READ_ONCE(tracer->engine.throttles.seen) || sf_is_realtime(p))) {
		sf_find_limits(tracer, task, p, &limits, now);
		sf_throttle_migrate(cpu, task, &limits, now);
	}
	sf_migrate(cpu, task, to, reason_to_move(p, to), now);
}

/* @p is being woken, from this CPU. */
void sf_see_waking(struct sf_cpu *cpu, struct sf_task *task,
		   const struct task_struct *p)
{
	task->wakeup.waker_cpu = cpu->id;
	task->wakeup.was_delayed = sf_dequeue_is_delayed(p);
}

enum sched_rank {
	CLASS_IDLE,
	CLASS_EXT,
	CLASS_FAIR,
	CLASS_REALTIME /* and above */
};

static enum sched_rank class_of(const struct task_struct *p)
{
	if (!p->pid)
		return CLASS_IDLE;
	if (sf_is_realtime(p))
		return CLASS_REALTIME;
	return sf_belongs_to_sched_ext(p) ? CLASS_EXT : CLASS_FAIR;
}

static enum sf_holdup holdup_of(const struct task_struct *p,
				const struct task_struct *holder)
{
	if (sf_is_realtime(holder) || sf_is_realtime(p))
		return SF_HOLDUP_CLASS;
	if (sf_belongs_to_sched_ext(p))
		return sf_belongs_to_sched_ext(holder) ? SF_HOLDUP_SCHED_EXT :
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
		   struct task_struct *p)
{
	struct sf_placement *wakeup = &task->wakeup.placement;
	struct task_struct *holder;

	*wakeup = (struct sf_placement){ .target = task_cpu(p) };
	task->nr_allowed = p->nr_cpus_allowed;
	if (class_of(p) == CLASS_FAIR)
		wakeup->lag_is_read = sf_lag(p, &wakeup->lag_ns);
	holder = (void *)sf_running_key(tracer->engine.cpus[wakeup->target]);
	if (!holder || !holder->pid)
		return;
	wakeup->preempts = sf_resched_is_due(holder);
	if (wakeup->preempts)
		return;
	wakeup->holdup = holdup_of(p, holder);
	if (wakeup->holdup != SF_HOLDUP_SLICE)
		return;
	wakeup->slice_is_read = sf_slice_left(holder, &wakeup->slice_left_ns);
	if (task->traced && class_of(holder) == CLASS_FAIR)
		wakeup->fate = sf_eevdf_holdup(p, holder);
}

static void see_waste(struct sf_cpu *cpu, const struct sf_task *task,
		      const struct task_struct *p, u64 now)
{
	const struct sched_entity *se = &p->se;

	if (!task->traced || !sf_is_waiting(task) || cpu->held_back.ns ||
	    sf_less(now, task->since) < cpu->engine->config.culprit_min)
		return;
	/* Any of these may be one that a limit holds back unseen. */
	if (!cpu->engine->throttles.measured &&
	    (sf_is_realtime(p) || sf_next_group_queue(&se)))
		return;
	/* It waits for its next period, not for a CPU. */
	if (task->state == SF_YIELD && dl_prio(p->prio))
		return;
	if (!cpu->ledger.was_confined && p->nr_cpus_allowed > 1)
		sf_find_waste(cpu, task, now);
}

static void see_cookie(struct sf_engine *engine, const struct task_struct *p)
{
	if (sf_has_core_cookie(p) && !READ_ONCE(engine->has_core_cookies))
		WRITE_ONCE(engine->has_core_cookies, true);
}

static bool outranks(const struct task_struct *p,
		     const struct task_struct *other)
{
	return class_of(p) > class_of(other) ||
	       (sf_is_realtime(p) &&
		(p->prio < other->prio || sf_is_stopper(p)));
}

/* @p is getting a CPU. */
static u64 slice_of(const struct task_struct *p)
{
	u64 ns;

	if (class_of(p) == CLASS_EXT)
		return sf_sched_ext_slice(p);
	return class_of(p) == CLASS_FAIR && sf_slice_left(p, &ns) ? ns :
								    SF_NEVER;
}

/* Before a switch, and after sf_see_throttles() and sf_see_allowed(). */
void sf_see_switch(struct sf_cpu *cpu, struct sf_task *out,
		   const struct task_struct *prev, enum sf_state state,
		   struct sf_task *in, const struct task_struct *next, u64 now)
{
	see_cookie(cpu->engine, prev);
	see_cookie(cpu->engine, next);
	see_waste(cpu, in, next, now);
	out->nr_allowed = prev->nr_cpus_allowed;
	sf_time_slices(cpu, out, state, outranks(next, prev), slice_of(next),
		       now);
	sf_judge_wakeup(cpu, out, in, now);
	sf_time_preemptions(cpu, out,
			    state == SF_PREEMPT && !out->throttle.parked, in,
			    now);
}

/* At the start, on @cpu. */
void sf_see_cpu(struct sf_cpu *cpu)
{
	see_cookie(cpu->engine, current);
}

/* Tracing stopped while @task waited. Closing it here takes @p into account. */
void sf_see_last_wait(struct sf_tracer *tracer, struct sf_task *task,
		      const struct task_struct *p)
{
	struct sf_cpu *cpu = tracer->engine.cpus[task->cpu];
	u64 now = tracer->engine.stop_ns;
	struct sf_limits limits;

	/* Since the stop it may have moved, or been given its next budget. */
	if (task_cpu(p) != task->cpu ||
	    (task->throttle.parked && task->throttle.limits.own_until))
		return;
	sf_see_allowed(cpu, task, p);
	sf_find_limits(tracer, task, p, &limits, now);
	sf_throttle_settle(cpu, task, &limits, true, now);
	if (tracer->engine.config.decisions)
		see_waste(cpu, task, p, now);
	sf_close_wait(cpu, task, now);
	cpu->held_back.ns = 0;
}

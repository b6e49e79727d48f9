// SPDX-License-Identifier: GPL-2.0
/*
 * Finds what can have throttled a task. A fair task has its groups' cpu.max, a
 * real-time task its CPU's sched_rt_runtime_us, and a deadline task its own
 * budget. Interrupts are off.
 */
#include <linux/hrtimer.h>
#include <linux/sched/deadline.h>

#include "compat/sched.h"
#include "hooks/hooks.h"

static bool is_in_rt_class(const struct task_struct *p)
{
	return sf_is_realtime(p) && !dl_prio(p->prio) && !sf_is_stopper(p);
}

/* A real-time task that could run would have come before @p. */
static bool is_below_rt_class(const struct task_struct *p)
{
	return !sf_is_realtime(p) && !sf_runs_on_dl_server(p);
}

/* The timer that refills the budget keeps its expiry after it has fired. */
static u64 budget_returns_at(const struct task_struct *p, u64 now)
{
	/* At the stop, its runqueue is not locked. */
	u64 expiry = data_race(hrtimer_get_expires(&p->dl.dl_timer));

	/* A lock's boost can end the throttle while the timer runs on. */
	return expiry <= now || data_race(!!p->dl.dl_throttled) ? expiry : 0;
}

/* Those that can have held @task back in its present wait. */
void sf_find_limits(struct sf_tracer *tracer, const struct sf_task *task,
		    const struct task_struct *p, struct sf_limits *limits,
		    u64 now)
{
	struct sf_engine *engine = &tracer->engine;
	const struct sched_entity *se = &p->se;
	const void *queue;

	limits->count = 0;
	limits->own_until = 0;
	if (!engine->throttles.measured)
		return;

	if (dl_prio(p->normal_prio)) {
		/* With sched_yield() it says that its job is done. */
		if (task->state != SF_YIELD)
			limits->own_until = budget_returns_at(p, now);
	} else if (p->normal_prio < MAX_RT_PRIO) {
		struct sf_rt_throttle *rt = &engine->cpus[task->cpu]->rt;

		/* A stand-in does not know its CPU. */
		if (!task->traced || !is_in_rt_class(p))
			return;
		sf_rt_throttle_update(rt);
		limits->items[limits->count++] = &rt->spans;
	} else if (!SF_THROTTLED_TASKS_PARK || task->throttle.parked) {
		while ((queue = sf_next_group_queue(&se)))
			sf_limits_add(limits, engine, queue);
	}
}

static bool leaves_throttled(const struct sf_task *out,
			     const struct task_struct *prev,
			     const struct task_struct *next)
{
	if (dl_prio(prev->prio))
		return prev->dl.dl_throttled && !prev->dl.dl_yielded;
	if (is_in_rt_class(prev))
		return task_is_running(prev) && is_below_rt_class(next);
	return sf_is_parked(prev) || sf_limits_hold(&out->throttle.limits);
}

/* Before a switch of a real-time task, or once some group has been throttled. */
void sf_see_throttles(struct sf_tracer *tracer, struct sf_task *out,
		      const struct task_struct *prev, struct sf_task *in,
		      const struct task_struct *next, u64 now)
{
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	struct sf_limits limits;

	if (is_in_rt_class(prev))
		cpu->rt.known_until = now;
	if (is_in_rt_class(next))
		sf_rt_throttle_update(&cpu->rt);

	out->throttle.parked = sf_is_parked(prev);
	if (out->traced) {
		sf_find_limits(tracer, out, prev, &out->throttle.limits, now);
		out->throttle.parked = leaves_throttled(out, prev, next);
	}

	sf_find_limits(tracer, in, next, &limits, now);
	/* A task that a lock has boosted runs although its group is throttled. */
	sf_throttle_settle(cpu, in, &limits, sf_is_realtime(next), now);
	if (!SF_THROTTLED_TASKS_PARK && !sf_is_realtime(next))
		sf_limits_refute(&limits, now);
	in->throttle.parked = false;
}

/* No lock has boosted it, and it is no deadline task or stopper. */
static __always_inline bool is_ordinary(const struct task_struct *p)
{
	return p->prio == p->normal_prio && !dl_prio(p->prio) &&
	       !sf_is_stopper(p);
}

/*
 * Nearly all switches of real-time tasks have nothing to do with throttling: @prev
 * gives way by itself, and no period has ended during @next's wait. For those this
 * does the little that sf_see_throttles() would, and returns true.
 */
bool sf_pass_rt_switch(struct sf_cpu *cpu, struct sf_task *out,
		       const struct task_struct *prev, enum sf_state state,
		       const struct sf_task *in, const struct task_struct *next,
		       u64 now)
{
	if (sf_is_parked(prev) || in->throttle.parked ||
	    in->throttle.elsewhere_ns || !is_ordinary(prev) ||
	    !is_ordinary(next) ||
	    READ_ONCE(cpu->rt.passed_over_at) >
		    min(cpu->rt.known_until, in->since))
		return false;
	if (!sf_is_realtime(prev))
		return true;
	if (state != SF_SLEEP && !sf_is_realtime(next))
		return false;
	cpu->rt.known_until = now;
	out->throttle.limits.own_until = 0;
	out->throttle.limits.count = cpu->engine->throttles.measured;
	out->throttle.limits.items[0] = &cpu->rt.spans;
	return true;
}

/*
 * The kernel is about to release real-time tasks, or tracing stops. The tasks
 * that we look at are freed only after a grace period.
 */
void sf_see_rt_period(struct sf_tracer *tracer, u64 now)
{
	unsigned int id;

	for_each_online_cpu(id) {
		struct sf_cpu *cpu = tracer->engine.cpus[id];
		struct task_struct *holder = (void *)sf_running_key(cpu);
		u64 at = now;

		if (!holder || !is_below_rt_class(holder))
			continue;
		/* That may be for a task that has just woken. But it was picked. */
		if (sf_resched_is_due(holder))
			at = READ_ONCE(READ_ONCE(cpu->running)->since);
		if (at > READ_ONCE(cpu->rt.passed_over_at))
			WRITE_ONCE(cpu->rt.passed_over_at, at);
	}
}

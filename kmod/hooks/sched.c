// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's tracepoints. All fire with interrupts off, but for a task
 * that wakes itself, which holds no lock and is ignored, and for an exit.
 *
 * Each probe reads the clock before it tests whether tracing is live, so that
 * no event is stamped later than the stop.
 */
#include <linux/interrupt.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>

#include "compat/sched.h"
#include "compat/task.h"
#include "hooks/work.h"
#include "link/wakeup.h"
#include "pmu/counters.h"
#include "task/state.h"
#include "unwind/capture/unwinder.h"

/* Returns what woke @wakee, or SF_ROLE_NONE if it was the running task. */
static __always_inline u32 origin_of(struct sf_cpu *cpu,
				     const struct sf_task *running,
				     const struct sf_task *wakee)
{
	if (unlikely(!in_task())) {
		if (in_hardirq() || in_nmi())
			return sf_hardirq_origin(cpu);
		if (running->softirq_role)
			return running->softirq_role;
	}

	/* An interrupt wakes these on its way out, in the interrupted task. */
	if (unlikely(READ_ONCE(wakee->softirq_thread))) {
		u32 pending = local_softirq_pending();

		if (READ_ONCE(wakee->softirq_thread) == SF_KTIMERS)
			return SF_ROLE_TIMER;
		/* But a task that raises a softirq wakes it too. */
		if (sf_softirq_was_raised_by(cpu, pending, running))
			return SF_ROLE_NONE;
		return pending ? cpu->engine->softirq_roles[__ffs(pending)] :
				 SF_ROLE_IRQ_OTHER;
	}
	if (unlikely(running->probing))
		return cpu->engine->probe_role;
	return likely(running->role != SF_ROLE_IDLE) ? SF_ROLE_NONE :
						       SF_ROLE_IRQ_OTHER;
}

/* A timer is waking @wakee. */
static noinline void see_expiry(struct sf_cpu *cpu,
				const struct sf_task *running,
				struct sf_task *wakee, u64 now)
{
	if (in_hardirq() && cpu->origin.in_hrtimer)
		sf_add_lateness(cpu, wakee, cpu->origin.expiry, now);
	else if (!in_hardirq() && running->expiry.to)
		sf_add_lateness(cpu, wakee, running->expiry, now);
}

/* @task, which is @p, has begun to wait. */
static __always_inline void see_queue(struct sf_cpu *cpu, struct sf_task *task,
				      const struct task_struct *p)
{
	if (IS_ENABLED(CONFIG_SCHED_CLASS_EXT) &&
	    unlikely(sf_is_on_sched_ext_queue(p)) && task->traced)
		task->queue = sf_queue_of(cpu, p);
}

/* @task is the current one. */
static __always_inline void see_past_read(struct sf_cpu *cpu,
					  struct sf_task *task)
{
	if (unlikely(task->links.awaited) &&
	    task->links.awaited_in != sf_current_call())
		sf_counter_settle(cpu, task);
}

/* Deals with a wakeup that does not simply carry the waker's work. */
static __always_inline bool is_work_elsewhere(struct sf_cpu *cpu,
					      struct sf_task *waker,
					      struct sf_task *wakee,
					      struct task_struct *p, u64 now)
{
	u64 call = waker->links.call;

	if (!call || call != sf_current_call()) {
		if (unlikely((READ_ONCE(p->flags) | current->flags) &
			     PF_WQ_WORKER)) {
			sf_waking_with_worker(
				cpu, waker, wakee,
				READ_ONCE(p->flags) & PF_WQ_WORKER, now);
			return true;
		}
		if (likely(!READ_ONCE(wakee->links.pause) &&
			   (waker->token || !waker->links.has_lost_track)))
			return false;
	}
	sf_waking_quietly(cpu, waker, wakee, now);
	return true;
}

static __always_inline void waking(struct sf_tracer *tracer,
				   struct task_struct *p, unsigned long caller,
				   bool decisions)
{
	struct sf_task *running, *wakee;
	u64 now = sf_clock();
	struct sf_cpu *cpu;
	u32 origin;

	if (!sf_is_live(tracer) || unlikely(p == current))
		return;
	cpu = sf_this_cpu(tracer);
	wakee = sf_task_of(tracer, p);
	if (unlikely(sf_is_stand_in(wakee)))
		return;
	if (decisions)
		sf_see_waking(cpu, wakee, p);

	running = sf_running(tracer, cpu, current);
	origin = origin_of(cpu, running, wakee);
	if (unlikely(origin)) {
		sf_waking_afresh(cpu, (union sf_party){ .role = origin }, wakee,
				 now);
		if (origin == SF_ROLE_TIMER && tracer->follows_work)
			see_expiry(cpu, running, wakee, now);
		return;
	}
	sf_refresh(tracer, running, current);
	if (unlikely(now - READ_ONCE(wakee->since) >=
		     tracer->engine.config.stack_min) &&
	    tracer->unwinder)
		now = sf_request_waker(tracer->unwinder, cpu, running, wakee,
				       caller, now);
	if (tracer->follows_work) {
		see_past_read(cpu, running);
		sf_critical_hand_over(cpu, running, wakee, now);
		if (is_work_elsewhere(cpu, running, wakee, p, now))
			return;
	}
	sf_waking(cpu, running, wakee, now);
}

static __always_inline void wakeup(struct sf_tracer *tracer,
				   struct task_struct *p, bool decisions)
{
	u64 now = sf_clock();
	struct sf_task *task;

	if (!sf_is_live(tracer) || unlikely(p == current))
		return;
	task = sf_task_of(tracer, p);
	if (unlikely(sf_is_stand_in(task)))
		return;
	if (decisions && task->state == SF_SLEEP)
		sf_see_wakeup(tracer, task, p);
	if (likely(task->state == SF_SLEEP))
		see_queue(sf_this_cpu(tracer), task, p);
	sf_wakeup(sf_this_cpu(tracer), task, now);
}

/* Unlike sched_process_fork, this also fires for io_uring and vhost workers. */
static void on_sched_wakeup_new(void *data, struct task_struct *p)
{
	struct sf_tracer *tracer = data;
	struct sf_task *parent, *child;
	u64 now = sf_clock();
	struct sf_cpu *cpu;

	if (!sf_is_live(tracer))
		return;
	cpu = sf_this_cpu(tracer);
	parent = sf_running(tracer, cpu, current);
	sf_refresh(tracer, parent, current);

	child = sf_track_child(tracer, p, parent, now);
	if (!child)
		return;
	sf_forked(cpu, parent, child, now);
	see_queue(cpu, child, p);
	sf_wakeup(cpu, child, now);
}

/*
 * The event's own state argument is stale on 6.1 when a signal cancels a
 * sleep, and means nothing under preemption. The live state is right.
 */
static __always_inline enum sf_state state_after(struct task_struct *prev,
						 bool preempt)
{
	if (preempt)
		return SF_PREEMPT;
	if (!task_is_running(prev))
		return SF_SLEEP;
	return sf_current_in_sched_yield() ? SF_YIELD : SF_PREEMPT;
}

static __always_inline void see_sleep(struct sf_cpu *cpu, struct sf_task *task,
				      struct task_struct *p, u64 now)
{
	if (likely((READ_ONCE(p->__state) & ~TASK_FREEZABLE) ==
			   TASK_INTERRUPTIBLE &&
		   !task->links.awaits_fence && !task->probing &&
		   task->links.call != SF_FUTEX_CALL &&
		   !sf_current_is_sending() && !sf_current_is_in_ioctl()))
		sf_await_work(task);
	else
		sf_see_rare_sleep(cpu, task, p, now);
}

/* By a limit that the hooks in throttle.c do not announce. */
static __always_inline bool may_be_held(const struct task_struct *prev,
					const struct task_struct *next)
{
	return sf_is_parked(prev) || sf_is_realtime(prev) ||
	       sf_is_realtime(next);
}

/* Beside a throttle or a stack that is being taken, and for what options add. */
static noinline void switch_slow_path(struct sf_tracer *tracer,
				      struct sf_task *out,
				      struct task_struct *prev,
				      enum sf_state state, struct sf_task *in,
				      struct task_struct *next, u64 now)
{
	struct sf_cpu *cpu = sf_this_cpu(tracer);

	if (tracer->counts)
		sf_counters_read(cpu, out, now);
	if (tracer->has_situations)
		sf_note_situation(cpu, out, in, now);
	if (READ_ONCE(tracer->engine.throttles.seen) || may_be_held(prev, next))
		sf_see_throttles(tracer, out, prev, in, next, now);
	if (tracer->engine.config.decisions)
		sf_see_switch(cpu, out, prev, state, in, next, now);
	sf_switch_slow(cpu, out, state, in, now);
	cpu->held_back.ns = 0;
}

static __always_inline void switch_tasks(struct sf_tracer *tracer, bool preempt,
					 struct task_struct *prev,
					 struct task_struct *next,
					 bool decisions)
{
	struct sf_task *out, *in;
	u64 now = sf_clock();
	enum sf_state state;
	struct sf_cpu *cpu;

	if (!sf_is_live(tracer))
		return;
	cpu = sf_this_cpu(tracer);
	out = sf_running(tracer, cpu, prev);
	in = sf_task_of(tracer, next);
	sf_refresh(tracer, out, prev);
	sf_refresh(tracer, in, next);

	state = state_after(prev, preempt);
	if (state != SF_SLEEP)
		see_queue(cpu, out, prev);
	if (decisions || tracer->follows_work)
		sf_see_allowed(cpu, in, next);
	if (tracer->follows_work) {
		see_past_read(cpu, out);
		if (state == SF_SLEEP)
			see_sleep(cpu, out, prev, now);
	}
	if (decisions ||
	    unlikely(out->probing | in->probing |
		     READ_ONCE(tracer->engine.needs_slow_path)) ||
	    (unlikely(may_be_held(prev, next)) &&
	     !sf_pass_rt_switch(cpu, out, prev, state, in, next, now)))
		switch_slow_path(tracer, out, prev, state, in, next, now);
	else
		sf_switch(cpu, out, state, in, now);

	if (unlikely(cpu->long_waits.kinds))
		sf_request_waits(tracer->unwinder, cpu, in, next);
	if (unlikely(READ_ONCE(prev->__state) == TASK_DEAD))
		sf_retire(tracer, out, prev);
}

static void on_sched_migrate_task(void *data, struct task_struct *p, int to)
{
	struct sf_tracer *tracer = data;
	u64 now = sf_clock();

	/* It fires before the kernel itself checks that the CPUs differ. */
	if (!sf_is_live(tracer) || task_cpu(p) == to)
		return;
	/* A dead task can linger on a runqueue, and must not be added again. */
	if (READ_ONCE(p->__state) == TASK_DEAD &&
	    !sf_task_find(&tracer->engine.tasks, p))
		return;
	sf_see_migration(tracer, sf_task_of(tracer, p), p, to, now);
}

/* The recorder forks the command before the start, and later adopts its orphans. */
static bool is_command(const struct sf_tracer *tracer, struct task_struct *p)
{
	const struct task_struct *parent;
	bool found;

	rcu_read_lock();
	parent = rcu_dereference(p->real_parent);
	found = parent->tgid == tracer->starter &&
		(!parent->signal->is_child_subreaper ||
		 p->group_leader->start_time <= tracer->engine.start_ns);
	rcu_read_unlock();
	return found;
}

static void see_exit(struct sf_tracer *tracer, struct task_struct *p, u64 now)
{
	struct sf_task *task = sf_running(tracer, sf_this_cpu(tracer), p);

	sf_critical_exits(task, is_command(tracer, p), now);
	sf_mark_start_or_exit(task->token);
}

/* It also works after the stop, which may come before the task's last switch. */
static void on_sched_process_exit(void *data, SF_EXIT_PARAMETERS(p))
{
	unsigned long flags;

	local_irq_save(flags);
	if (sf_is_live(data))
		see_exit(data, p, sf_clock());
	sf_keep_traits(data, p);
	local_irq_restore(flags);
}

/* Two sets, so that the option "decisions" costs nothing while it is off. */
static void on_sched_waking(void *data, struct task_struct *p)
{
	waking(data, p, _RET_IP_, false);
}

static void on_sched_wakeup(void *data, struct task_struct *p)
{
	wakeup(data, p, false);
}

static void on_sched_switch(void *data, bool preempt, struct task_struct *prev,
			    struct task_struct *next, unsigned int prev_state)
{
	switch_tasks(data, preempt, prev, next, false);
}

static void deciding_waking(void *data, struct task_struct *p)
{
	waking(data, p, _RET_IP_, true);
}

static void deciding_wakeup(void *data, struct task_struct *p)
{
	wakeup(data, p, true);
}

static void deciding_switch(void *data, bool preempt, struct task_struct *prev,
			    struct task_struct *next, unsigned int prev_state)
{
	switch_tasks(data, preempt, prev, next, true);
}

struct sf_probe sf_sched_probes[] = {
	SF_PROBE(sched_waking),
	SF_PROBE(sched_wakeup),
	SF_PROBE(sched_wakeup_new),
	SF_PROBE(sched_switch),
	SF_PROBE(sched_migrate_task),
	SF_PROBE(sched_process_exit),
	{},
};

struct sf_probe sf_deciding_probes[] = {
	SF_PROBE_AS(sched_waking, deciding_waking),
	SF_PROBE_AS(sched_wakeup, deciding_wakeup),
	SF_PROBE(sched_wakeup_new),
	SF_PROBE_AS(sched_switch, deciding_switch),
	SF_PROBE(sched_migrate_task),
	SF_PROBE(sched_process_exit),
	{},
};

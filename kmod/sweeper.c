// SPDX-License-Identifier: GPL-2.0
/*
 * A sweep takes milliseconds, for which no traced task should have to wait. So it
 * runs as SCHED_IDLE, unless the CPUs are so busy that it then gets nowhere.
 */
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/smp.h>
#include <uapi/linux/sched/types.h>

#include "store/sweep.h"
#include "sweeper.h"
#include "task/calls.h"

/* For a sweep that is only a precaution. This bounds what such sweeps cost. */
#define LAZY_DELAY (HZ / 2)

/* After a sweep the thread rests so many times as long as it has run. */
#define REST_FACTOR 3

/* The thread starves if it gets under a quarter of such a period. */
#define GUARD_MS 20

struct restart {
	struct sf_engine *engine;
	bool uses_pool;
};

/* Rows are written with interrupts off, so this comes between two updates. */
static void restart_here(void *data)
{
	const struct restart *restart = data;

	sf_store_cpu_restart(&restart->engine->cpus[smp_processor_id()]->store,
			     restart->uses_pool);
}

static void restart_cpus(struct sf_store *store, bool uses_pool)
{
	struct restart restart = { container_of(store, struct sf_engine, store),
				   uses_pool };
	unsigned int id;

	cpus_read_lock();
	on_each_cpu(restart_here, &restart, 1);
	for_each_possible_cpu(id)
		if (!cpu_online(id))
			sf_store_cpu_restart(&restart.engine->cpus[id]->store,
					     uses_pool);
	cpus_read_unlock();
}

static void queue_guard(struct sf_sweeper *sweeper)
{
	sweeper->ran_ns = READ_ONCE(sweeper->thread->se.sum_exec_runtime);
	schedule_delayed_work(&sweeper->guard, msecs_to_jiffies(GUARD_MS));
}

static void check_progress(struct work_struct *work)
{
	struct sf_sweeper *sweeper =
		container_of(work, struct sf_sweeper, guard.work);

	if (READ_ONCE(sweeper->thread->se.sum_exec_runtime) - sweeper->ran_ns <
	    GUARD_MS * NSEC_PER_MSEC / 4)
		sched_set_normal(sweeper->thread, 0);
	queue_guard(sweeper);
}

static void sweep(struct sf_sweeper *sweeper)
{
	static const struct sf_sweep_ops ops = { sf_engine_use_names,
						 restart_cpus };
	const struct sched_attr aside = { .sched_policy = SCHED_IDLE };

	mutex_lock(&sweeper->lock);
	queue_guard(sweeper);
	sched_setattr_nocheck(current, &aside);
	sf_store_sweep(&sweeper->engine->store, &ops);
	sched_set_normal(current, 0);
	mutex_unlock(&sweeper->lock);
	cancel_delayed_work_sync(&sweeper->guard);
}

/* Returns false if the thread is to end. */
static bool wait_for_request(const struct sf_store *store)
{
	long left = LAZY_DELAY;

	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop() || !left ||
		    READ_ONCE(store->asked) == SF_SWEEP_NOW)
			break;
		if (READ_ONCE(store->asked))
			left = schedule_timeout(left);
		else
			schedule();
	}
	__set_current_state(TASK_RUNNING);
	return !kthread_should_stop();
}

static void rest(u64 ns)
{
	long left = nsecs_to_jiffies(ns);

	while (left) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		left = schedule_timeout(left);
	}
	__set_current_state(TASK_RUNNING);
}

static int run(void *data)
{
	struct sf_sweeper *sweeper = data;

	while (wait_for_request(&sweeper->engine->store)) {
		u64 began_ns = current->se.sum_exec_runtime;

		sweep(sweeper);
		rest(REST_FACTOR * (current->se.sum_exec_runtime - began_ns));
	}
	return 0;
}

static void wake(struct irq_work *request)
{
	wake_up_process(
		container_of(request, struct sf_sweeper, request)->thread);
}

static void ask(void *data)
{
	struct sf_sweeper *sweeper = data;

	irq_work_queue(&sweeper->request);
}

int sf_sweeper_start(struct sf_sweeper *sweeper, struct sf_engine *engine)
{
	mutex_init(&sweeper->lock);
	sweeper->engine = engine;
	sweeper->request = IRQ_WORK_INIT_HARD(wake);
	INIT_DELAYED_WORK(&sweeper->guard, check_progress);
	sweeper->thread = kthread_run(run, sweeper, KBUILD_MODNAME "_sweep");
	if (IS_ERR(sweeper->thread))
		return PTR_ERR(sweeper->thread);
	engine->store.asker_data = sweeper;
	engine->store.ask_for_sweep = ask;
	return 0;
}

void sf_sweeper_stop(struct sf_sweeper *sweeper)
{
	/* A sweep that is under way can ask for another. */
	mutex_lock(&sweeper->lock);
	sweeper->engine->store.ask_for_sweep = NULL;
	mutex_unlock(&sweeper->lock);
	irq_work_sync(&sweeper->request);
	kthread_stop(sweeper->thread);
}

// SPDX-License-Identifier: GPL-2.0
/* Registers the probes for as long as a session runs, and no longer. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpuhotplug.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>

#include "compat/unexported.h"
#include "hooks/work.h"
#include "pmu/counters.h"
#include "unwind/capture/unwinder.h"

static struct sf_probe *const probe_sets[] = {
	sf_irq_probes,	    sf_identity_probes, sf_sched_probes,
	sf_deciding_probes, sf_socket_probes,	sf_device_probes,
	sf_timing_probes,   sf_sched_ext_probes
};

static unsigned long rt_period_timer __ro_after_init;

/* Set while the hotplug callback is registered, under the session's mutex. */
static struct sf_tracer *hotplug_tracer;
static int hotplug_state;

#define sf_for_each_probe(probe, set)                            \
	for ((set) = 0; (set) < ARRAY_SIZE(probe_sets); (set)++) \
		for ((probe) = probe_sets[set]; (probe)->name; (probe)++)

static bool is_for_work(size_t set)
{
	return probe_sets[set] == sf_socket_probes ||
	       probe_sets[set] == sf_device_probes ||
	       probe_sets[set] == sf_timing_probes;
}

/* The scheduler's tracepoints are not exported, but they can be listed. */
static void __init match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	struct sf_probe *probe;
	size_t set;

	sf_for_each_probe(probe, set)
		if (!strcmp(probe->name, tracepoint->name))
			probe->tracepoint = tracepoint;
}

int __init sf_hooks_init(void)
{
	struct sf_probe *probe;
	size_t set;

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	sf_for_each_probe(probe, set) {
		if (!probe->tracepoint && !is_for_work(set) &&
		    probe_sets[set] != sf_sched_ext_probes) {
			pr_err("this kernel has no %s tracepoint\n",
			       probe->name);
			return -ENOENT;
		}
	}
	sf_throttle_hooks_init();
	sf_function_hooks_init();
	sf_workers_init();
	sf_markers_announce(false);
	rt_period_timer = sf_function_address("sched_rt_period_timer");
	return 0;
}

static bool is_wanted(const struct sf_tracer *tracer,
		      const struct sf_probe *probe, size_t set)
{
	if (!probe->tracepoint)
		return false;
	if (is_for_work(set))
		return tracer->follows_work;
	return probe_sets[set] != (tracer->engine.config.decisions ?
					   sf_sched_probes :
					   sf_deciding_probes);
}

/* Unregisters the probes before @end, or all, and waits for them to finish. */
static void unhook(struct sf_tracer *tracer, const struct sf_probe *end)
{
	struct sf_probe *probe;
	size_t set;

	sf_for_each_probe(probe, set) {
		if (probe == end)
			goto wait;
		if (is_wanted(tracer, probe, set))
			tracepoint_probe_unregister(probe->tracepoint,
						    probe->func, tracer);
	}
wait:
	tracepoint_synchronize_unregister();
}

static int hook(struct sf_tracer *tracer, struct sf_error *error)
{
	struct sf_probe *probe;
	size_t set;
	int err;

	sf_for_each_probe(probe, set) {
		if (!is_wanted(tracer, probe, set))
			continue;
		err = tracepoint_probe_register(probe->tracepoint, probe->func,
						tracer);
		if (err) {
			unhook(tracer, probe);
			if (err == -ENOMEM)
				return sf_no_memory(error);
			return sf_fail(error, err, "cannot attach to %s (%d)",
				       probe->name, err);
		}
	}
	return 0;
}

static void visit_tasks(struct sf_tracer *tracer,
			void (*visit)(struct sf_tracer *, struct task_struct *))
{
	struct task_struct *process, *p;

	rcu_read_lock();
	for_each_process_thread(process, p) {
		local_irq_disable();
		visit(tracer, p);
		local_irq_enable();
	}
	rcu_read_unlock();
}

/* Runs on another CPU, and before this one can come back. */
static int cpu_has_gone(unsigned int id)
{
	struct sf_tracer *tracer = hotplug_tracer;
	u64 now;

	local_irq_disable();
	now = sf_clock();
	if (sf_is_live(tracer))
		sf_cpu_has_gone(tracer->engine.cpus[id], now);
	local_irq_enable();
	return 0;
}

static int follow_hotplug(struct sf_tracer *tracer, struct sf_error *error)
{
	hotplug_tracer = tracer;
	hotplug_state = cpuhp_setup_state_nocalls(
		CPUHP_BP_PREPARE_DYN, "schedflow:dead", NULL, cpu_has_gone);
	if (hotplug_state < 0)
		return sf_fail(error, hotplug_state,
			       "cannot follow CPU hotplug (%d)", hotplug_state);
	return 0;
}

/* A hog may not switch from the start to the stop. */
static void visit_cpu(void *data)
{
	struct sf_tracer *tracer = data;
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	struct sf_task *task = sf_running(tracer, cpu, current);
	u64 now = sf_clock();

	sf_identify(tracer, task, current);
	sf_ledger_begin(cpu, task);
	if (tracer->counts)
		sf_counters_read(cpu, task, now);
	if (tracer->engine.config.decisions)
		sf_see_cpu(cpu);
}

static void seed(struct sf_tracer *tracer, struct task_struct *p)
{
	sf_seed(tracer, p, 0);
}

static void follow_messages(struct sf_tracer *tracer)
{
	struct sf_engine *engine = &tracer->engine;
	u32 wanted = BIT(SF_PIPE) | BIT(SF_MARKER) |
		     IS_ENABLED(CONFIG_EVENTFD) * BIT(SF_EVENTFD) |
		     IS_ENABLED(CONFIG_UNIX) * BIT(SF_UNIX) |
		     IS_ENABLED(CONFIG_INET) * (BIT(SF_TCP) | BIT(SF_UDP));

	sf_function_hooks_start(tracer);
	engine->missing_links = wanted & ~engine->links;
	sf_markers_announce(engine->links & BIT(SF_MARKER));
}

int sf_hooks_start(struct sf_tracer *tracer, struct sf_error *error)
{
	int err;

	if (sf_sweeper_start(&tracer->sweeper, &tracer->engine))
		return sf_no_memory(error);
	err = follow_hotplug(tracer, error);
	if (err)
		goto stop_sweeper;
	tracer->rt_period_timer = rt_period_timer;
	tracer->wall_offset = ktime_mono_to_real(0);
	tracer->follows_work = !tracer->engine.config.wakeups_only;
	tracer->starter = current->tgid;
	sf_starts_init(&tracer->starts);
	tracer->marker_secret = get_random_u64();
	err = hook(tracer, error);
	if (err)
		goto leave_hotplug;
	tracer->engine.needs_slow_path = tracer->has_situations;
	tracer->engine.throttles.measured = sf_throttle_hooks_start(tracer);
	if (tracer->follows_work)
		follow_messages(tracer);
	sf_clock_start();

	/* Events between the stamp and the flag are missed: keep them close. */
	local_irq_disable();
	tracer->engine.start_ns = sf_clock();
	/* Pairs with sf_is_live(). */
	smp_store_release(&tracer->live, true);
	local_irq_enable();

	/*
	 * A switch that came just too early has ended once its CPU takes the
	 * interrupt, and only then may its tasks be read. A grace period would
	 * also do, but would keep the workload waiting for milliseconds.
	 */
	on_each_cpu(visit_cpu, tracer, 1);
	visit_tasks(tracer, seed);
	WRITE_ONCE(tracer->is_seeded, true);
	return 0;

leave_hotplug:
	cpuhp_remove_state_nocalls(hotplug_state);
stop_sweeper:
	sf_sweeper_stop(&tracer->sweeper);
	return err;
}

static void close_wait(struct sf_tracer *tracer, struct task_struct *p)
{
	struct sf_task *task = sf_find_survivor(tracer, p);

	if (task && sf_is_waiting(task))
		sf_see_last_wait(tracer, task, p);
}

static void look_again(struct sf_tracer *tracer, struct task_struct *p)
{
	struct sf_task *task = sf_find_survivor(tracer, p);

	if (task)
		sf_identify_last(tracer, task, p);
}

/* From our table, since the kernel's list lacks the tasks that were reaped. */
static void add_last_traits(struct sf_tracer *tracer)
{
	struct sf_task *task;

	sf_for_each_task(task, &tracer->engine.tasks) {
		local_irq_disable();
		sf_add_traits(sf_this_cpu(tracer), task);
		local_irq_enable();
	}
}

void sf_hooks_stop(struct sf_tracer *tracer)
{
	u64 now;

	if (tracer->counts)
		on_each_cpu(visit_cpu, tracer, 1);
	local_irq_disable();
	if (tracer->unwinder)
		WRITE_ONCE(tracer->unwinder->lease.open, false);
	/* A probe that still saw the flag had read the clock before this. */
	smp_store_mb(tracer->live, false);
	now = sf_clock();
	sf_see_rt_period(tracer, now);
	local_irq_enable();

	/* Once the table is still. The exit probe covers whom the visit misses. */
	synchronize_rcu();
	visit_tasks(tracer, sf_keep_traits);
	sf_sweeper_stop(&tracer->sweeper);

	unhook(tracer, NULL);
	sf_throttle_hooks_stop();
	sf_markers_announce(false);
	sf_function_hooks_stop();
	sf_clock_stop();
	cpuhp_remove_state_nocalls(hotplug_state);
	if (tracer->unwinder)
		sf_unwinder_finish(tracer->unwinder);
	visit_tasks(tracer, look_again);
	add_last_traits(tracer);
	sf_engine_stop_runs(&tracer->engine, now);
	visit_tasks(tracer, close_wait);
	sf_engine_stop_waits(&tracer->engine);
	sf_starts_stop(&tracer->starts);
}

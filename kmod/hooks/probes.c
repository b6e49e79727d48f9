// SPDX-License-Identifier: GPL-2.0
/* Registers the probes for as long as a session runs, and no longer. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sched/signal.h>
#include <linux/tracepoint.h>

#include "hooks/hooks.h"
#include "pmu/counters.h"
#include "unwind/unwinder.h"

static struct sf_probe *const probe_sets[] = { sf_irq_probes, sf_sched_probes,
					       sf_deciding_probes };

#define sf_for_each_probe(probe, set)                            \
	for ((set) = 0; (set) < ARRAY_SIZE(probe_sets); (set)++) \
		for ((probe) = probe_sets[set]; (probe)->name; (probe)++)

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
		if (!probe->tracepoint) {
			pr_err("this kernel has no %s tracepoint\n",
			       probe->name);
			return -ENOENT;
		}
	}
	sf_throttle_hooks_init();
	return 0;
}

static bool is_wanted(const struct sf_tracer *tracer, size_t set)
{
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
		if (is_wanted(tracer, set))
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
		if (!is_wanted(tracer, set))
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

/* A hog may not switch from the start to the stop. */
static void read_counters(void *data)
{
	struct sf_tracer *tracer = data;
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	struct sf_task *task = sf_running(tracer, cpu, current);

	sf_identify(tracer, task, current);
	sf_counters_read(cpu, task, sf_clock());
}

int sf_hooks_start(struct sf_tracer *tracer, struct sf_error *error)
{
	int err = hook(tracer, error);

	if (err)
		return err;
	tracer->engine.needs_detour = tracer->has_situations;
	tracer->engine.throttles.measured = sf_throttle_hooks_start(tracer);

	/* Events between the stamp and the flag are missed: keep them close. */
	local_irq_disable();
	tracer->engine.start_ns = sf_clock();
	/* Pairs with sf_is_live(). */
	smp_store_release(&tracer->live, true);
	local_irq_enable();

	if (tracer->counts)
		on_each_cpu(read_counters, tracer, 1);

	/* A switch that came just too early must end before its tasks are read. */
	synchronize_rcu();
	visit_tasks(tracer, sf_seed);
	if (tracer->engine.config.decisions)
		on_each_cpu(sf_see_cpu, tracer, 1);
	return 0;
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

	/* It may have changed its name since its last event. */
	if (task && sf_name_is_identity(tracer))
		sf_identify(tracer, task, p);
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

/* No tracepoint fires on an offline CPU, so its last task seems to run on. */
static void settle_offline_cpus(struct sf_engine *engine)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct sf_cpu *cpu = engine->cpus[id];

		if (cpu_online(id) || !cpu->running->traced ||
		    cpu->running->state != SF_RUN || cpu->running->cpu != id)
			continue;
		cpu->running->state = SF_SLEEP;
		sf_count(&cpu->agg, SF_COUNT_MISSED);
	}
}

void sf_hooks_stop(struct sf_tracer *tracer)
{
	u64 now;

	if (tracer->counts)
		on_each_cpu(read_counters, tracer, 1);
	local_irq_disable();
	if (tracer->unwinder)
		WRITE_ONCE(tracer->unwinder->open, false);
	/* A probe that still saw the flag had read the clock before this. */
	smp_store_mb(tracer->live, false);
	now = sf_clock();
	local_irq_enable();

	/* Once the table is still. The exit probe covers whom the visit misses. */
	synchronize_rcu();
	visit_tasks(tracer, sf_keep_traits);

	unhook(tracer, NULL);
	sf_throttle_hooks_stop();
	if (tracer->unwinder)
		sf_unwinder_finish(tracer->unwinder);
	visit_tasks(tracer, look_again);
	add_last_traits(tracer);
	settle_offline_cpus(&tracer->engine);
	sf_engine_stop_runs(&tracer->engine, now);
	visit_tasks(tracer, close_wait);
	sf_engine_stop_waits(&tracer->engine);
}

// SPDX-License-Identifier: GPL-2.0
/* The engine's life: allocation, stopping, and taking snapshots. */
#include "agg/snapshot.h"
#include "flow/engine.h"

/* One part in this many of the budget is left for taking snapshots. */
#define SNAPSHOT_PART 8

#define USUAL_TASKS 8192

/* For each CPU beyond SF_FEW_CPUS. The memory is for a pool and kernel threads. */
#define TASKS_PER_CPU 128
#define MEMORY_PER_CPU SZ_2M
#define THREADS_PER_CPU 16

/* A queue that is throttled has tasks, but they come and go. */
static size_t nr_throttles(u32 max_tasks)
{
	return roundup_pow_of_two(max(max_tasks / 8, 32U));
}

static size_t fixed_memory(u32 max_tasks, u32 nr_cpus)
{
	return sizeof(struct sf_engine) + sf_tasks_memory(max_tasks) +
	       nr_throttles(max_tasks) * sizeof(struct sf_throttle) +
	       nr_cpus * (roundup_pow_of_two(sizeof(struct sf_cpu)) +
			  sizeof(struct sf_cpu *));
}

size_t sf_engine_least_memory(u32 max_tasks, u32 nr_cpus)
{
	size_t needed =
		fixed_memory(max_tasks, nr_cpus) + sf_agg_least_memory(nr_cpus);

	return round_up(needed + needed / (SNAPSHOT_PART - 1) + 1, SZ_1M);
}

static u32 more_cpus(u32 nr_cpus)
{
	return min_t(u32, sf_less(nr_cpus, SF_FEW_CPUS), 4096);
}

/* A larger task table leaves the other tables their usual size. */
size_t sf_engine_usual_memory(u32 max_tasks, u32 nr_cpus)
{
	u32 included = USUAL_TASKS + more_cpus(nr_cpus) * THREADS_PER_CPU;

	return SZ_64M + (size_t)more_cpus(nr_cpus) * MEMORY_PER_CPU +
	       sf_less(sf_engine_least_memory(max_tasks, nr_cpus),
		       sf_engine_least_memory(included, nr_cpus));
}

/* @nr_traced tasks exist already. There is always room for many more. */
u32 sf_engine_usual_tasks(u32 nr_traced, u32 nr_cpus)
{
	u32 usual = USUAL_TASKS + more_cpus(nr_cpus) * TASKS_PER_CPU;

	return max_t(u32, usual, round_up(nr_traced + usual / 2, 128));
}

/*
 * @engine is zeroed, and the budget is at least sf_engine_least_memory(). The
 * caller adds each CPU that can run, and calls sf_engine_free() even on failure.
 */
int sf_engine_init(struct sf_engine *engine,
		   const struct sf_engine_config *config, u32 nr_cpus,
		   u32 nr_pools)
{
	size_t budget = config->memory - config->memory / SNAPSHOT_PART;

	engine->config = *config;
	engine->allocated = fixed_memory(config->max_tasks, nr_cpus);
	engine->cpus = kcalloc(nr_cpus, sizeof(*engine->cpus), GFP_KERNEL);
	if (!engine->cpus)
		return -ENOMEM;
	engine->nr_cpus = nr_cpus;

	engine->throttles.shift = 64 - ilog2(nr_throttles(config->max_tasks));
	engine->throttles.slots = vzalloc(nr_throttles(config->max_tasks) *
					  sizeof(struct sf_throttle));
	if (!engine->throttles.slots ||
	    sf_tasks_init(&engine->tasks, config->max_tasks) ||
	    sf_agg_init(&engine->agg, budget - engine->allocated, nr_pools))
		return -ENOMEM;
	sf_origins_init(engine);
	if (config->from[0])
		engine->from = sf_names_add(&engine->agg.names, config->from);
	return 0;
}

int sf_engine_add_cpu(struct sf_engine *engine, u32 id, bool with_pool,
		      int node)
{
	struct sf_cpu *cpu = kzalloc_node(sizeof(*cpu), GFP_KERNEL, node);
	size_t i;

	if (!cpu)
		return -ENOMEM;
	engine->cpus[id] = cpu;
	cpu->engine = engine;
	cpu->id = id;
	for (i = 0; i < ARRAY_SIZE(cpu->stand_ins); i++) {
		sf_task_reset(&cpu->stand_ins[i], 0);
		cpu->stand_ins[i].role = SF_ROLE_OTHER;
	}
	cpu->running = cpu->stand_ins;
	return sf_agg_add_cpu(&engine->agg, &cpu->agg, with_pool, node);
}

void sf_engine_free(struct sf_engine *engine)
{
	u32 id;

	sf_agg_free(&engine->agg);
	sf_tasks_free(&engine->tasks);
	vfree(engine->throttles.slots);
	for (id = 0; id < engine->nr_cpus; id++)
		kfree(engine->cpus[id]);
	kfree(engine->cpus);
}

static void close_task(struct sf_engine *engine, struct sf_task *task, u64 now)
{
	struct sf_cpu *cpu = engine->cpus[task->cpu];
	unsigned long flags;

	/* The row locks are never taken with interrupts on. */
	local_irq_save(flags);
	if (task->state == SF_RUN) {
		sf_close_run(cpu, task, now);
	} else {
		sf_throttle_settle(cpu, task, &task->limits, true, now);
		sf_close_wait(cpu, task, now);
		cpu->held_back.ns = 0;
	}
	local_irq_restore(flags);
	cond_resched();
}

/*
 * These two count each task's last interval up to @now; open flows get no sample.
 * The running come first, since they are the culprits of those that wait.
 */
void sf_engine_stop_runs(struct sf_engine *engine, u64 now)
{
	struct sf_task *task;
	u32 id;

	engine->stop_ns = now;
	for (id = 0; id < engine->nr_cpus; id++) {
		struct sf_cpu *cpu = engine->cpus[id];

		if (!cpu)
			continue;
		sf_rt_throttle_update(&cpu->rt);
		if (cpu->nr_slices && sf_is_stand_in(cpu->running))
			sf_close_run(cpu, cpu->running, now);
	}
	sf_for_each_task(task, &engine->tasks)
		if (task->state == SF_RUN)
			close_task(engine, task, now);
}

/*
 * Those that the caller has not closed with sf_close_wait() in between. They may
 * have exited or moved since the stop, so their limits are the last that we saw.
 */
void sf_engine_stop_waits(struct sf_engine *engine)
{
	struct sf_task *task;

	sf_for_each_task(task, &engine->tasks) {
		if (task->traced && task->parked && sf_is_waiting(task) &&
		    !task->limits.count && !task->limits.own_until)
			sf_count(&engine->cpus[task->cpu]->agg,
				 SF_COUNT_UNSEEN_THROTTLES);
		if (task->state != SF_RUN)
			close_task(engine, task, engine->stop_ns);
	}
}

/* The caller has filled in the session's number, its CPUs and the time. */
void sf_snapshot_begin(struct sf_records *list, const struct sf_engine *engine,
		       struct sf_begin_record *begin)
{
	begin->abi = SF_ABI_VERSION;
	begin->start_ns = engine->start_ns;
	begin->memory_bytes = engine->allocated + engine->agg.allocated;
	begin->measured_states = GENMASK(SF_NR_STATES - 1, 0);
	if (!engine->throttles.measured)
		begin->measured_states &= ~BIT(SF_THROTTLE);
	if (engine->stop_ns) {
		begin->flags = SF_BEGIN_FINAL;
		begin->now_ns = engine->stop_ns;
	}
	sf_records_add(list, SF_RECORD_BEGIN, begin);
}

struct moment {
	const struct sf_engine *engine;
	u64 now;
};

static void add_open_interval(const struct sf_task *task,
			      struct sf_role_record *record, u64 now)
{
	enum sf_state state;
	u64 since, ns;

	/* Pairs with sf_switch(). */
	if (smp_load_acquire(&task->booking))
		return;
	/* Pairs with enter_state(): never an old start with a new state. */
	state = smp_load_acquire(&task->state);
	since = READ_ONCE(task->since);
	if (!since) /* the slot is being reused */
		return;

	ns = sf_less(now, since);
	record->state_ns[state] += ns;
	if (state == SF_QUEUE) {
		u64 waking_ns = READ_ONCE(task->waking_ns);

		record->state_ns[SF_SLEEP] += READ_ONCE(task->sleep_ns);
		record->state_ns[SF_WAKING] += waking_ns;
		ns += waking_ns;
	}
	if (state != SF_RUN && state != SF_SLEEP && state != SF_PROBE) {
		record->still_waiting++;
		record->still_waiting_ns += ns;
	}
}

/* Without this, a live view would miss a hog, and the task that it starves. */
static void add_open_time(void *data, struct sf_role_record *roles,
			  u32 nr_roles)
{
	const struct moment *moment = data;
	const struct sf_task *task;

	smp_rmb(); /* the rows were read before; pairs with sf_switch() */
	sf_for_each_task(task, &moment->engine->tasks) {
		u32 role = READ_ONCE(task->role);

		if (READ_ONCE(task->traced) && role && role < nr_roles)
			add_open_interval(task, &roles[role], moment->now);
		sf_give_way();
	}
}

void sf_snapshot_results(struct sf_records *list,
			 const struct sf_engine *engine, u64 now)
{
	struct moment moment = { engine, now };

	sf_snapshot_rows(list, &engine->agg,
			 engine->stop_ns ? NULL : add_open_time, &moment);
}

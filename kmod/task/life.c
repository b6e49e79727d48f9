// SPDX-License-Identifier: GPL-2.0
/* The engine's life: its memory, its tables, and stopping. */
#define SF_DEFINE_TABLES
#include "analysis/spread.h"
#include "link/message.h"
#include "task/calls.h"

/* One part in this many of the budget is left for taking snapshots. */
#define SNAPSHOT_PART 8

#define USUAL_TASKS 8192

/* For each CPU beyond SF_FEW_CPUS. The memory is for a pool and kernel threads. */
#define TASKS_PER_CPU 128
#define MEMORY_PER_CPU SZ_2M
#define THREADS_PER_CPU 16

/* Each CPU of a larger machine runs fewer kinds of task. Those beyond get less. */
#define MANY_CPUS 64
#define TASKS_PER_FURTHER_CPU 64
#define MEMORY_PER_FURTHER_CPU (120 * SZ_4K)
#define MOST_CPUS 4096

/* A queue that is throttled has tasks, but they come and go. */
static size_t nr_throttles(u32 max_tasks)
{
	return roundup_pow_of_two(max(max_tasks / 8, 32U));
}

/* Even if each task is a role, a sweep can then always make room for more. */
static u32 least_names(u32 max_tasks)
{
	return roundup_pow_of_two(max(2 * max_tasks, 128U));
}

static size_t fixed_memory(u32 max_tasks, u32 nr_cpus)
{
	return sizeof(struct sf_engine) + sf_tasks_memory(max_tasks) +
	       sf_tokens_memory(max_tasks, nr_cpus) +
	       sf_channels_memory(max_tasks) +
	       SF_NR_RANKINGS * sf_gallery_memory(max_tasks) +
	       nr_throttles(max_tasks) * sizeof(struct sf_throttle) +
	       nr_cpus * (round_up(sizeof(struct sf_cpu), SZ_4K) +
			  sizeof(struct sf_cpu *) + nr_cpus * sizeof(u64));
}

size_t sf_engine_least_memory(u32 max_tasks, u32 nr_cpus)
{
	size_t needed = fixed_memory(max_tasks, nr_cpus) +
			sf_store_least_memory(SF_NR_STORE_TABLES,
					      least_names(max_tasks), nr_cpus);

	return round_up(needed + needed / (SNAPSHOT_PART - 1) + 1, SZ_1M);
}

static size_t for_more_cpus(u32 nr_cpus, size_t each, size_t each_further)
{
	return sf_less(min_t(u32, nr_cpus, MANY_CPUS), SF_FEW_CPUS) * each +
	       sf_less(min_t(u32, nr_cpus, MOST_CPUS), MANY_CPUS) *
		       each_further;
}

/* A larger task table leaves the other tables their usual size. */
size_t sf_engine_usual_memory(u32 max_tasks, u32 nr_cpus)
{
	u32 included = USUAL_TASKS +
		       for_more_cpus(nr_cpus, THREADS_PER_CPU, THREADS_PER_CPU);

	return SZ_64M +
	       round_up(for_more_cpus(nr_cpus, MEMORY_PER_CPU,
				      MEMORY_PER_FURTHER_CPU),
			SZ_1M) +
	       sf_less(sf_engine_least_memory(max_tasks, nr_cpus),
		       sf_engine_least_memory(included, nr_cpus));
}

/* @nr_traced tasks exist already. There is always room for many more. */
u32 sf_engine_usual_tasks(u32 nr_traced, u32 nr_cpus)
{
	u32 usual = USUAL_TASKS + for_more_cpus(nr_cpus, TASKS_PER_CPU,
						TASKS_PER_FURTHER_CPU);

	return max_t(u32, usual, round_up(nr_traced + usual / 2, 128));
}

/* Its row is its record, and it has a small share of the memory. */
static void describe_flat(const struct sf_table *table,
			  struct sf_store_table *is)
{
	u32 i;

	is->nr_words = sf_nr_keys(table);
	for (i = 0; i < is->nr_words; i++)
		is->names |= (table->columns[i].kind == SF_KEY_ROLE) << i;
	is->size = table->record_size;
	is->share = 5;
	is->loss = table->loss ?: SF_COUNT_OTHER_ROWS;
	is->samples = table->samples;
	is->ns = table->order;
}

static void describe(u32 table, struct sf_store_table *is)
{
	static_assert(sizeof(struct sf_role_row) <= SF_MOST_SUMS);
	if (table >= SF_TABLE_EDGE_BUCKETS) {
		sf_describe_spread(table, is);
		return;
	}
	if (table >= SF_NR_TABLES) {
		*is = sf_path_tables[table - SF_NR_TABLES];
		return;
	}
	describe_flat(&sf_tables[table], is);
	if (table == SF_TABLE_ROLES) {
		is->size = sizeof(struct sf_role_row);
		is->share = 184;
		is->ns |= SF_STATE_SUM(SF_RUN);
		is->misses_per_sample = 2; /* a wait and a run */
		is->spares_live = true;
	} else if (table == SF_TABLE_EDGES) {
		is->size = sizeof(struct sf_edge_row);
		is->share = 32;
		is->grows = true;
	} else if (table == SF_TABLE_CHANNELS) {
		is->share = 8;
		is->grows = true;
	} else if (table == SF_TABLE_CPUS) {
		is->share = 1; /* a snapshot makes its rows */
	} else if (table == SF_TABLE_CPU_ROLES) {
		is->share = 6;
	} else if (table == SF_TABLE_QUEUES) {
		is->share = 4;
	} else if (table == SF_TABLE_CULPRITS) {
		sf_describe_culprits(is);
	}
}

/* So that a role, an edge or a flow can always be added to (other). */
static void reserve_other(struct sf_store *store)
{
	const struct sf_key role = { SF_TABLE_ROLES, 1, { SF_OTHER } };
	const struct sf_key edge = { SF_TABLE_EDGES,
				     2,
				     { SF_OTHER, SF_OTHER } };

	local_irq_disable();
	sf_row_add(store, 0, &role, true);
	sf_row_add(store, 0, &edge, true);
	sf_paths_reserve_other(store);
	local_irq_enable();
}

/**
 * sf_engine_init() - allocate all but the CPUs
 * @engine: zeroed
 * @config: its memory is at least sf_engine_least_memory()
 * @nr_cpus: one more than the highest id of a CPU that can run
 * @nr_pools: how many of them the caller will add with a pool
 *
 * Return: 0 or -ENOMEM. The caller calls sf_engine_free() in any case.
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
	    sf_tokens_init(&engine->tokens, config->max_tasks, nr_cpus) ||
	    sf_channels_init(&engine->channels, config->max_tasks) ||
	    sf_gallery_init(&engine->galleries[SF_BY_TIME],
			    config->max_tasks) ||
	    sf_gallery_init(&engine->galleries[SF_BY_DELAY],
			    config->max_tasks) ||
	    sf_store_init(&engine->store, SF_NR_STORE_TABLES, describe,
			  least_names(config->max_tasks),
			  budget - engine->allocated, nr_pools))
		return -ENOMEM;
	sf_roles_init(engine);
	sf_origins_init(engine);
	sf_queues_init(engine);
	reserve_other(&engine->store);
	return 0;
}

int sf_engine_add_cpu(struct sf_engine *engine, u32 id, bool with_pool,
		      int node)
{
	struct sf_cpu *cpu = vzalloc_node(sizeof(*cpu), node);
	size_t i;

	if (!cpu)
		return -ENOMEM;
	engine->cpus[id] = cpu;
	cpu->engine = engine;
	cpu->id = id;
	cpu->ledger.is_kept = !engine->config.wakeups_only;
	raw_spin_lock_init(&cpu->ledger.claims.lock);
	cpu->ledger.allowed_ns =
		kzalloc_node(engine->nr_cpus * sizeof(u64), GFP_KERNEL, node);
	if (!cpu->ledger.allowed_ns)
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(cpu->stand_ins); i++) {
		sf_task_reset(&cpu->stand_ins[i], 0);
		cpu->stand_ins[i].role = SF_ROLE_OTHER;
	}
	cpu->running = cpu->stand_ins;
	sf_token_cache_init(&cpu->tokens, &engine->tokens, id);
	return sf_store_add_cpu(&engine->store, &cpu->store, with_pool, node);
}

/* The names that only trails use may take one part in this many of the dictionary. */
#define TRAILS_PART 8

static void use_trails_names(struct sf_engine *engine)
{
	struct sf_names *names = &engine->store.names;
	u32 id, kind, room = names->capacity / TRAILS_PART;
	const struct sf_task *task;

	for (id = 0; id < engine->nr_cpus; id++)
		for (kind = 0; engine->cpus[id] && kind < SF_NR_CRITICAL_KINDS;
		     kind++)
			sf_trail_use_names(
				&engine->cpus[id]->finished[kind].trail, names,
				&room);
	sf_for_each_task(task, &engine->tasks) {
		if (READ_ONCE(task->critical.is_followed))
			sf_trail_use_names(&task->trail, names, &room);
		sf_give_way();
	}
}

/* For a sweep: each task's role is in use. Tracing is running. */
void sf_engine_use_names(struct sf_store *store)
{
	struct sf_engine *engine = container_of(store, struct sf_engine, store);
	const struct sf_task *task;
	u32 id, i;

	sf_for_each_task(task, &engine->tasks) {
		sf_name_use(&store->names, READ_ONCE(task->role));
		sf_give_way();
	}
	for (id = 0; id < engine->nr_cpus; id++)
		for (i = 0; engine->cpus[id] && i < 2; i++)
			sf_name_use(
				&store->names,
				READ_ONCE(engine->cpus[id]->stand_ins[i].role));
	use_trails_names(engine);
}

void sf_engine_free(struct sf_engine *engine)
{
	u32 id;

	sf_store_free(&engine->store);
	for (id = 0; id < SF_NR_RANKINGS; id++)
		vfree(engine->galleries[id].moments);
	sf_channels_free(&engine->channels);
	sf_tokens_free(&engine->tokens);
	sf_tasks_free(&engine->tasks);
	vfree(engine->throttles.slots);
	for (id = 0; id < engine->nr_cpus; id++) {
		if (engine->cpus[id])
			kfree(engine->cpus[id]->ledger.allowed_ns);
		vfree(engine->cpus[id]);
	}
	kfree(engine->cpus);
}

static void close_task(struct sf_engine *engine, struct sf_task *task, u64 now)
{
	struct sf_cpu *cpu = engine->cpus[task->cpu];
	unsigned long flags;

	/* The row locks are never taken with interrupts on. */
	local_irq_save(flags);
	task->allowed = NULL;
	if (task->state == SF_RUN) {
		sf_close_run(cpu, task, now);
	} else {
		sf_throttle_settle(cpu, task, &task->throttle.limits, true,
				   now);
		sf_close_wait(cpu, task, now);
		cpu->held_back.ns = 0;
	}
	sf_critical_end(cpu, task, now);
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
	sf_ports_finish(engine);
	for (id = 0; id < engine->nr_cpus; id++) {
		struct sf_cpu *cpu = engine->cpus[id];

		if (!cpu)
			continue;
		sf_rt_throttle_update(&cpu->rt);
		local_irq_disable();
		if (cpu->history.count && sf_is_stand_in(cpu->running))
			sf_close_run(cpu, cpu->running, now);
		local_irq_enable();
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
		if (task->traced && task->throttle.parked &&
		    sf_is_waiting(task) && !task->throttle.limits.count &&
		    !task->throttle.limits.own_until)
			sf_count(&engine->cpus[task->cpu]->store,
				 SF_COUNT_UNSEEN_THROTTLES);
		if (task->state != SF_RUN)
			close_task(engine, task, engine->stop_ns);
	}
}

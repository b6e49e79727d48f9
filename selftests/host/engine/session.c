// SPDX-License-Identifier: GPL-2.0
/* Starts, reads and frees an engine, in the order that the module does. */
#include "host.h"

__thread u64 event_time;

bool invite_races;
long sweep_lag;
const char *snapshots_path;
static long events_until_sweep = -1;

/* Two threads to a core, two cores to a cache, and a node to each cache. */
enum sf_distance sf_distance(u32 from, u32 to)
{
	if (from / 2 == to / 2)
		return SF_DISTANCE_SMT;
	return from / 4 == to / 4 ? SF_DISTANCE_CACHE : SF_DISTANCE_REMOTE;
}

const unsigned long *sf_siblings(u32 cpu)
{
	static const unsigned long cores[] = { 0x3, 0xc, 0x30, 0xc0 };

	return &cores[cpu / 2 % ARRAY_SIZE(cores)];
}

void session_size(struct sf_engine_config *config, u32 nr_cpus)
{
	if (config->max_tasks == SF_AUTO)
		config->max_tasks = sf_engine_usual_tasks(0, nr_cpus);
	if (config->memory == SF_AUTO)
		config->memory =
			sf_engine_usual_memory(config->max_tasks, nr_cpus);
}

void session_free(struct sf_engine *engine)
{
	sf_engine_free(engine);
	if (memory_in_use)
		errx(1, "leaked %zu bytes", memory_in_use);
}

static void out_of_memory(struct sf_engine *engine)
{
	session_free(engine);
	errx(1, "out of memory");
}

static void ask_for_sweep(void *data)
{
	if (events_until_sweep < 0)
		events_until_sweep = sweep_lag;
}

static void restart_cpus(struct sf_store *store, bool uses_pool)
{
	struct sf_store_cpu *cpu;

	for (cpu = store->cpus; cpu; cpu = cpu->next)
		sf_store_cpu_restart(cpu, uses_pool);
}

/* Call it after each event. */
void session_sweep_if_due(struct sf_engine *engine)
{
	static const struct sf_sweep_ops ops = { sf_engine_use_names,
						 restart_cpus };

	if (events_until_sweep >= 0 && !events_until_sweep--)
		sf_store_sweep(&engine->store, &ops);
}

/* The first @nr_pools CPUs get a pool. */
void session_start(struct sf_engine *engine,
		   const struct sf_engine_config *config, u32 nr_cpus,
		   u32 nr_pools)
{
	u32 id;

	if (config->memory < sf_engine_least_memory(config->max_tasks, nr_cpus))
		errx(1, "the budget is too small");
	if (sf_engine_init(engine, config, nr_cpus, nr_pools))
		out_of_memory(engine);
	for (id = 0; id < nr_cpus; id++)
		if (sf_engine_add_cpu(engine, id, id < nr_pools, NUMA_NO_NODE))
			out_of_memory(engine);
	engine->throttles.measured = true;
	engine->store.ask_for_sweep = ask_for_sweep;
	engine->start_ns = EPOCH;
}

static void append_records(const struct sf_records *list)
{
	FILE *file = fopen(snapshots_path, "a");

	if (!file || !fwrite(list->data, list->size, 1, file) || fclose(file))
		err(1, "%s", snapshots_path);
}

void session_print(struct sf_engine *engine, u64 now)
{
	struct sf_begin_record begin = { .now_ns = now,
					 .nr_cpus = engine->nr_cpus };
	struct sf_records list = {};
	size_t allocated = memory_in_use;

	sf_snapshot_begin(&list, engine, &begin);
	sf_snapshot_results(&list, engine, now);
	sf_records_end(&list);
	if (list.err) {
		sf_records_free(&list);
		out_of_memory(engine);
	}
	if (snapshots_path)
		append_records(&list);
	else
		print_records(&list);
	sf_records_free(&list);
	printf("[\"memory\", %llu, %zu]\n", engine->config.memory, allocated);
}

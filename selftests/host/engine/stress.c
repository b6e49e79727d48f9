// SPDX-License-Identifier: GPL-2.0
/*
 * Threads stand for CPUs, and race to add the same tasks, names and rows. Half
 * of them have no pool, so they also contend for the rows' locks.
 */
#include "host.h"

#define NR_THREADS 4
#define NR_NAMES 100
#define NR_REPEATS 500

static struct sf_engine engine;
static pthread_barrier_t barrier;

static bool init_task(struct sf_task *task, void *role)
{
	task->role = *(u32 *)role;
	return true;
}

static void add_samples(struct sf_agg_cpu *cpu, u32 role)
{
	struct sf_role_row *row;
	struct sf_edge_row *edge;
	struct sf_band_row *flow;
	u32 prefix;
	u64 key;

	row = sf_role_row(cpu, role);
	row->sums.switches++;
	sf_row_done(&row->head);

	edge = sf_edge_row(cpu, SF_ROLE_TIMER, role);
	edge->sums.count++;
	sf_row_done(&edge->head);

	prefix = sf_prefix_id(cpu->agg, 0, SF_ROLE_TIMER, role);
	key = sf_key(SF_TAG_FLOW + SF_FLOW_END, prefix, role, 0);
	flow = sf_row_if_room(cpu, sf_band_key(key, sf_hist_bucket(7)), 3);
	flow->hops[2].total_ns += 7;
	flow->sums.count++;
	sf_row_done(&flow->head);
}

static void *play_cpu(void *data)
{
	struct sf_cpu *cpu = data;
	char name[SF_NAME_SIZE];
	unsigned long i, repeat;
	u32 role;

	for (i = 1; i <= NR_NAMES; i++) {
		snprintf(name, sizeof(name), "name%lu", i);
		pthread_barrier_wait(&barrier);
		role = sf_role(cpu, name);
		sf_task_add(&engine.tasks, (void *)i, init_task, &role);
		for (repeat = 0; repeat < NR_REPEATS; repeat++)
			add_samples(&cpu->agg, role);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[NR_THREADS];
	struct sf_options options;
	struct sf_task *task;
	u32 i, nr_tasks = 0;

	sf_options_init(&options);
	session_size(&options.engine, NR_THREADS);
	session_start(&engine, &options.engine, NR_THREADS, NR_THREADS / 2);
	invite_races = true;
	pthread_barrier_init(&barrier, NULL, NR_THREADS);
	for (i = 0; i < NR_THREADS; i++)
		if (pthread_create(&threads[i], NULL, play_cpu, engine.cpus[i]))
			errx(1, "cannot start a thread");
	for (i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);

	sf_for_each_task(task, &engine.tasks)
		nr_tasks++;
	if (nr_tasks != NR_NAMES)
		errx(1, "%u tasks for %u keys", nr_tasks, NR_NAMES);
	session_print(&engine, EPOCH);
	session_free(&engine);
	return 0;
}

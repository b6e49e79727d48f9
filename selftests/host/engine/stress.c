// SPDX-License-Identifier: GPL-2.0
/*
 * Threads stand for CPUs, and race to add the same tasks, names and rows, and to
 * trade tokens. Half of them have no pool, so they also contend for the rows'
 * locks. With an argument they add that many passing names too, while the main
 * thread sweeps.
 */
#include "flow/chain.h"
#include "host.h"

#define NR_THREADS 4
#define NR_NAMES 100
#define NR_REPEATS 500

static struct sf_engine engine;
static pthread_barrier_t barrier;
static unsigned long nr_passing;
static int nr_done;

/* Holding it stands for having interrupts off on that CPU. */
static raw_spinlock_t interrupts[NR_THREADS];

/* All tokens go back through this, so that each thread has to fetch batches. */
static struct sf_token_cache returned;
static raw_spinlock_t returned_lock;

static bool init_task(struct sf_task *task, void *role)
{
	task->role = *(u32 *)role;
	return true;
}

static void add_samples(struct sf_cpu *cpu, u32 role)
{
	struct sf_token *token = sf_token_get(&cpu->tokens);
	struct sf_role_row *row = sf_role_row(cpu, role);
	struct sf_edge_row *edge;

	row->record.switches++;
	sf_row_done(row);

	edge = sf_edge_row(cpu, SF_ROLE_TIMER, role);
	edge->record.count++;
	sf_row_done(edge);

	if (!token || __atomic_exchange_n(&token->nr_hops, 1, __ATOMIC_SEQ_CST))
		errx(1, "a token is lost, or has two holders");
	sf_flow_start(token, (union sf_party){ .role = SF_ROLE_TIMER },
		      (union sf_party){ .role = role }, 1);
	sf_flow_end(cpu, token, 8);
	token->nr_hops = 0;
	raw_spin_lock(&returned_lock);
	sf_token_put(&returned, &token);
	raw_spin_unlock(&returned_lock);
}

static void *play_cpu(void *data)
{
	struct sf_cpu *cpu = data;
	char name[SF_NAME_SIZE];
	unsigned long i, repeat;
	u32 role;

	for (i = 1; i <= NR_NAMES; i++) {
		snprintf(name, sizeof(name), "name%lu", i);
		/* On a busy host, the sweeps would otherwise hardly get a turn. */
		while (i % 10 == 0 && READ_ONCE(engine.store.asked))
			usleep(100);
		pthread_barrier_wait(&barrier);
		raw_spin_lock_irq(&interrupts[cpu->id]);
		role = sf_role(cpu, name, true);
		sf_task_add(&engine.tasks, (void *)i, init_task, &role);
		raw_spin_unlock_irq(&interrupts[cpu->id]);
		for (repeat = 0; repeat < NR_REPEATS; repeat++) {
			raw_spin_lock_irq(&interrupts[cpu->id]);
			add_samples(cpu, role);
			snprintf(name, sizeof(name), "%u-%lu-%lu", cpu->id, i,
				 repeat);
			if (repeat < nr_passing)
				add_samples(cpu, sf_role(cpu, name, true));
			raw_spin_unlock_irq(&interrupts[cpu->id]);
		}
	}
	atomic_inc(&nr_done);
	return NULL;
}

static void restart_cpus(struct sf_store *store, bool uses_pool)
{
	u32 id;

	for (id = 0; id < NR_THREADS; id++) {
		raw_spin_lock_irq(&interrupts[id]);
		sf_store_cpu_restart(&engine.cpus[id]->store, uses_pool);
		raw_spin_unlock_irq(&interrupts[id]);
	}
}

int main(int argc, char **argv)
{
	const struct sf_sweep_ops ops = { sf_engine_use_names, restart_cpus };
	pthread_t threads[NR_THREADS];
	struct sf_options options;
	struct sf_task *task;
	u32 i, nr_tasks = 0;

	nr_passing = argc > 1 ? atoi(argv[1]) : 0;
	sf_options_init(&options);
	session_size(&options.engine, NR_THREADS);
	session_start(&engine, &options.engine, NR_THREADS, NR_THREADS / 2);
	invite_races = true;
	pthread_barrier_init(&barrier, NULL, NR_THREADS);
	raw_spin_lock_init(&returned_lock);
	sf_token_cache_init(&returned, &engine.tokens, NR_THREADS);
	for (i = 0; i < NR_THREADS; i++)
		raw_spin_lock_init(&interrupts[i]);
	for (i = 0; i < NR_THREADS; i++)
		if (pthread_create(&threads[i], NULL, play_cpu, engine.cpus[i]))
			errx(1, "cannot start a thread");
	while (atomic_read(&nr_done) < NR_THREADS) {
		if (READ_ONCE(engine.store.asked))
			sf_store_sweep(&engine.store, &ops);
		usleep(1000);
	}
	for (i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);

	sf_for_each_task(task, &engine.tasks)
		nr_tasks++;
	if (nr_tasks != NR_NAMES)
		errx(1, "%u tasks for %u keys", nr_tasks, NR_NAMES);
	engine.stop_ns = EPOCH;
	session_print(&engine, EPOCH);
	session_free(&engine);
	return 0;
}

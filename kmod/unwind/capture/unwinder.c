// SPDX-License-Identifier: GPL-2.0
/* The unwinder's life, which can be longer than its session's. */
#include <linux/module.h>

#include "unwind/capture/unwinder.h"
#include "unwind/tables/files.h"

/* Beside the fixed memory. Files get two tenths of that rest, and walks one. */
#define LEAST_REST SZ_512K

static size_t fixed_memory(u32 max_tasks)
{
	return max_tasks * sizeof(struct sf_request) + sf_symbols_memory() +
	       sf_spare_batches_memory() +
	       num_possible_cpus() *
		       (sizeof(struct sf_unwind_cpu) + SF_WALK_SIZE +
			roundup_pow_of_two(sizeof(struct sf_user_memo)));
}

size_t sf_unwinder_least_memory(u32 max_tasks)
{
	return fixed_memory(max_tasks) + LEAST_REST;
}

static void release(struct kref *ref)
{
	struct sf_unwinder *unwinder =
		container_of(ref, typeof(*unwinder), ref);
	unsigned int cpu;

	sf_symbols_free(unwinder);
	sf_files_free(unwinder->files);
	sf_stacks_free(&unwinder->store);
	sf_spare_batches_free(&unwinder->spare_batches);
	for_each_possible_cpu(cpu) {
		if (!unwinder->cpus)
			break;
		kfree(per_cpu_ptr(unwinder->cpus, cpu)->spare_walk);
		kvfree(per_cpu_ptr(unwinder->cpus, cpu)->user_memo);
	}
	free_percpu(unwinder->cpus);
	vfree(unwinder->requests);
	kfree(unwinder);
}

void sf_unwinder_put(struct sf_unwinder *unwinder)
{
	if (unwinder)
		kref_put(&unwinder->ref, release);
}

/* They are too large for alloc_percpu(). */
static int make_user_memos(struct sf_unwinder *unwinder)
{
	struct sf_user_memo *memo;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		memo = kvzalloc_node(sizeof(*memo), GFP_KERNEL,
				     cpu_to_node(cpu));
		if (!memo)
			return -ENOMEM;
		per_cpu_ptr(unwinder->cpus, cpu)->user_memo = memo;
	}
	return 0;
}

/* It is open and busy until sf_unwinder_finish(). NULL for lack of memory. */
struct sf_unwinder *sf_unwinder_create(struct sf_engine *engine,
				       const struct sf_options *options,
				       size_t memory)
{
	struct sf_unwinder *unwinder = kzalloc(sizeof(*unwinder), GFP_KERNEL);
	u32 i, max_tasks = engine->tasks.capacity;
	size_t tenth = (memory - fixed_memory(max_tasks)) / 10;

	if (!unwinder)
		return NULL;
	kref_init(&unwinder->ref);
	unwinder->lease.engine = engine;
	unwinder->spacing_ns =
		options->stack_rate ? NSEC_PER_SEC / options->stack_rate : 0;
	unwinder->requests = vzalloc(max_tasks * sizeof(struct sf_request));
	unwinder->files = sf_files_create(&unwinder->lease, options->table_wait,
					  2 * tenth);
	atomic_set(&unwinder->walks_left,
		   num_possible_cpus() + tenth / SF_WALK_SIZE);
	unwinder->cpus = alloc_percpu(struct sf_unwind_cpu);
	if (!unwinder->requests || !unwinder->cpus || !unwinder->files ||
	    make_user_memos(unwinder) || sf_symbols_init(unwinder) ||
	    sf_spare_batches_init(&unwinder->spare_batches) ||
	    sf_stacks_init(&unwinder->store, 7 * tenth)) {
		sf_unwinder_put(unwinder);
		return NULL;
	}

	for (i = 0; i < max_tasks; i++)
		raw_spin_lock_init(&unwinder->requests[i].lock);

	/* The caller has one of our files open, so the module is not going. */
	__module_get(THIS_MODULE);
	kref_get(&unwinder->ref);
	refcount_set(&unwinder->busy, 1);
	unwinder->lease.open = true;
	sf_registry_open(unwinder->files);
	return unwinder;
}

/*
 * Drops one count of being busy. The module's exit waits for the instructions
 * that follow the last.
 */
void sf_unwinder_idle(struct sf_unwinder *unwinder)
{
	if (!refcount_dec_and_test(&unwinder->busy))
		return;
	sf_files_drop_tables(unwinder->files);
	sf_unwinder_put(unwinder);
	module_put(THIS_MODULE);
}

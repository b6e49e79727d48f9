// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>

#include "budget.h"
#include "compat/unexported.h"
#include "task/calls.h"
#include "unwind/capture/unwinder.h"

/* With stacks, one part in this many of the budget is theirs. */
#define STACKS_PART 4

static bool takes_stacks(const struct sf_options *options)
{
	return options->engine.stack_min != SF_NEVER ||
	       sf_takes_samples(options);
}

size_t sf_stacks_memory(const struct sf_options *options)
{
	if (!takes_stacks(options))
		return 0;
	return max_t(size_t, options->engine.memory / STACKS_PART,
		     sf_unwinder_least_memory(options->engine.max_tasks));
}

static size_t least_memory(const struct sf_options *options)
{
	u32 max_tasks = options->engine.max_tasks;
	size_t least = sf_engine_least_memory(max_tasks, nr_cpu_ids);

	if (!takes_stacks(options))
		return least;
	least += max(least / (STACKS_PART - 1),
		     sf_unwinder_least_memory(max_tasks));
	return round_up(least + 1, SZ_1M);
}

static size_t usual_memory(const struct sf_options *options)
{
	u32 nr_cpus = num_present_cpus();
	size_t usual = sf_engine_usual_memory(0, nr_cpus);
	size_t more =
		sf_engine_usual_memory(options->engine.max_tasks, nr_cpus) -
		usual;

	if (takes_stacks(options))
		more = round_up(more + more / (STACKS_PART - 1), SZ_1M);
	/* Far more CPUs can be possible than are present. */
	return max(usual + more, least_memory(options));
}

int sf_budget_settle(struct sf_options *options, u32 nr_traced,
		     struct sf_error *error)
{
	struct sf_engine_config *config = &options->engine;
	size_t least, most = totalram_pages() / 2 * PAGE_SIZE;

	if (takes_stacks(options) && sf_why_no_stacks())
		return sf_fail(error, -EOPNOTSUPP,
			       "this kernel cannot take stacks: %s",
			       sf_why_no_stacks());
	if (config->max_tasks == SF_AUTO)
		config->max_tasks = min_t(
			u32, SF_MOST_TASKS,
			sf_engine_usual_tasks(nr_traced, num_present_cpus()));
	if (config->memory == SF_AUTO)
		config->memory =
			min(usual_memory(options), round_down(most, SZ_1M));

	least = least_memory(options);
	if (least > most)
		return sf_fail(
			error, -ENOMEM,
			"%llu tasks need %zuM, which is over half of this machine's memory: lower max_tasks",
			config->max_tasks, least / SZ_1M);
	if (config->memory < least)
		return sf_fail(
			error, -EINVAL,
			"%llu tasks on %u CPUs need memory of at least %zuM: raise memory or lower max_tasks",
			config->max_tasks, nr_cpu_ids, least / SZ_1M);
	/* vmalloc() would call the OOM killer sooner than fail. */
	if (config->memory > most)
		return sf_fail(
			error, -ENOMEM,
			"memory is over half of this machine's: lower it to at most %zuM",
			most / SZ_1M);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* schedflow bench: runs a command under several settings, and compares them. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bench/bench.h"
#include "bench/journal.h"
#include "commands.h"
#include "counters/plan.h"
#include "kernel/system.h"
#include "record/workload.h"
#include "util/message.h"

static void forget_runs(struct bench *bench)
{
	for (size_t i = 0; i < bench->nr_contenders; i++) {
		lines_free(&bench->contenders[i].recordings);
		bench->contenders[i].nr_failed = 0;
	}
	lines_free(&bench->failures);
}

static void bench_free(struct bench *bench)
{
	forget_runs(bench);
	for (size_t i = 0; i < bench->nr_contenders; i++)
		setting_free(&bench->contenders[i].setting);
	free(bench->contenders);
	free(bench->folder);
	lines_free(&bench->record_words);
	lines_free(&bench->passes);
}

/* Each has a folder below the benchmark's. */
static int run_passes(struct bench *bench, json_object *results)
{
	char *top = bench->folder;
	int status = make_folder(top);

	for (size_t i = 0;
	     i < bench->passes.count && status >= 0 && status <= EXIT_ERROR;
	     i++) {
		int own;

		bench->counters = bench->passes.items[i];
		bench->folder = xasprintf("%s/%s", top,
					  is_counter_set(bench->counters) ?
						  bench->counters :
						  "events");
		if (!bench->json)
			printf("%sPass %zu of %zu\n\n", i ? "\n" : "", i + 1,
			       bench->passes.count);
		fflush(stdout);
		own = bench_run(bench) ?: bench_rank(bench, results);
		status = own < 0 || own > status ? own : status;
		forget_runs(bench);
		free(bench->folder);
	}
	bench->folder = top;
	return status;
}

static int run_all(struct bench *bench)
{
	json_object *top, *results;
	time_t now = time(NULL);
	char name[32];
	int status;

	if (system_check_privilege() || system_check_lockdown() ||
	    workload_check(bench->workload[0]) || journal_open() ||
	    input_open(&bench->input))
		return -1;
	strftime(name, sizeof(name), "bench-%Y%m%d-%H%M%S", localtime(&now));
	bench->folder = bench->folder ?: xstrdup(name);

	top = new_object();
	results = put(top, "passes", new_array());
	if (bench->passes.count > 1) {
		status = run_passes(bench, results);
	} else {
		bench->counters = bench->passes.count ? bench->passes.items[0] :
							NULL;
		status = bench_run(bench) ?: bench_rank(bench, results);
	}
	if (json_object_array_length(results))
		print_json(json_object_get(
			bench->passes.count > 1 ?
				top :
				json_object_array_get_idx(results, 0)));
	json_object_put(top);
	return status;
}

static int run_bench(int argc, char **argv)
{
	struct bench bench = {};
	int status = 0;

	if (bench_parse(&bench, argc, argv))
		status = usage_error(argv[0]);
	else if (bench.help)
		fputs(bench_help, stdout);
	else
		status = run_all(&bench);
	if (status < 0) {
		message("%s", last_error());
		status = EXIT_ERROR;
	}
	bench_free(&bench);
	return status;
}

const struct command bench_command = {
	.name = "bench",
	.summary =
		"run a command under several scheduler settings, and compare them",
	.help = bench_help,
	.run = run_bench,
};

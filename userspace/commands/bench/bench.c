// SPDX-License-Identifier: GPL-2.0
/* schedflow bench: runs a command under several settings, and compares them. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "analysis/counters/plan.h"
#include "commands/bench/bench.h"
#include "commands/bench/journal.h"
#include "commands/commands.h"
#include "commands/record/workload.h"
#include "reader/kernel/system.h"
#include "util/message.h"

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
		bench_forget_runs(bench);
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
	    workload_check(bench->workload[0]) || journal_open(part_kind_of) ||
	    input_open(&bench->input))
		return -1;
	strftime(name, sizeof(name), "bench-%Y%m%d-%H%M%S", localtime(&now));
	bench->folder = xstrdup(bench->output ?: name);

	top = new_object();
	results = put(top, "passes", new_array());
	if (bench->passes.count > 1) {
		status = run_passes(bench, results);
	} else {
		bench->counters = bench->passes.count ? bench->passes.items[0] :
							NULL;
		status = bench->searches  ? bench_search(bench, results) :
			 bench_run(bench) ?:
					    bench_rank(bench, results);
	}
	if (json_object_array_length(results))
		print_json(json_object_get(
			bench->passes.count > 1 ?
				top :
				json_object_array_get_idx(results, 0)));
	json_object_put(top);
	return status;
}

static int run_bench(const struct command_line *line)
{
	struct bench *bench = bench_options_finish(line->words);

	return bench ? run_all(bench) : BAD_USAGE;
}

const struct command bench_command = {
	.name = "bench",
	.summary =
		"run a command under several scheduler settings, and compare them",
	.usage =
		"usage: schedflow bench --under SETTING --under SETTING... [OPTION...] -- COMMAND...\n"
		"       schedflow bench --search[=SETTING] [--under SETTING...] [OPTION...] -- COMMAND...\n"
		"\n"
		"Records COMMAND under each setting in turn, ranks the settings, and says how each\n"
		"differs from the first. Whatever it changes, it restores. Needs root.\n"
		"\n"
		"A setting is [NAME=]default, or [NAME=] and some of these, joined by '+':\n"
		"  policy:POLICY          other, batch, idle, ext, fifo[:N] or rr[:N], for COMMAND\n"
		"  nice:N, cpus:LIST      likewise, a nice value or the CPUs that it may use\n"
		"  features:A,NO_B        scheduler features\n"
		"  slice:TIME             the fair class's slice\n"
		"  scx:FILE.bpf.o         a sched_ext object that needs no loader\n"
		"  loader:COMMAND         a sched_ext loader, which runs until SIGINT; comes last\n"
		"  commands:ON ;; OFF [;; CHECK]   shell commands; comes last\n",
	.rows = bench_rows,
	.notes =
		"The exit status is 0, 1 for a regression, or 2 for an error or a failed run.\n"
		"\n"
		"Examples:\n"
		"  schedflow bench --under default --under slice:10ms -- hackbench\n"
		"  schedflow bench --search -- hackbench\n"
		"  schedflow bench --under default --under loader:scx_simple \\\n"
		"      --metric 'Time: ([0-9.]+)' --unit s -- hackbench\n",
	.runs_program = true,
	.run = run_bench,
};

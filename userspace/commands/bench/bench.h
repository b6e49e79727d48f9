/* SPDX-License-Identifier: GPL-2.0 */
/*
 * bench records one command under several settings, and then compares them.
 * "--under default --under slice:10ms" makes two contenders. runs.c takes them in
 * turns, so that drift hits both alike. journal.c writes down each change to the
 * machine before it is made, so that it can be undone even after a crash.
 */
#ifndef SCHEDFLOW_COMMANDS_BENCH_BENCH_H
#define SCHEDFLOW_COMMANDS_BENCH_BENCH_H

#include "analysis/compare/gate.h"
#include "commands/bench/input.h"
#include "commands/bench/setting.h"
#include "commands/options.h"
#include "util/json.h"

/* A setting, and the runs that were made under it. */
struct contender {
	struct bench_setting setting;
	struct lines recordings; /* of the runs that count */
	size_t nr_failed;
	struct pace {
		__u64 runs,
			ns; /* so far in this stage, with all that belongs to a run */
	} pace;
};

struct bench {
	struct contender *contenders;
	size_t nr_contenders;
	/* Of each. The runs double, up to @max_runs, while the answer is open. */
	__u64 nr_runs, max_runs, nr_warm_ups;
	struct input input;
	const char *output; /* of -o, or NULL */
	char *folder;
	struct lines record_words; /* the options that go to the recorder */
	struct lines
		passes; /* the values of --counters, each with runs of its own */
	const char *counters; /* that of this pass, or NULL */
	char **workload;
	bool traces_workload; /* rather than -a, -p or -G */
	struct gate gate; /* its measure is also that of the ranking */
	bool searches; /* from the first contender on */
	bool json, quiet;
	struct lines failures; /* escaped */
};

extern const struct option_row bench_rows[];

/* Checks what the rows have taken. Touches nothing. Returns NULL with an error. */
struct bench *bench_options_finish(char **workload);

/* Appends a contender, under a name of its own. */
int bench_add_setting(struct bench *all, const char *text);

/* Creates @path, unless it is an empty folder already. */
int make_folder(const char *path);

/* Makes all runs of a pass. Returns 0, -1, or the status for a signal that stopped it. */
int bench_run(struct bench *bench);

void bench_forget_runs(struct bench *bench);

/* How many there are to be after @runs, which is less than the most. */
static inline __u64 more_runs(const struct bench *bench, __u64 runs)
{
	return 2 * runs < bench->max_runs ? 2 * runs : bench->max_runs;
}

/* Whether more runs could settle what those so far leave open. */
bool bench_needs_runs(const struct bench *bench);

/* Prints the ranking and the comparisons, or adds them to @json. Returns the exit status. */
int bench_rank(const struct bench *bench, struct json_object *json);

struct placing {
	size_t place; /* from 0, by the mean alone; SIZE_MAX without a run */
	struct figure figure;
};

/* Fills in one for each contender. */
int bench_place(const struct bench *bench, struct placing *placings);

/* Whether the second contender is better than the first. */
bool bench_is_better(const struct bench *bench);

/* As bench_run() and then bench_rank(), for --search. */
int bench_search(struct bench *bench, struct json_object *results);

#endif /* SCHEDFLOW_COMMANDS_BENCH_BENCH_H */

// SPDX-License-Identifier: GPL-2.0
/*
 * schedflow check --counters. perf is given each event by its vendor's name, so
 * that it looks the code up in its own list: agreement confirms our table.
 */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/counters/analysis.h"
#include "analysis/counters/detect.h"
#include "commands/check/counters.h"
#include "commands/commands.h"
#include "reader/kernel/system.h"
#include "util/file.h"
#include "util/message.h"
#include "views/report/table.h"

#define TURNS 200000000L
#define INSTRUCTIONS_PER_TURN 2
#define TOLERANCE 0.05

/* Rarer than this, an event comes from the program's start, and varies. */
#define LEAST_COUNT (TURNS / 100.0)

void run_known_loop(void)
{
	long left = TURNS;

#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
#else
	asm volatile("1: sub $1, %0; jnz 1b" : "+r"(left) : : "cc");
#endif
}

struct checker {
	char *self; /* our own program */
	const char *module;
	unsigned int agreed, differed;
};

/* NAN if perf is missing, or does not know the event. One run for each. */
static double perf_count(const struct checker *checker,
			 const struct core_kind *kind, const char *event)
{
	bool is_hybrid = kind->cpus;
	char *name = is_hybrid ? xasprintf("%s/%s/", kind->pmu, event) :
				 xstrdup(event);
	const char *const argv[] = { "perf",   "stat", "-x,",	      "-e",
				     name,     "--",   checker->self, "check",
				     "--loop", NULL };
	struct buffer output = {};
	double count = NAN;
	char *end;

	if (!run_tool(argv, &output)) {
		const char *line = strrchr(output.data, '\n') ?: output.data;

		count = strtod(line, &end);
		if (end == line || *end != ',')
			count = NAN;
		else if (!strncmp(end, ",msec", strlen(",msec")))
			count *= 1e6;
	}
	buffer_free(&output);
	free(name);
	return count;
}

/* Passes on what our own program said, without its name. */
static int record_failed(const char *said)
{
	static const char name[] = "schedflow: ";

	if (!said)
		return fail("cannot run record");
	return fail("%s", strncmp(said, name, strlen(name)) ?
				  said :
				  said + strlen(name));
}

static int record_loop(const struct checker *checker, const char *set,
		       struct recording *recording)
{
	char path[] = "/tmp/schedflow-XXXXXX";
	const char *argv[16] = { checker->self, "record",     "-qf", "-o",
				 path,		"--counters", set };
	struct buffer output = {};
	int fd = mkstemp(path), result, count = 7;

	if (fd < 0)
		return fail("cannot create a file in /tmp: %m");
	close(fd);
	if (checker->module) {
		argv[count++] = "--module";
		argv[count++] = checker->module;
	}
	argv[count++] = "--";
	argv[count++] = checker->self;
	argv[count++] = "check";
	argv[count++] = "--loop";
	result = run_tool(argv, &output) ?
			 record_failed(output.data) :
			 recording_read(recording, path, NULL);
	unlink(path);
	buffer_free(&output);
	return result;
}

static void add_finding(struct checker *checker, struct table *table,
			const char *event, double ours, const char *witness,
			double truth)
{
	const char *finding = "ok";

	if (isnan(truth))
		finding = "not checked: perf is missing, or lacks this event";
	else if (fmax(ours, truth) < LEAST_COUNT)
		finding = "not checked: too rare in this loop";
	else if (fabs(ours - truth) > TOLERANCE * truth)
		finding = "DIFFERS";
	checker->agreed += *finding == 'o';
	checker->differed += *finding == 'D';
	table_text(table, event);
	table_figure(table, format_count((__u64)ours));
	table_text(table, witness);
	table_text(table, truth >= 0 && truth < 1e19 ?
				  format_count((__u64)truth).text :
				  "-");
	table_text(table, finding);
}

static void compare_counts(struct checker *checker,
			   const struct core_kind *kind,
			   const struct counted_cores *cores)
{
	static const struct column columns[] = {
		{ "event", COLUMN_NAME },     { "schedflow", COLUMN_FIGURE },
		{ "against", COLUMN_FIGURE }, { "count", COLUMN_FIGURE },
		{ "", COLUMN_PROSE },	      {},
	};
	struct table table;

	table_start(&table, columns);
	for (size_t i = 0; i < cores->events.count; i++) {
		const char *event = cores->events.items[i];
		double ours = (double)cores->whole.all.values[i];

		add_finding(checker, &table, event, ours, "perf",
			    perf_count(checker, kind, event));
		if (!strcmp(event, "instructions"))
			add_finding(checker, &table, event, ours, "the loop",
				    (double)TURNS * INSTRUCTIONS_PER_TURN);
	}
	table_finish(&table);
	for (size_t i = 0; i < cores->nr_metrics; i++) {
		const struct counted_metric *metric = &cores->metrics[i];

		if (metric->why_unavailable)
			printf("  %s is unavailable: %s\n", metric->def->name,
			       metric->why_unavailable);
		else
			printf("  %s = %.3f\n", metric->def->name,
			       metric_value(cores, metric, &cores->whole.all));
	}
}

static int check_set(struct checker *checker, const struct core_kind *kind,
		     size_t index, const char *set)
{
	struct recording recording = {};
	struct counted counted = {};
	int result = record_loop(checker, set, &recording);

	if (!result) {
		counted_make(&counted, &recording);
		printf("\n%s on %s\n", set,
		       kind->model ? kind->model->name : "this machine");
		if (counted.why_unavailable)
			printf("  unavailable: %s\n", counted.why_unavailable);
		if (index < counted.nr_kinds)
			compare_counts(checker, kind, &counted.kinds[index]);
	}
	counted_free(&counted);
	recording_free(&recording);
	return result;
}

/* The loop has to stay on one kind of core, and our children inherit that. */
static int move_to(const struct core_kind *kind)
{
	long cpu = kind->cpus ? strtol(kind->cpus, NULL, 10) : sched_getcpu();
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		return fail("cannot move to CPU %ld: %m", cpu);
	return 0;
}

int check_counters(const char *sets, const char *module)
{
	struct checker checker = { .self = own_program(), .module = module };
	struct lines words = lines_split(sets, ",");
	int result = checker.self ? 0 : -1;
	struct core_kinds kinds;

	detect_cores(&kinds);
	for (size_t i = 0; i < kinds.count && !result; i++) {
		result = move_to(&kinds.items[i]);
		for (size_t j = 0; j < words.count && !result; j++)
			result = check_set(&checker, &kinds.items[i], i,
					   words.items[j]);
	}
	if (result)
		message("%s", last_error());
	else
		printf("\n%u agree within %.0f%%, and %u differ.\n",
		       checker.agreed, 100 * TOLERANCE, checker.differed);
	core_kinds_free(&kinds);
	lines_free(&words);
	free(checker.self);
	return result || checker.differed || !checker.agreed ? EXIT_ERROR : 0;
}

// SPDX-License-Identifier: GPL-2.0
/* The command line of bench, which includes most of record's. */
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/verdict.h"
#include "analysis/counters/plan.h"
#include "commands/bench/bench.h"
#include "commands/commands.h"
#include "commands/record/options.h"
#include "util/message.h"

#define DEFAULT_MAX_RUNS 20
#define MAX_RUNS 10000

static struct bench bench = { .nr_warm_ups = 1 };

static const char *search_base;

/* By a contender before the last. */
static bool name_is_taken(const struct bench *all, const char *name)
{
	for (size_t i = 0; i + 1 < all->nr_contenders; i++)
		if (!strcmp(all->contenders[i].setting.name, name))
			return true;
	return false;
}

int bench_add_setting(struct bench *all, const char *text)
{
	struct bench_setting *setting =
		&ARRAY_PUSH(all->contenders, all->nr_contenders)->setting;

	if (setting_parse(setting, text))
		return -1;
	while (name_is_taken(all, setting->name)) {
		char *name =
			xasprintf("%s-%zu", setting->name, all->nr_contenders);

		free(setting->name);
		setting->name = name;
	}
	return 0;
}

static int take_setting(const struct option_row *given)
{
	return bench_add_setting(&bench, given->value);
}

static int take_search(const struct option_row *given)
{
	bench.searches = true;
	search_base = given->value ?: "default";
	return 0;
}

/* Each set is a pass, since few CPUs have counters for two. Events share one. */
static int take_passes(const struct option_row *given)
{
	struct lines words = lines_split(given->value, ",");
	struct buffer events = {};

	lines_free(&bench.passes);
	for (size_t i = 0; i < words.count; i++) {
		if (!is_counter_set(words.items[i]))
			buffer_printf(&events, "%s%s", events.size ? "," : "",
				      words.items[i]);
		else if (lines_find(&bench.passes, words.items[i]) < 0)
			lines_add(&bench.passes, "%s", words.items[i]);
	}
	if (events.size)
		lines_add(&bench.passes, "%s", events.data);
	buffer_free(&events);
	lines_free(&words);
	return 0;
}

static int take_warm_ups(const struct option_row *given)
{
	bench.nr_warm_ups = 0;
	return strcmp(given->value, "0") ? take_count(given) : 0;
}

static int pass_on(const struct option_row *given)
{
	lines_add(&bench.record_words, "%s%s%s", given->name,
		  given->value ? "=" : "", given->value ?: "");
	return 0;
}

static int refuse(const struct option_row *given)
{
	const char *name = given->name;

	if (!strcmp(name, "--stop-above"))
		return fail("%s would cut runs short; use it with record",
			    name);
	if (!strcmp(name, "--force"))
		return fail(
			"bench overwrites nothing; name a new folder with -o");
	return fail("%s belongs in a setting, as in --under NAME=policy:batch",
		    name);
}

/* clang-format off */
const struct option_row bench_rows[] = {
	{ "--under", 0, "SETTING", "one of the settings", .take = take_setting,
	  .values = "default, policy:, nice:, cpus:, features:, slice:, scx:, loader: or commands:" },
	{ "--search", 0, "[=SETTING]",
	  "try the knobs that the waits under SETTING (default) suggest, and each --under; confirm the best",
	  .take = take_search },
	{ "--runs", 'n', "N", "measured runs of each setting (5, doubled until it is settled)",
	  SET_COUNT(bench.nr_runs) },
	{ "--max-runs", 0, "N", "without -n, the most that are made (20)",
	  SET_COUNT(bench.max_runs) },
	{ "--warm-up", 0, "N", "runs of each that come first and do not count (1)",
	  SET(take_warm_ups, bench.nr_warm_ups, __u64) },
	{ "--output", 'o', "FOLDER", "for the recordings and logs (bench-DATE-TIME)",
	  SET_TEXT(bench.output) },
	{ "--metric", 0, "REGEX",
	  "take a figure from COMMAND's output; those decide the verdict.\nFor --heading, --name, --unit and --better, see record's help",
	  .take = pass_on },
	{ INCLUDE(gate_rows, bench.gate) },
	{ "--counters", 0, "LIST", "as for record, but each set has runs of its own",
	  .take = take_passes, .values = COUNTER_SETS },
	{ "--json", 0, NULL, "print JSON", SET_FLAG(bench.json) },
	{ "--quiet", 'q', NULL, "no progress", SET_FLAG(bench.quiet) },
	{ "--policy", 0, "POLICY", .take = refuse },
	{ "--nice", 0, "N", .take = refuse },
	{ "--cpus", 0, "LIST", .take = refuse },
	{ "--setting", 0, "TEXT", .take = refuse },
	{ "--label", 0, "NAME", .take = refuse },
	{ "--stop-above", 0, "TIME", .take = refuse },
	{ "--force", 'f', .take = refuse },

	{ .help = "\n--measure also ranks. --fail-above holds each setting against the first." },
	{ .help = "These options of 'schedflow record' apply to every run:" },
	{ .group = record_rows, .take = pass_on },
	{},
};
/* clang-format on */

static int find_measure(struct gate *gate, const struct record_options *options)
{
	struct own_figures figures = { .count = options->nr_metrics };
	struct pairs info = {};
	int result;

	metrics_describe(options->metrics, options->nr_metrics, &info);
	for (size_t i = 0; i < figures.count; i++)
		figures.items[i].name = metric_name(&info, i);
	result = gate_find_measure(gate, &figures);
	if (!result && gate->measure_name && is_own_figure(gate->measure) &&
	    gate->measure - M_METRIC >= figures.count)
		result =
			fail("--measure %s needs --metric", gate->measure_name);
	own_figures_free(&figures);
	pairs_free(&info);
	return result;
}

static int plan_runs(void)
{
	if (bench.nr_runs && bench.max_runs)
		return fail("give only one of --runs and --max-runs");
	bench.max_runs = bench.nr_runs ?: bench.max_runs ?: DEFAULT_MAX_RUNS;
	if (!bench.nr_runs)
		bench.nr_runs = bench.max_runs < USUAL_RUNS ? bench.max_runs :
							      USUAL_RUNS;
	if (bench.max_runs > MAX_RUNS || bench.nr_warm_ups > MAX_RUNS)
		return fail("the most runs are %d", MAX_RUNS);
	if (bench.gate.is_set && bench.nr_runs < 2)
		return fail("--fail-above needs at least 2 runs");
	return 0;
}

/* Timing its callbacks would slow only a sched_ext side, so that has to be asked for. */
static void ask_for_decisions(void)
{
	struct lines *words = &bench.record_words;

	if (lines_find(words, "--decisions") >= 0 ||
	    lines_find(words, "--wakeups-only") >= 0)
		return;
	lines_add(words, "--decisions");
	lines_add(words, "--no-callback-times");
}

/* The base goes first. It may have been given with --under as well. */
static int prepare_search(void)
{
	struct contender base;
	size_t at = 0;

	if (bench.passes.count > 1)
		return fail("--search takes only one set of --counters");
	if (bench.nr_runs < 2)
		return fail(
			"--search needs at least 2 runs to confirm anything");
	while (at < bench.nr_contenders &&
	       strcmp(bench.contenders[at].setting.text, search_base) != 0)
		at++;
	if (at == bench.nr_contenders && bench_add_setting(&bench, search_base))
		return -1;
	base = bench.contenders[at];
	memmove(bench.contenders + 1, bench.contenders, at * sizeof(base));
	bench.contenders[0] = base;
	return 0;
}

/* So that a bad one is told before any setting is applied. */
static int check_record_words(void)
{
	struct record_options *options = NULL;
	struct command_line line = {};
	size_t count = 0;

	*ARRAY_PUSH(line.argv, count) = "record";
	for (size_t i = 0; i < bench.record_words.count; i++)
		*ARRAY_PUSH(line.argv, count) = bench.record_words.items[i];
	*ARRAY_PUSH(line.argv, count) = NULL;
	if (!options_parse(&record_command, &line))
		options = record_options_finish(bench.workload);
	free(line.argv);
	if (!options)
		return -1;
	bench.traces_workload = !has_target(options);
	return find_measure(&bench.gate, options);
}

struct bench *bench_options_finish(char **workload)
{
	bench.workload = workload;
	ask_for_decisions();
	if (bench.nr_contenders < 2 && !bench.searches)
		set_error(
			"give at least two settings, each after --under; or --search");
	else if (!workload[0])
		set_error("give the command to run, after --");
	else if (!plan_runs() && !check_record_words() &&
		 !(bench.searches && prepare_search()))
		return &bench;
	return NULL;
}

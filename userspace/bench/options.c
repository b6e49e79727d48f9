// SPDX-License-Identifier: GPL-2.0
/* The command line of bench, which includes most of record's. */
#include <stdlib.h>
#include <string.h>

#include "bench/bench.h"
#include "compare/verdict.h"
#include "counters/plan.h"
#include "record/options.h"
#include "util/message.h"

#define DEFAULT_MAX_RUNS 20
#define MAX_RUNS 10000

const char bench_help[] =
	"usage: schedflow bench --under SETTING --under SETTING... [OPTION...] -- COMMAND...\n"
	"\n"
	"Records COMMAND under each setting in turn, ranks the settings, and says how each\n"
	"differs from the first. Whatever it changes, it restores. Needs root.\n"
	"\n"
	"A setting is [NAME=]default, or [NAME=] and some of these, joined by '+':\n"
	"  policy:POLICY          other, batch, idle, ext, fifo[:N] or rr[:N], for COMMAND\n"
	"  features:A,NO_B        scheduler features\n"
	"  slice:TIME             the fair class's slice\n"
	"  scx:FILE.bpf.o         a sched_ext object that needs no loader\n"
	"  loader:COMMAND         a sched_ext loader, which runs until SIGINT; comes last\n"
	"  commands:ON ;; OFF [;; CHECK]   shell commands; comes last\n"
	"\n"
	"  -n, --runs N           measured runs of each setting (5, doubled until it is settled)\n"
	"      --max-runs N       without -n, the most that are made (20)\n"
	"      --warm-up N        runs of each that come first and do not count (1)\n"
	"  -o, --output FOLDER    for the recordings and logs (bench-DATE-TIME)\n"
	"      --metric REGEX     take a figure from COMMAND's output; those decide the verdict.\n"
	"                         For --heading, --name, --unit and --better, see record's help\n"
	"      --measure NAME     rank by this; see 'schedflow compare --help'\n"
	"      --fail-above PERCENT   exit with 1 if a setting is that much worse than the first\n"
	"      --counters LIST    as for record, but each set has runs of its own\n"
	"      --json             print JSON\n"
	"  -q, --quiet            no progress\n"
	"The other options of 'schedflow record' apply to every run; --decisions, for one.\n"
	"\n"
	"The exit status is 0, 1 for a regression, or 2 for an error or a failed run.\n"
	"\n"
	"Examples:\n"
	"  schedflow bench --under default --under slice:10ms -- hackbench\n"
	"  schedflow bench --under default --under loader:scx_simple \\\n"
	"      --metric 'Time: ([0-9.]+)' --unit s -- hackbench\n";

/* Above those of record. */
enum {
	OPTION_UNDER = 512,
	OPTION_MAX_RUNS,
	OPTION_WARM_UP,
	OPTION_MEASURE,
	OPTION_FAIL_ABOVE,
	OPTION_JSON,
};

static const struct option own_options[] = {
	{ "under", required_argument, NULL, OPTION_UNDER },
	{ "runs", required_argument, NULL, 'n' },
	{ "max-runs", required_argument, NULL, OPTION_MAX_RUNS },
	{ "warm-up", required_argument, NULL, OPTION_WARM_UP },
	{ "measure", required_argument, NULL, OPTION_MEASURE },
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{ "json", no_argument, NULL, OPTION_JSON },
};

static struct option *all_options(void)
{
	const struct option *next = record_long_options;
	struct option *options = NULL;
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(own_options); i++)
		*ARRAY_PUSH(options, count) = own_options[i];
	do {
		*ARRAY_PUSH(options, count) = *next;
	} while (next++->name);
	return options;
}

static bool name_is_taken(const struct bench *bench, const char *name)
{
	for (size_t i = 0; i + 1 < bench->nr_contenders; i++)
		if (!strcmp(bench->contenders[i].setting.name, name))
			return true;
	return false;
}

static int add_contender(struct bench *bench, const char *text)
{
	struct bench_setting *setting =
		&ARRAY_PUSH(bench->contenders, bench->nr_contenders)->setting;

	if (setting_parse(setting, text))
		return -1;
	while (name_is_taken(bench, setting->name)) {
		char *name = xasprintf("%s-%zu", setting->name,
				       bench->nr_contenders);

		free(setting->name);
		setting->name = name;
	}
	return 0;
}

/* Each set is a pass, since few CPUs have counters for two. Events share one. */
static void plan_passes(struct bench *bench, const char *list)
{
	struct lines words = lines_split(list, ",");
	struct buffer events = {};

	lines_free(&bench->passes);
	for (size_t i = 0; i < words.count; i++) {
		if (!is_counter_set(words.items[i]))
			buffer_printf(&events, "%s%s", events.size ? "," : "",
				      words.items[i]);
		else if (lines_find(&bench->passes, words.items[i]) < 0)
			lines_add(&bench->passes, "%s", words.items[i]);
	}
	if (events.size)
		lines_add(&bench->passes, "%s", events.data);
	buffer_free(&events);
	lines_free(&words);
}

static int pass_on(struct bench *bench, int option, char **argv)
{
	const struct option *known = record_long_options;
	const char *value = optarg;

	while (known->name && known->val != option)
		known++;
	if (!known->name)
		return -1;
	if (!strcmp(known->name, "policy") || !strcmp(known->name, "label"))
		return fail(
			"--%s belongs in a setting, as in --under NAME=policy:batch",
			known->name);
	if (!strcmp(known->name, "stop-above"))
		return fail(
			"--stop-above would cut runs short; use it with record");
	if (option == 'f')
		return fail(
			"bench overwrites nothing; name a new folder with -o");
	if (!strcmp(known->name, "counters")) {
		plan_passes(bench, value);
		return 0;
	}
	if (known->has_arg == optional_argument)
		value = optional_value(argv, NULL);
	lines_add(&bench->record_words, "--%s%s%s", known->name,
		  value ? "=" : "", value ?: "");
	return 0;
}

static int take_option(struct bench *bench, int option, char **argv)
{
	switch (option) {
	case OPTION_UNDER:
		return add_contender(bench, optarg);
	case 'n':
		return parse_count("--runs", optarg, &bench->nr_runs);
	case OPTION_MAX_RUNS:
		return parse_count("--max-runs", optarg, &bench->max_runs);
	case OPTION_WARM_UP:
		bench->nr_warm_ups = 0;
		return strcmp(optarg, "0") ? parse_count("--warm-up", optarg,
							 &bench->nr_warm_ups) :
					     0;
	case OPTION_MEASURE:
		bench->gate.measure_name = optarg;
		return 0;
	case OPTION_FAIL_ABOVE:
		return gate_parse_percent(&bench->gate, optarg);
	case OPTION_JSON:
		bench->json = true;
		return 0;
	case 'o':
		free(bench->folder);
		bench->folder = xstrdup(optarg);
		return 0;
	case 'q':
		bench->quiet = true;
		return 0;
	case 'h':
		bench->help = true;
		return 0;
	default:
		return pass_on(bench, option, argv);
	}
}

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

static int plan_runs(struct bench *bench)
{
	if (bench->nr_runs && bench->max_runs)
		return fail("give only one of --runs and --max-runs");
	bench->max_runs = bench->nr_runs ?: bench->max_runs ?: DEFAULT_MAX_RUNS;
	if (!bench->nr_runs)
		bench->nr_runs = bench->max_runs < USUAL_RUNS ?
					 bench->max_runs :
					 USUAL_RUNS;
	if (bench->max_runs > MAX_RUNS || bench->nr_warm_ups > MAX_RUNS)
		return fail("the most runs are %d", MAX_RUNS);
	if (bench->gate.is_set && bench->nr_runs < 2)
		return fail("--fail-above needs at least 2 runs");
	return 0;
}

/* So that a bad one is told before any setting is applied. */
static int check_record_words(struct bench *bench)
{
	struct record_options options;
	char **words = NULL;
	size_t count = 0;
	int result;

	*ARRAY_PUSH(words, count) = "record";
	for (size_t i = 0; i < bench->record_words.count; i++)
		*ARRAY_PUSH(words, count) = bench->record_words.items[i];
	*ARRAY_PUSH(words, count) = "--";
	*ARRAY_PUSH(words, count) = bench->workload[0];
	*ARRAY_PUSH(words, count) = NULL;
	optind = 0;
	result = record_options_parse(&options, (int)count - 1, words);
	bench->traces_workload = !has_target(&options);
	result = result ?: find_measure(&bench->gate, &options);
	record_options_free(&options);
	free(words);
	return result;
}

int bench_parse(struct bench *bench, int argc, char **argv)
{
	struct option *options = all_options();
	int option, result = 0;

	bench->nr_warm_ups = 1;
	while (!result && !bench->help &&
	       (option = next_option(argc, argv, "+:n:" RECORD_LETTERS,
				     options)) != -1)
		result = take_option(bench, option, argv);
	free(options);
	if (result || bench->help)
		return result;

	if (bench->nr_contenders < 2)
		return fail("give at least two settings, each after --under");
	if (optind == argc)
		return fail("give the command to run, after --");
	bench->workload = argv + optind;
	return plan_runs(bench) ?: check_record_words(bench);
}

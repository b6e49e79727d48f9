// SPDX-License-Identifier: GPL-2.0
/* schedflow compare: its command line. */
#include <stdlib.h>

#include "commands.h"
#include "compare/gate.h"
#include "compare/output.h"
#include "page/page.h"
#include "recording/conditions.h"
#include "util/message.h"

static const char help[] =
	"usage: schedflow compare FILE... --vs FILE... [OPTION...]\n"
	"\n"
	"Says how the runs after --vs differ from those before it, and why. Needs no root.\n"
	"Each file is one run; a verdict takes at least 2 a side, and 5 are better.\n"
	"\n"
	"      --json                print JSON\n"
	"      --html OUT            also write one page with pictures; - is stdout\n"
	"      --since TIME          leave out each run's first TIME, such as a warm-up\n"
	"      --until TIME          and what came after TIME\n"
	"      --all                 show every row that can be compared\n"
	"      --better WAY          higher or lower, for the --metric; NAME=WAY for one of several\n"
	"      --fail-above PERCENT  exit with 1 if a figure got worse by more than this\n"
	"      --measure NAME        the figure for --fail-above; by default, all that the\n"
	"                            verdict rests on. Of the leading flows: mean, p99, tail.\n"
	"                            Of the benchmark: metric, metric2 and so on, or a name.\n"
	"                            Of all tasks: elapsed, total_delay, delay, wakeup, wakeup_p99,\n"
	"                            switches, wakeups, activation, run_time, energy, migrations,\n"
	"                            throttled, wasted, and any other that --json shows.\n"
	"\n"
	"The exit status is 0; 1 for a regression; or 2 for an error, for faulty recordings,\n"
	"or where --fail-above can neither pass nor fail them.\n"
	"\n"
	"Examples:\n"
	"  schedflow compare eevdf-*.sf --vs fifo-*.sf\n"
	"  schedflow compare old/*.sf --vs new/*.sf --fail-above 5 --measure elapsed\n";

enum {
	OPTION_FILE = 1, /* as getopt has it */
	OPTION_VS = 256,
	OPTION_JSON,
	OPTION_HTML,
	OPTION_ALL,
	OPTION_BETTER,
	OPTION_FAIL_ABOVE,
	OPTION_MEASURE,
};

static const struct option long_options[] = {
	{ "vs", no_argument, NULL, OPTION_VS },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "html", required_argument, NULL, OPTION_HTML },
	{ "since", required_argument, NULL, OPTION_SINCE },
	{ "until", required_argument, NULL, OPTION_UNTIL },
	{ "all", no_argument, NULL, OPTION_ALL },
	{ "better", required_argument, NULL, OPTION_BETTER },
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{ "measure", required_argument, NULL, OPTION_MEASURE },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct options {
	struct lines files[NR_SIDES];
	enum side side; /* of the next file */
	struct lines better;
	const char *page;
	struct window window;
	struct gate gate;
	bool json, all_rows, help;
};

static int take_option(struct options *options, int option)
{
	switch (option) {
	case OPTION_FILE:
		lines_add(&options->files[options->side], "%s", optarg);
		return 0;
	case OPTION_VS:
		if (options->side == AFTER)
			return fail("give --vs only once");
		options->side = AFTER;
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case OPTION_HTML:
		options->page = optarg;
		return page_check_path(optarg);
	case OPTION_SINCE:
	case OPTION_UNTIL:
		return window_take_option(&options->window, option, optarg);
	case OPTION_ALL:
		options->all_rows = true;
		return 0;
	case OPTION_BETTER:
		lines_add(&options->better, "%s", optarg);
		return parse_better(strchr(optarg, '=') ?
					    strrchr(optarg, '=') + 1 :
					    optarg) ?
			       0 :
			       -1;
	case OPTION_FAIL_ABOVE:
		return gate_parse_percent(&options->gate, optarg);
	case OPTION_MEASURE:
		options->gate.measure_name = optarg;
		return 0;
	case 'h':
		options->help = true;
		return 0;
	default:
		return -1;
	}
}

static bool page_takes_stdout(const struct options *options)
{
	return options->page && !strcmp(options->page, "-");
}

static int parse_options(struct options *options, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "-:h", long_options)) != -1) {
		if (take_option(options, option))
			return -1;
		if (options->help)
			return 0;
	}
	while (optind < argc)
		lines_add(&options->files[options->side], "%s", argv[optind++]);
	if (!options->files[BEFORE].count || !options->files[AFTER].count)
		return fail("give recordings both before and after --vs");
	if (options->gate.measure_name && !options->gate.is_set)
		return fail("--measure needs --fail-above");
	if (options->json && page_takes_stdout(options))
		return fail("--json needs stdout; give --html a file");
	return 0;
}

static int compare(struct options *options)
{
	struct comparison_request request = {
		.better = options->better,
		.window = options->window,
		.nr_comparisons = 1,
	};
	struct comparison comparison;
	int status = EXIT_ERROR;

	for (int side = 0; side < NR_SIDES; side++) {
		request.paths[side] = options->files[side].items;
		request.nr_paths[side] = options->files[side].count;
	}
	if (comparison_make(&comparison, &request) ||
	    gate_find_measure(&options->gate, &comparison.figures) ||
	    (options->page && page_of_comparison(options->page, &comparison))) {
		message("%s", last_error());
	} else {
		if (options->json)
			print_json(comparison_json(
				&comparison,
				options->all_rows ? WHOLE_JSON : USUAL_JSON));
		else if (!page_takes_stdout(options))
			comparison_text(&comparison, options->all_rows);
		fflush(stdout);
		status = gate_check(&options->gate, &comparison);
	}
	comparison_free(&comparison);
	return status;
}

static int run_compare(int argc, char **argv)
{
	struct options options = {};
	int status = 0;

	if (parse_options(&options, argc, argv))
		status = usage_error(argv[0]);
	else if (options.help)
		fputs(help, stdout);
	else
		status = compare(&options);
	for (int side = 0; side < NR_SIDES; side++)
		lines_free(&options.files[side]);
	lines_free(&options.better);
	return status;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "say how two sets of recordings differ, and why",
	.help = help,
	.run = run_compare,
};

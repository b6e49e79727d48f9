// SPDX-License-Identifier: GPL-2.0
/* schedflow report: reads a recording and hands it to one of the formats. */
#include <stdio.h>

#include "commands.h"
#include "page/page.h"
#include "report/report.h"
#include "util/message.h"

static const char help[] =
	"usage: schedflow report [FILE] [--json | --html OUT] [OPTION...]\n"
	"\n"
	"Shows the flows, roles, edges, culprits and stacks in FILE (schedflow.sf). Needs no root.\n"
	"\n"
	"      --json         print JSON, with every row unless --top is given\n"
	"      --html OUT     write one page with pictures, which needs no network; - is stdout\n"
	"      --all          show every row, and every frame of a stack with its source line\n"
	"      --top N        show N rows of each list (3 to 10 by default; 200 on a page)\n"
	"      --hist         also draw the histograms of the flows and roles shown\n"
	"      --worst        show only the slowest flows, as timelines\n" WINDOW_HELP
	"\n"
	"The exit status is 0, or 2 if there is nothing to show.\n"
	"\n"
	"Examples:\n"
	"  schedflow report --since 5s\n"
	"  schedflow report run.sf --html run.html\n"
	"  schedflow report --json | jq '.flows[0].p99_ns'\n";

enum {
	OPTION_JSON = 256,
	OPTION_HTML,
	OPTION_ALL,
	OPTION_TOP,
	OPTION_HIST,
	OPTION_WORST,
};

static const struct option long_options[] = {
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "html", required_argument, NULL, OPTION_HTML },
	{ "all", no_argument, NULL, OPTION_ALL },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "hist", no_argument, NULL, OPTION_HIST },
	{ "worst", no_argument, NULL, OPTION_WORST },
	{ "since", required_argument, NULL, OPTION_SINCE },
	{ "until", required_argument, NULL, OPTION_UNTIL },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct options {
	struct report_options report;
	struct window window;
	const char *page;
	bool json, help;
};

static int take_option(struct options *options, int option)
{
	switch (option) {
	case OPTION_JSON:
		options->json = true;
		return 0;
	case OPTION_HTML:
		options->page = optarg;
		return page_check_path(optarg);
	case OPTION_ALL:
	case OPTION_TOP:
		return parse_max_rows(&options->report.max_rows, optarg);
	case OPTION_HIST:
		options->report.histograms = true;
		return 0;
	case OPTION_WORST:
		options->report.worst = true;
		return 0;
	case OPTION_SINCE:
	case OPTION_UNTIL:
		return window_take_option(&options->window, option, optarg);
	case 'h':
		options->help = true;
		return 0;
	default:
		return -1;
	}
}

static int parse_options(struct options *options, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, ":h", long_options)) != -1) {
		if (take_option(options, option))
			return -1;
		if (options->help)
			return 0;
	}
	if (options->json && options->page)
		return fail("give only one of --json and --html");
	return argc - optind > 1 ? fail("give only one recording") : 0;
}

static int report(const struct options *options, const char *path)
{
	struct recording recording = {};
	int result = report_read(&recording, path, &options->window);

	if (!result && options->page)
		result = page_of_report(options->page, &recording, path,
					options->report.max_rows);
	else if (!result && options->json)
		report_json(&recording, &options->report);
	else if (!result)
		report_text(&recording, &options->report);
	recording_free(&recording);
	return result;
}

static int run_report(int argc, char **argv)
{
	struct options options = {};

	if (parse_options(&options, argc, argv))
		return usage_error(argv[0]);
	if (options.help) {
		fputs(help, stdout);
	} else if (report(&options, argv[optind] ?: DEFAULT_RECORDING)) {
		message("%s", last_error());
		return EXIT_ERROR;
	}
	return 0;
}

const struct command report_command = {
	.name = "report",
	.summary = "show what a recording holds, as text, JSON or a page",
	.help = help,
	.run = run_report,
};

// SPDX-License-Identifier: GPL-2.0
/* schedflow export: its command line. */
#include <stdio.h>

#include "commands.h"
#include "export/formats.h"
#include "report/report.h"
#include "util/message.h"
#include "util/units.h"

#define FORMATS "folded, perfetto, dot or csv"

static const char help[] =
	"usage: schedflow export [FILE] --format FORMAT [OPTION...]\n"
	"\n"
	"Writes a part of FILE (schedflow.sf) to stdout, for another tool. Needs no root.\n"
	"\n"
	"      --format folded    stacks, as 'role;outermost;...;innermost nanoseconds'\n"
	"      --format perfetto  the slowest flows, and counters over time, as Trace Event JSON\n"
	"      --format dot       the wait-for graph, for Graphviz\n"
	"      --format csv       one table\n"
	"      --kind KIND    for folded: " STACK_KINDS "\n"
	"                     (event or cpu if that was sampled, or else sleep)\n"
	"      --table NAME   for csv: " CSV_TABLES "\n"
	"                     " MORE_CSV_TABLES " (roles)\n"
	"      --top N        only the first N stacks, flows, edges or rows (dot: 50)\n"
	"      --all          every one\n" WINDOW_HELP "\n"
	"Examples:\n"
	"  schedflow export --format folded --kind preempt | flamegraph.pl >preempt.svg\n"
	"  schedflow export --format perfetto >flows.json\n"
	"  schedflow export --format dot | dot -Tsvg >graph.svg\n"
	"  schedflow export --format csv --table hops --since 5s >hops.csv\n";

enum {
	OPTION_FORMAT = 256,
	OPTION_KIND,
	OPTION_TABLE,
	OPTION_TOP,
	OPTION_ALL,
};

static const struct option long_options[] = {
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "kind", required_argument, NULL, OPTION_KIND },
	{ "table", required_argument, NULL, OPTION_TABLE },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "all", no_argument, NULL, OPTION_ALL },
	{ "since", required_argument, NULL, OPTION_SINCE },
	{ "until", required_argument, NULL, OPTION_UNTIL },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct options {
	struct export_job export;
	struct window window;
	int (*write)(const struct export_job *export);
	bool help;
};

static int parse_format(struct options *options, const char *text)
{
	static const struct {
		const char *name;
		int (*write)(const struct export_job *export);
	} formats[] = {
		{ "folded", export_folded },
		{ "perfetto", export_perfetto },
		{ "dot", export_dot },
		{ "csv", export_csv },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(text, formats[i].name)) {
			options->write = formats[i].write;
			return 0;
		}
	}
	return fail("--format: '%s' is not " FORMATS, text);
}

static int parse_kind(const char *text, int *kind)
{
	for (*kind = 0; *kind < SF_NR_STACK_KINDS; ++*kind)
		if (!strcmp(text, stack_kind_names[*kind]))
			return 0;
	return fail("--kind: '%s' is not " STACK_KINDS, text);
}

static int take_option(struct options *options, int option)
{
	switch (option) {
	case OPTION_FORMAT:
		return parse_format(options, optarg);
	case OPTION_KIND:
		return parse_kind(optarg, &options->export.kind);
	case OPTION_TABLE:
		options->export.table = optarg;
		return csv_check_table(optarg);
	case OPTION_TOP:
	case OPTION_ALL:
		return parse_max_rows(&options->export.max_rows, optarg);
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
	struct export_job *export = &options->export;
	int option;

	while ((option = next_option(argc, argv, ":h", long_options)) != -1) {
		if (take_option(options, option))
			return -1;
		if (options->help)
			return 0;
	}
	if (!options->write)
		return fail("give --format " FORMATS);
	if (export->kind != DEFAULT_KIND && options->write != export_folded)
		return fail("--kind is only for --format folded");
	if (export->table && options->write != export_csv)
		return fail("--table is only for --format csv");
	if (argc - optind > 1)
		return fail("give only one recording");
	export->path = argv[optind] ?: DEFAULT_RECORDING;
	return 0;
}

static int run_export(int argc, char **argv)
{
	struct options options = { .export.kind = DEFAULT_KIND };
	struct export_job *export = &options.export;
	int status = 0;

	if (parse_options(&options, argc, argv))
		return usage_error(argv[0]);
	if (options.help) {
		fputs(help, stdout);
	} else if (report_read(&export->recording, export->path,
			       &options.window) ||
		   options.write(export)) {
		message("%s", last_error());
		status = EXIT_ERROR;
	} else {
		report_warn_of_losses(&export->recording);
	}
	recording_free(&export->recording);
	return status;
}

const struct command export_command = {
	.name = "export",
	.summary =
		"write stacks, timelines, the graph or a table for another tool",
	.help = help,
	.run = run_export,
};

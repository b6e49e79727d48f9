// SPDX-License-Identifier: GPL-2.0
/* schedflow export: its command line. */
#include "commands/commands.h"
#include "util/message.h"
#include "views/export/formats.h"
#include "views/report/report.h"
#include "views/sql/database.h"

#define FORMATS "folded, perfetto, dot, csv or sqlite"

/* In the order of FORMATS. The last reads its recordings by itself. */
static int (*const writers[])(const struct export_job *export) = {
	export_folded, export_perfetto, export_dot, export_csv, NULL
};

static struct {
	struct export_job export;
	struct window window;
	int format, table; /* its place, or -1 */
} options = { .export.kind = DEFAULT_KIND, .format = -1 };

static struct lines list_kinds(void)
{
	struct lines values = {};

	for (int kind = 0; kind < SF_NR_STACK_KINDS; kind++)
		lines_add(&values, "%s", stack_kind_names[kind]);
	return values;
}

static int take_table(const struct option_row *given)
{
	options.export.table = given->value;
	return take_choice(given);
}

static const struct option_row rows[] = {
	{ "--format", 0, "FORMAT",
	  "folded    stacks, as 'role;outermost;...;innermost nanoseconds'\n"
	  "perfetto  the slowest flows, and counters over time, as Trace Event JSON\n"
	  "dot       the wait-for graph, for Graphviz\n"
	  "csv       one table\n"
	  "sqlite    every table of every FILE, as 'schedflow query' sees them",
	  SET_CHOICE(options.format), .values = FORMATS },
	{ "--kind", 0, "KIND",
	  "for folded: %s\n(event or cpu if that was sampled, or else sleep)",
	  SET_CHOICE(options.export.kind), .list_values = list_kinds },
	{ "--table", 0, "NAME", "for csv: %s (roles)",
	  SET(take_table, options.table, int), .list_values = csv_tables },
	{ INCLUDE(limit_rows, options.export.max_rows) },
	{ INCLUDE(window_rows, options.window) },
	{},
};

static int export_database(const struct command_line *line)
{
	struct sql_sources sources = { .window = options.window };
	int result;

	if (options.export.max_rows && options.export.max_rows != ALL_ROWS)
		return misuse("--top is not for --format sqlite");
	for (int i = 0; i < (line->nr_words ?: 1); i++)
		lines_add(&sources.files, "%s",
			  line->words[i] ?: DEFAULT_RECORDING);
	result = export_sqlite(&sources);
	lines_free(&sources.files);
	return result;
}

static int run_export(const struct command_line *line)
{
	struct export_job *export = &options.export;

	if (options.format < 0)
		return misuse("give --format " FORMATS);
	if (export->kind != DEFAULT_KIND &&
	    writers[options.format] != export_folded)
		return misuse("--kind is only for --format folded");
	if (export->table && writers[options.format] != export_csv)
		return misuse("--table is only for --format csv");
	if (!writers[options.format])
		return export_database(line);
	if (line->nr_words > 1)
		return misuse("give only one recording");
	export->path = line->words[0] ?: DEFAULT_RECORDING;
	if (report_read(&export->recording, export->path, &options.window) ||
	    writers[options.format](export))
		return -1;
	report_warn_of_losses(&export->recording);
	return 0;
}

const struct command export_command = {
	.name = "export",
	.summary =
		"write stacks, timelines, the graph or a table for another tool",
	.usage =
		"usage: schedflow export [FILE] --format FORMAT [OPTION...]\n"
		"\n"
		"Writes a part of FILE (schedflow.sf) to stdout, for another tool. Needs no root.\n",
	.rows = rows,
	.notes =
		"--top and --all count stacks, flows, edges or rows. By default dot has 50.\n"
		"\n"
		"Examples:\n"
		"  schedflow export --format folded --kind preempt | flamegraph.pl >preempt.svg\n"
		"  schedflow export --format perfetto >flows.json\n"
		"  schedflow export --format dot | dot -Tsvg >graph.svg\n"
		"  schedflow export --format csv --table hops --since 5s >hops.csv\n"
		"  schedflow export --format sqlite out/*/*.sf >runs.db\n",
	.run = run_export,
};

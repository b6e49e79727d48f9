// SPDX-License-Identifier: GPL-2.0
/* schedflow report: reads a recording and hands it to one of the formats. */
#include <ctype.h>
#include <strings.h>

#include "commands/commands.h"
#include "util/message.h"
#include "views/page/page.h"
#include "views/report/report.h"

static struct {
	struct report_options report;
	struct window window;
	const char *page;
	bool json;
	int table, section; /* its place among the names, from 0 */
} options = { .table = -1 };

static struct lines list_columns(void)
{
	return column_titles(NULL);
}

static int take_sections(const struct option_row *given)
{
	struct lines asked = lines_split(given->value, ", ");
	struct option_row one = *given;
	int result = asked.count ? 0 : fail("--section needs a name");

	for (size_t i = 0; i < asked.count && !result; i++) {
		for (char *letter = asked.items[i]; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		one.value = asked.items[i];
		result = take_choice(&one);
		lines_add(&options.report.sections, "%s", one.value);
	}
	lines_free(&asked);
	return result;
}

static const struct option_row rows[] = {
	{ "--section", 0, "NAMES", "in place of the summary, show some of %s",
	  SET(take_sections, options.section, int),
	  .list_values = section_names },
	{ "--json", 0, NULL, "print JSON, with every row unless --top is given",
	  SET_FLAG(options.json) },
	{ "--html", 0, "OUT",
	  "write one page with pictures, which needs no network; - is stdout",
	  SET_TEXT(options.page), .check = page_check_path },
	{ "--hist", 0, NULL,
	  "also draw the histograms of the flows and roles shown",
	  SET_FLAG(options.report.histograms) },
	{ "--worst", 0, NULL,
	  "show only the slowest flows, and what their CPUs ran; with --sort delay, the most delayed",
	  SET_FLAG(options.report.worst) },
	{ "--table", 0, "NAME", "show only %s", SET_CHOICE(options.table),
	  .list_values = table_names },
	{ "--sort", 's', "COLUMNS",
	  "show only the tables that have these columns. Rows that agree in the keys among them are added up, and the figures among them set the order",
	  SET_TEXT(options.report.choice.sort), .list_values = list_columns },
	{ "--fields", 'F', "COLUMNS", "likewise, and show only these figures",
	  SET_TEXT(options.report.choice.fields), .list_values = list_columns },
	{ INCLUDE(limit_rows, options.report.max_rows) },
	{ INCLUDE(window_rows, options.window) },
	{},
};

/* With --worst, --sort names one of its two rankings. */
static int take_ranking(struct report_options *report)
{
	const char *name = report->choice.sort;

	report->choice.sort = NULL;
	report->by_delay = !strcasecmp(name, "delay");
	if (!report->by_delay && strcasecmp(name, "time") != 0)
		return misuse("--worst can be sorted by time or by delay");
	return 0;
}

static int run_report(const struct command_line *line)
{
	const char *path = line->words[0] ?: DEFAULT_RECORDING;
	struct recording recording = {};
	struct lines names;
	int result;

	if (options.json && options.page)
		return misuse("give only one of --json and --html");
	if (line->nr_words > 1)
		return misuse("give only one recording");
	if (options.report.worst && options.report.choice.sort &&
	    take_ranking(&options.report))
		return BAD_USAGE;
	if ((options.table >= 0 || is_selection(&options.report)) &&
	    (options.page || options.report.worst))
		return misuse(
			"--table, --sort and --fields are not for --html or --worst");
	if (options.report.sections.count &&
	    (options.json || options.page || options.report.worst ||
	     options.table >= 0 || is_selection(&options.report)))
		return misuse(
			"--section is only for the text, without --worst, --table, --sort and --fields");
	names = table_names();
	if (options.table >= 0)
		options.report.table = names.items[options.table];
	result = report_read(&recording, path, &options.window)	    ?:
			 need_sections(&options.report, &recording) ?:
			 report_check(&options.report, &recording.snapshot);
	if (!result && options.page)
		result = page_of_report(options.page, &recording, path,
					options.report.max_rows);
	else if (!result && options.json)
		report_json(&recording, &options.report);
	else if (!result)
		report_text(&recording, &options.report);
	lines_free(&names);
	recording_free(&recording);
	return result;
}

const struct command report_command = {
	.name = "report",
	.summary = "show what a recording holds, as text, JSON or a page",
	.usage =
		"usage: schedflow report [FILE] [--json | --html OUT] [OPTION...]\n"
		"\n"
		"Says where the time went in FILE (schedflow.sf), and names its sections. Needs no root.\n",
	.rows = rows,
	.notes =
		"By default a list shows 3 to 10 rows, or 200 on a page.\n"
		"--top, --all and --hist show every section, unless you name some.\n"
		"--all also shows every frame of a stack, with its source line.\n"
		"\n"
		"The exit status is 0, or 2 if there is nothing to show.\n"
		"\n"
		"Examples:\n"
		"  schedflow report --since 5s\n"
		"  schedflow report --section flows,stacks\n"
		"  schedflow report --sort culprit --fields waited\n"
		"  schedflow report run.sf --html run.html\n"
		"  schedflow report --json | jq '.flows[0].p99_ns'\n",
	.run = run_report,
};

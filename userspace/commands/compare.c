// SPDX-License-Identifier: GPL-2.0
/* schedflow compare: its command line. */
#include <stdlib.h>

#include "analysis/compare/gate.h"
#include "commands/commands.h"
#include "reader/recording/conditions.h"
#include "util/message.h"
#include "views/compare/output.h"
#include "views/page/page.h"

static struct {
	struct lines files[NR_SIDES];
	enum side side; /* of the next file */
	struct lines better;
	const char *page;
	struct window window;
	struct gate gate;
	bool json, all_rows;
} options;

static void take_file(const char *path)
{
	lines_add(&options.files[options.side], "%s", path);
}

static int take_vs(const struct option_row *given)
{
	(void)given;
	if (options.side == AFTER)
		return fail("give --vs only once");
	options.side = AFTER;
	return 0;
}

static int take_better(const struct option_row *given)
{
	const char *equals = strrchr(given->value, '=');

	lines_add(&options.better, "%s", given->value);
	return parse_better(equals ? equals + 1 : given->value) ? 0 : -1;
}

static const struct option_row rows[] = {
	{ "--vs", 0, NULL, "separates the two sides", .take = take_vs },
	{ "--json", 0, NULL, "print JSON", SET_FLAG(options.json) },
	{ "--html", 0, "OUT", "also write one page with pictures; - is stdout",
	  SET_TEXT(options.page), .check = page_check_path },
	{ INCLUDE(window_rows, options.window) },
	{ "--all", 0, NULL, "show every row that can be compared",
	  SET_FLAG(options.all_rows) },
	{ "--better", 0, "WAY",
	  "%s, for the --metric; NAME=WAY for one of several",
	  .take = take_better, .values = "higher or lower" },
	{ INCLUDE(gate_rows, options.gate) },
	{},
};

static bool page_takes_stdout(void)
{
	return options.page && !strcmp(options.page, "-");
}

static int compare(void)
{
	struct comparison_request request = {
		.better = options.better,
		.window = options.window,
		.nr_comparisons = 1,
	};
	struct comparison comparison;
	int status = EXIT_ERROR;

	for (int side = 0; side < NR_SIDES; side++) {
		request.paths[side] = options.files[side].items;
		request.nr_paths[side] = options.files[side].count;
	}
	if (comparison_make(&comparison, &request) ||
	    gate_find_measure(&options.gate, &comparison.figures) ||
	    (options.page && page_of_comparison(options.page, &comparison))) {
		message("%s", last_error());
	} else {
		if (options.json)
			print_json(comparison_json(
				&comparison,
				options.all_rows ? WHOLE_JSON : USUAL_JSON));
		else if (!page_takes_stdout())
			comparison_text(&comparison, options.all_rows);
		fflush(stdout);
		status = gate_check(&options.gate, &comparison);
	}
	comparison_free(&comparison);
	return status;
}

static int run_compare(const struct command_line *line)
{
	for (int i = 0; i < line->nr_words; i++)
		take_file(line->words[i]);
	if (!options.files[BEFORE].count || !options.files[AFTER].count)
		return misuse("give recordings both before and after --vs");
	if (options.gate.measure_name && !options.gate.is_set)
		return misuse("--measure needs --fail-above");
	if (options.json && page_takes_stdout())
		return misuse("--json needs stdout; give --html a file");
	return compare();
}

const struct command compare_command = {
	.name = "compare",
	.summary = "say how two sets of recordings differ, and why",
	.usage =
		"usage: schedflow compare FILE... --vs FILE... [OPTION...]\n"
		"\n"
		"Says how the runs after --vs differ from those before it, and why. Needs no root.\n"
		"Each file is one run; a verdict takes at least 2 a side, and 5 are better.\n",
	.rows = rows,
	.notes =
		"The exit status is 0; 1 for a regression; or 2 for an error, for faulty recordings,\n"
		"or where --fail-above can neither pass nor fail them.\n"
		"\n"
		"Examples:\n"
		"  schedflow compare eevdf-*.sf --vs fifo-*.sf\n"
		"  schedflow compare old/*.sf --vs new/*.sf --fail-above 5 --measure elapsed\n",
	.take_word = take_file,
	.run = run_compare,
};

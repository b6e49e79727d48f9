// SPDX-License-Identifier: GPL-2.0
/* schedflow top: its command line, and the session that -a asks for. */
#include <unistd.h>

#include "commands/commands.h"
#include "reader/kernel/module.h"
#include "reader/kernel/system.h"
#include "reader/kernel/tracefs.h"
#include "util/message.h"
#include "views/report/report.h"
#include "views/top/batch.h"
#include "views/top/screen.h"
#include "views/top/viewer.h"

#define LEAST_INTERVAL_NS (100 * NS_PER_MS)

static struct {
	const char *module;
	__u64 interval_ns;
	struct batch batch;
	int table; /* its place among the names */
	bool starts, is_batch;
} options = { .interval_ns = NS_PER_S, .batch.table = SF_NR_TABLES };

static int take_table(const struct option_row *given)
{
	if (take_choice(given))
		return -1;
	options.batch.table = table_named(given->value);
	return 0;
}

static int take_rows(const struct option_row *given)
{
	return parse_max_rows(&options.batch.max_rows,
			      strcmp(given->value, "all") ? given->value :
							    NULL);
}

static const struct option_row rows[] = {
	{ "--all", 'a', NULL,
	  "start a session on every task, which ends with top",
	  SET_FLAG(options.starts) },
	{ "--interval", 0, "TIME", "between updates (1s)",
	  SET_TIME(options.interval_ns) },
	{ "--batch", 'b', NULL,
	  "print each update as plain text, for a pipe or a file",
	  SET_FLAG(options.is_batch) },
	{ "--count", 'n', "N", "with --batch, stop after N updates",
	  SET_COUNT(options.batch.count) },
	{ "--table", 0, "NAME", "with --batch, print only %s",
	  SET(take_table, options.table, int), .list_values = table_names },
	{ "--top", 0, "N", "with --batch, the rows of each list (10), or all",
	  .take = take_rows },
	{ "--module", 0, "PATH",
	  "the schedflow.ko for -a to load, if none is loaded",
	  SET_TEXT(options.module) },
	{},
};

/* The descriptor @control owns the session. */
static int start_session(const char *module, int *control)
{
	if (!module_is_loaded() && module_load(module))
		return -1;
	*control = tracefs_open_control();
	if (*control < 0)
		return -1;
	if (tracefs_command(*control, "start"))
		return fail(
			"cannot start tracing: %s; without -a, top watches a session that runs",
			last_error());
	return 0;
}

static int top(const char *path)
{
	struct source source = { .path = path };
	int control = -1;
	int result = options.is_batch ? 0 : screen_open();

	if (!result && !path)
		result = system_check_privilege()	 ?:
				 system_check_lockdown() ?:
							   tracefs_mount();
	if (!result && options.starts)
		result = start_session(options.module, &control);
	result = result ?: source_refresh(&source);
	if (!result && options.is_batch)
		result =
			batch_run(&source, options.interval_ns, &options.batch);
	else if (!result)
		result = viewer_run(&source, options.interval_ns);
	screen_close();
	source_free(&source);
	if (control >= 0)
		close(control);
	return result;
}

static int run_top(const struct command_line *line)
{
	if (line->nr_words + options.starts > 1)
		return misuse("give -a or one recording");
	if (options.interval_ns < LEAST_INTERVAL_NS)
		return misuse("--interval: the least is 100ms");
	if (!options.is_batch &&
	    (options.batch.count || options.batch.max_rows ||
	     options.batch.table < SF_NR_TABLES))
		return misuse("--count, --table and --top need --batch");
	return top(line->words[0]) ? -1 : 0;
}

const struct command top_command = {
	.name = "top",
	.summary = "watch roles, flows and culprits as they happen",
	.usage =
		"usage: schedflow top [-a | FILE] [--interval TIME] [--batch [OPTION...]]\n"
		"\n"
		"Shows the flows and tables of the running session, whoever started it,\n"
		"and changes nothing. Needs root. With FILE it follows a recording, and needs no root.\n",
	.rows = rows,
	.notes =
		"Keys:\n"
		"  1 to 9, Tab    choose a list                    < >   sort by another column\n"
		"  Up, Down       choose a row                     r     reverse the order\n"
		"  Enter, Esc     open it, go back                 t     the total, or the last interval\n"
		"  q              quit                             p     pause\n"
		"\n"
		"NO_COLOR=1 turns colour off.\n"
		"\n"
		"Examples:\n"
		"  schedflow top -a\n"
		"  schedflow top -a --batch -n 10 --table culprits >culprits.txt\n"
		"  schedflow record -- ./server & schedflow top\n",
	.run = run_top,
};

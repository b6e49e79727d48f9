// SPDX-License-Identifier: GPL-2.0
/* schedflow query: its command line. */
#include <stdlib.h>

#include "commands/commands.h"
#include "reader/recording/format.h"
#include "util/file.h"
#include "views/sql/database.h"
#include "views/sql/schema.h"

static struct {
	struct sql_sources sources; /* the last of its files is the query */
	bool json, csv, schema, has_sides;
} options;

static void take_word(const char *word)
{
	lines_add(&options.sources.files, "%s", word);
}

static int take_vs(const struct option_row *given)
{
	(void)given;
	if (options.has_sides)
		return fail("give --vs only once");
	options.has_sides = true;
	options.sources.nr_before = options.sources.files.count;
	return 0;
}

static const struct option_row rows[] = {
	{ "--schema", 0, NULL, "describe every table and column, and stop",
	  SET_FLAG(options.schema) },
	{ "--json", 0, NULL, "print a list of objects",
	  SET_FLAG(options.json) },
	{ "--csv", 0, NULL, "print CSV", SET_FLAG(options.csv) },
	{ "--vs", 0, NULL, "separates the side 'before' from the side 'after'",
	  .take = take_vs },
	{ INCLUDE(window_rows, options.sources.window) },
	{},
};

static int run_query(const struct command_line *line)
{
	struct lines *words = &options.sources.files;
	char *sql;
	int result;

	for (int i = 0; i < line->nr_words; i++)
		take_word(line->words[i]);
	if (options.schema && (options.json || options.csv))
		return misuse("--schema is always text");
	if (options.schema) {
		print_schema();
		return 0;
	}
	if (options.json && options.csv)
		return misuse("give only one of --json and --csv");
	if (!words->count || file_exists(words->items[words->count - 1]))
		return misuse(
			"give the query last, in quotes, as in 'SELECT * FROM roles'");
	if (options.has_sides &&
	    (!options.sources.nr_before ||
	     options.sources.nr_before >= words->count - 1))
		return misuse("give recordings both before and after --vs");
	sql = words->items[--words->count];
	if (!words->count)
		take_word(DEFAULT_RECORDING);
	result = answer_query(&options.sources, sql,
			      options.json ? ANSWER_JSON :
			      options.csv  ? ANSWER_CSV :
					     ANSWER_TEXT);
	free(sql);
	return result;
}

const struct command query_command = {
	.name = "query",
	.summary = "ask recordings a question in SQL",
	.usage =
		"usage: schedflow query [FILE...] [--vs FILE...] 'SQL' [--json | --csv]\n"
		"       schedflow query --schema\n"
		"\n"
		"Runs one SELECT on the tables of each FILE (schedflow.sf). Needs no root.\n",
	.rows = rows,
	.notes =
		"Examples:\n"
		"  schedflow query 'SELECT role, delay_ns FROM roles ORDER BY 2 DESC'\n"
		"  schedflow query \"SELECT culprit, sum(ns) FROM culprits_by_interval\n"
		"      WHERE victim = 'server' AND mid_s BETWEEN 3 AND 4 GROUP BY 1\"\n"
		"  schedflow query out/*/*.sf 'SELECT side, avg(elapsed_ns) FROM runs GROUP BY 1'\n",
	.take_word = take_word,
	.run = run_query,
};

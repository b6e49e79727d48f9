// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/gate.h"
#include "commands/commands.h"
#include "util/message.h"
#include "views/report/report.h"

static int take_bound(const struct option_row *given)
{
	struct window *window = given->field;

	if (!strcmp(given->name, "--since") ?
		    parse_moment(given->name, given->value, &window->since_ns) :
		    parse_duration(given->name, given->value,
				   &window->until_ns))
		return -1;
	if (window->until_ns && window->until_ns <= window->since_ns)
		return fail("--until has to be later than --since");
	return 0;
}

const struct option_row window_rows[] = {
	{ "--since", 0, "TIME",
	  "leave out what came before TIME, such as a warm-up",
	  .take = take_bound },
	{ "--until", 0, "TIME",
	  "and what came after; both count from a run's start",
	  .take = take_bound },
	{},
};

static int take_limit(const struct option_row *given)
{
	return parse_max_rows(given->field, given->value);
}

const struct option_row limit_rows[] = {
	{ "--top", 0, "N", "only the first N rows of each list",
	  .take = take_limit },
	{ "--all", 0, NULL, "every row", .take = take_limit },
	{},
};

static int take_percent(const struct option_row *given)
{
	const char *text = given->value;
	struct gate *gate = given->field;
	char *end;

	gate->is_set = true;
	gate->percent = strtod(text, &end);
	if (end != text && end == text + strspn(text, DIGITS ".") &&
	    (!*end || !strcmp(end, "%")))
		return 0;
	return fail("--fail-above: '%s' is not a percentage such as 5 or 2.5",
		    text);
}

static int take_measure(const struct option_row *given)
{
	((struct gate *)given->field)->measure_name = given->value;
	return 0;
}

static struct lines list_measures(void)
{
	struct lines values = {};

	for (int i = 0; i < NR_TESTED_MEASURES; i++)
		if (measure_kinds[i].name)
			lines_add(&values, "%s", measure_kinds[i].name);
	return values;
}

const struct option_row gate_rows[] = {
	{ "--fail-above", 0, "PERCENT",
	  "exit with 1 if a figure got worse by more than this",
	  .take = take_percent },
	{ "--measure", 0, "NAME",
	  "the figure for --fail-above; by default, all that the verdict rests on.\n"
	  "Of the leading flows: mean, p99, tail.\n"
	  "Of the benchmark: metric, metric2 and so on, or a name.\n"
	  "Of all tasks: elapsed, total_delay, delay, wakeup, wakeup_p99, switches, wakeups, activation, run_time, energy, migrations, throttled, wasted, and any other that --json shows.",
	  .take = take_measure, .list_values = list_measures },
	{},
};

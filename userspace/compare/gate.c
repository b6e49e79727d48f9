// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "compare/gate.h"
#include "compare/judge.h"
#include "util/message.h"

int gate_parse_percent(struct gate *gate, const char *text)
{
	char *end;

	gate->is_set = true;
	gate->percent = strtod(text, &end);
	if (end != text && end == text + strspn(text, DIGITS ".") &&
	    (!*end || !strcmp(end, "%")))
		return 0;
	return fail("--fail-above: '%s' is not a percentage such as 5 or 2.5",
		    text);
}

int gate_parse_measure(struct gate *gate, const char *text)
{
	gate->has_measure = true;
	return measure_parse(text, &gate->measure);
}

static bool watches(const struct gate *gate,
		    const struct comparison *comparison, const struct row *row,
		    enum measure measure)
{
	if (!is_measured(comparison, row, measure))
		return false;
	if (gate->has_measure)
		return measure == gate->measure;
	return is_headline(comparison, row, measure) &&
	       direction_of(comparison, measure) != NEUTRAL;
}

static bool regressed(const struct gate *gate,
		      const struct comparison *comparison,
		      const struct row *row, enum measure measure)
{
	/* One chosen figure need not share the error rate with all the minor ones. */
	struct change change =
		change_of(comparison, row, measure, comparison->headline_level);
	double percent = 100 * fabs(change.delta / change.before);
	bool rose = change.delta > 0;
	struct buffer title = {};

	if (change.outcome < TINY || !(percent > gate->percent) ||
	    rose == (direction_of(comparison, measure) == HIGHER_IS_BETTER))
		return false;
	row_title(&title, row);
	message("regression: %s: %s %s by %.1f%%, and the limit is %g%%",
		title.data, measure_kinds[measure].title,
		rose ? "rose" : "fell", percent, gate->percent);
	buffer_free(&title);
	return true;
}

static int cannot_check(const char *reason)
{
	message("--fail-above has nothing to go by: %s", reason);
	return EXIT_ERROR;
}

int gate_check(const struct gate *gate, const struct comparison *comparison)
{
	bool watched = false, failed = false;

	if (!gate->is_set)
		return 0;
	if (!is_conclusive(comparison))
		return cannot_check(
			"a side has only one run; record 5 of each");
	if (gate->has_measure && gate->measure == M_METRIC &&
	    comparison->metric_direction == NEUTRAL)
		return cannot_check(
			"record with --metric, and give --better higher or lower");
	for (size_t i = 0; i <= comparison->nr_flows; i++) {
		const struct row *row = i ? comparison->flows[i - 1] :
					    &comparison->rows.whole;

		for (int measure = 0; measure < NR_TESTED_MEASURES; measure++) {
			if (!watches(gate, comparison, row, measure))
				continue;
			watched = true;
			failed |= regressed(gate, comparison, row, measure);
		}
	}
	if (!watched)
		return cannot_check(
			"that measure is unavailable here; choose one that the comparison shows");
	return failed ? EXIT_REGRESSION : 0;
}

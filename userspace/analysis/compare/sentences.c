// SPDX-License-Identifier: GPL-2.0
/* The verdict in words, for the text and the page. */
#include <math.h>
#include <stdlib.h>

#include "analysis/compare/verdict.h"

struct teller {
	const struct comparison *comparison;
	struct vote votes[MAX_VOTES];
	size_t nr_votes;
	const struct vote *told[2]; /* in the first sentence */
};

void describe_figure(struct buffer *text, const struct comparison *comparison,
		     const struct row *row, enum measure measure)
{
	const struct measure_kind *kind = &measure_kinds[measure];

	if (is_own_figure(measure)) {
		buffer_printf(
			text, "%s",
			comparison->figures.items[measure - M_METRIC].title);
	} else if (row->path.kind == ROW_FLOW) {
		buffer_printf(text, "the %s of ", kind->title);
		row_title(text, row);
	} else {
		buffer_printf(text, "%s%s",
			      measure == M_ELAPSED ? "elapsed time" :
			      measure == M_TOTAL_DELAY ?
						     "total scheduler delay" :
						     kind->title,
			      kind->is_total && !comparison->to_the_end ?
				      " per second" :
				      "");
	}
}

static double relative(const struct vote *vote, double amount)
{
	if (measure_kinds[vote->measure].unit == UNIT_SHARE || !amount)
		return amount;
	return amount / fabs(vote->change.before);
}

static void append_change(struct buffer *text,
			  const struct comparison *comparison,
			  const struct vote *vote)
{
	const struct change *change = &vote->change;
	const struct own_figures *figures = &comparison->figures;
	double percent = 100 * relative(vote, change->delta);

	describe_figure(text, comparison, vote->row, vote->measure);
	buffer_printf(
		text, " %s from %s to %s",
		!has_changed(*change) ? "went" :
		change->delta > 0     ? "rose" :
					"fell",
		format_measure(figures, vote->measure, change->before).text,
		format_measure(figures, vote->measure, change->after).text);
	if (measure_kinds[vote->measure].unit == UNIT_SHARE ||
	    !isfinite(percent))
		return;
	if (percent >= 200 && change->before > 0)
		buffer_printf(text, " (%.3g times)", 1 + percent / 100);
	else
		buffer_printf(text, " (%+.*f%%)", fabs(percent) < 9.95,
			      percent);
}

/* Among those of one outcome: the user's first figure, else the largest mean's. */
static double prominence(const struct vote *vote)
{
	const struct change *change = &vote->change;
	double size = fabs(relative(vote, change->delta));

	if (is_own_figure(vote->measure))
		return -(double)vote->measure;
	return atan(size) - (is_tail(vote->measure) ? M_PI : 0);
}

static const struct vote *foremost(const struct teller *teller,
				   enum outcome outcome)
{
	const struct vote *best = NULL;

	for (size_t i = 0; i < teller->nr_votes; i++) {
		const struct vote *vote = &teller->votes[i];

		if (vote->change.outcome == outcome &&
		    (!best || prominence(vote) > prominence(best)))
			best = vote;
	}
	return best;
}

static const struct vote *foremost_open(const struct teller *teller)
{
	const struct vote *best = NULL;

	for (size_t i = 0; i < teller->nr_votes; i++) {
		const struct vote *vote = &teller->votes[i];

		if ((has_changed(vote->change) ||
		     !is_settled(teller->comparison, vote, 0)) &&
		    (!best || prominence(vote) > prominence(best)))
			best = vote;
	}
	return best ?: teller->votes;
}

static void append_runs(struct buffer *text,
			const struct comparison *comparison)
{
	size_t before = comparison->sides[BEFORE].count;
	size_t after = comparison->sides[AFTER].count;

	if (before == after)
		buffer_printf(text, "  %zu run%s each.", after, plural(after));
	else
		buffer_printf(text, "  %zu run%s against %zu.", after,
			      plural(after), before);
}

static char *first_sentence(struct teller *teller)
{
	const struct comparison *comparison = teller->comparison;
	static const char *const forms[NR_VERDICTS][2] = {
		[VERDICT_INCONCLUSIVE] = { " against ", " is inconclusive" },
		[VERDICT_SAME] = { " is the same as ", "" },
		[VERDICT_BETTER] = { " is better than ", "" },
		[VERDICT_WORSE] = { " is worse than ", "" },
		[VERDICT_MIXED] = { " against ", " is mixed" },
	};
	enum verdict verdict = comparison->verdict;
	struct buffer text = {};

	if (verdict == VERDICT_SAME || verdict == VERDICT_INCONCLUSIVE) {
		teller->told[0] = teller->nr_votes ? foremost_open(teller) :
						     NULL;
	} else {
		teller->told[0] = foremost(teller, BETTER);
		teller->told[!!teller->told[0]] = foremost(teller, WORSE);
	}
	buffer_printf(&text, "%s%s%s%s", comparison->sides[AFTER].name,
		      forms[verdict][0], comparison->sides[BEFORE].name,
		      forms[verdict][1]);
	for (size_t i = 0; i < ARRAY_SIZE(teller->told) && teller->told[i];
	     i++) {
		buffer_printf(&text, i ? ", but " : ": ");
		append_change(&text, comparison, teller->told[i]);
	}
	buffer_printf(&text, ".");
	append_runs(&text, comparison);
	return text.data;
}

static void tell_doubt(struct lines *lines, const struct comparison *comparison)
{
	size_t runs = comparison->runs_needed;

	if (comparison->doubt)
		lines_add(lines, "No verdict, since %s.", comparison->doubt);
	else if (!can_be_tested(comparison))
		lines_add(
			lines,
			"One run a side proves nothing, since its noise is unknown. Record %zu of each.",
			runs);
	else if (runs > MOST_RUNS_FORESEEN)
		lines_add(
			lines,
			"The runs vary too much to tell, and %d of each would not settle it. Make them longer, or the machine quieter.",
			MOST_RUNS_FORESEEN);
	else
		lines_add(
			lines,
			"The runs are too few for their noise. About %zu of each would settle it.",
			runs);
}

static void tell_bounds(struct lines *lines, const struct teller *teller)
{
	double most[2] = {}; /* of means, and of tails */
	struct buffer text = {};

	for (size_t i = 0; i < teller->nr_votes; i++) {
		const struct vote *vote = &teller->votes[i];
		double *bound = &most[is_tail(vote->measure)];

		*bound = fmax(*bound,
			      relative(vote, fabs(vote->change.delta) +
						     vote->change.margin));
	}
	buffer_printf(&text, "The runs rule out a change of over %.1f%%",
		      ceil(1000 * most[0]) / 10);
	if (most[1])
		buffer_printf(&text, ", or %.0f%% in a tail",
			      ceil(100 * most[1]));
	lines_add(
		lines, "%s.%s", text.data,
		teller->nr_votes == 1 && teller->votes->measure == M_ELAPSED ?
			"  If the command runs for a set time, give its figure with --metric." :
			"");
	buffer_free(&text);
}

static void tell_changes(struct lines *lines, const struct teller *teller,
			 const char *opening, const struct vote *votes,
			 size_t count)
{
	const struct row *last_flow = NULL;
	struct buffer text = {};

	for (const struct vote *vote = votes; vote < votes + count; vote++) {
		bool is_flow = vote->row->path.kind == ROW_FLOW;
		bool is_told = vote == teller->told[0] ||
			       vote == teller->told[1];

		/* A flow's tail follows its mean, and the table has it. */
		if (!has_changed(vote->change) || vote->row == last_flow)
			continue;
		last_flow = is_flow ? vote->row : NULL;
		if (is_told)
			continue;
		buffer_printf(&text, "%s", text.size ? "; " : opening);
		append_change(&text, teller->comparison, vote);
	}
	if (text.size)
		lines_add(lines, "%s.", text.data);
	buffer_free(&text);
}

static void tell_bystanders(struct lines *lines, const struct teller *teller)
{
	const struct comparison *comparison = teller->comparison;
	const struct row *whole = &comparison->rows.whole;
	struct vote all[] = {
		{ .row = whole, .measure = M_ELAPSED },
		{ .row = comparison->flows[0], .measure = M_MEAN },
		{ .row = whole, .measure = M_TOTAL_DELAY },
		{ .row = whole, .measure = M_WAKEUP },
	};
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		struct vote vote = all[i];

		if (!vote.row || has_say(comparison, vote.row, vote.measure))
			continue;
		vote.change =
			change_of(comparison, vote.row, vote.measure, NULL);
		all[count++] = vote;
	}
	tell_changes(lines, teller, "With no say in the verdict: ", all, count);
}

static void tell_waste(struct lines *lines, const struct comparison *comparison)
{
	struct change change = change_of(comparison, &comparison->rows.whole,
					 M_WASTED_SHARE, NULL);

	if (has_changed(change))
		lines_add(
			lines,
			"%s leaves a CPU idle during %s of the waits, against %s under %s.",
			comparison->sides[AFTER].name,
			format_value(change.after, UNIT_SHARE).text,
			format_value(change.before, UNIT_SHARE).text,
			comparison->sides[BEFORE].name);
}

struct lines describe_verdict(const struct comparison *comparison)
{
	struct teller teller = { .comparison = comparison };
	struct lines lines = {};
	char *first;

	teller.nr_votes = list_votes(comparison, teller.votes);
	first = first_sentence(&teller);
	lines_add(&lines, "%s", first);
	free(first);
	if (comparison->verdict == VERDICT_INCONCLUSIVE)
		tell_doubt(&lines, comparison);
	else if (comparison->verdict == VERDICT_SAME)
		tell_bounds(&lines, &teller);
	else
		tell_changes(&lines, &teller, "Also, ", teller.votes,
			     teller.nr_votes);
	if (comparison->basis == BY_WAITS)
		lines_add(
			&lines,
			"This rests on waits alone, since no figure of the benchmark's, elapsed time or flow could be compared.");
	tell_waste(&lines, comparison);
	tell_bystanders(&lines, &teller);
	return lines;
}

// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/compare/gate.h"
#include "analysis/compare/verdict.h"
#include "util/message.h"

int gate_find_measure(struct gate *gate, const struct own_figures *figures)
{
	long place;

	if (!gate->measure_name ||
	    !measure_parse(gate->measure_name, &gate->measure))
		return 0;
	place = own_figures_find(figures, gate->measure_name);
	if (place < 0)
		return -1;
	gate->measure = M_METRIC + place;
	return 0;
}

static size_t list_watched(const struct gate *gate,
			   const struct comparison *comparison,
			   struct vote votes[MAX_VOTES])
{
	size_t count = 0;

	if (!gate->measure_name)
		return list_votes(comparison, votes);
	for (size_t i = 0; i <= comparison->nr_flows; i++) {
		const struct row *row = i ? comparison->flows[i - 1] :
					    &comparison->rows.whole;

		/* One chosen figure need not share its error rate with the minor ones. */
		if (is_measured(comparison, row, gate->measure))
			votes[count++] = (struct vote){
				row, gate->measure,
				change_of(comparison, row, gate->measure,
					  comparison->verdict_level)
			};
	}
	return count;
}

/* The change in the direction that is worse, or else up. */
static double worsening(const struct comparison *comparison,
			const struct vote *vote)
{
	return direction_of(comparison, vote->measure) == HIGHER_IS_BETTER ?
		       -vote->change.delta :
		       vote->change.delta;
}

static bool has_regressed(const struct gate *gate,
			  const struct comparison *comparison,
			  const struct vote *vote)
{
	return vote->change.outcome >= TINY &&
	       !is_understated(comparison, vote->row, BEFORE) &&
	       100 * worsening(comparison, vote) >
		       gate->percent * fabs(vote->change.before);
}

/* Only the interval's worse end is of concern. */
static bool could_have_regressed(const struct gate *gate,
				 const struct comparison *comparison,
				 const struct vote *vote)
{
	struct vote worst = *vote;

	worst.change.delta = 0;
	worst.change.margin += worsening(comparison, vote);
	return vote->change.outcome == NOISE &&
	       !is_settled(comparison, &worst, gate->percent);
}

bool gate_needs_runs(const struct gate *gate,
		     const struct comparison *comparison)
{
	struct vote votes[MAX_VOTES];
	size_t count = gate->is_set ? list_watched(gate, comparison, votes) : 0;
	bool needs = false;

	for (size_t i = 0; i < count; i++) {
		if (has_regressed(gate, comparison, &votes[i]))
			return false;
		needs |= could_have_regressed(gate, comparison, &votes[i]);
	}
	return needs;
}

static void tell_regression(const struct gate *gate,
			    const struct comparison *comparison,
			    const struct vote *vote)
{
	struct buffer title = {};

	describe_figure(&title, comparison, vote->row, vote->measure);
	message("regression: %s %s by %.1f%%, and the limit is %g%%",
		title.data, vote->change.delta > 0 ? "rose" : "fell",
		100 * fabs(vote->change.delta / vote->change.before),
		gate->percent);
	buffer_free(&title);
}

static int cannot_check(const char *reason)
{
	message("--fail-above has nothing to go by: %s", reason);
	return EXIT_ERROR;
}

static bool any_run_failed(const struct comparison *comparison)
{
	return comparison->sides[BEFORE].nr_failed ||
	       comparison->sides[AFTER].nr_failed;
}

/* Returns why passing would be a guess; or NULL. */
static const char *why_no_pass(const struct gate *gate,
			       const struct comparison *comparison,
			       const struct vote *votes, size_t count)
{
	if (any_run_failed(comparison))
		return "a run failed; find out why, and record it again";
	if (!gate->measure_name && comparison->doubt)
		return comparison->doubt;
	for (size_t i = 0; i < count; i++) {
		const struct vote *vote = &votes[i];
		const char *reason =
			why_blind(comparison, vote->row, vote->measure);

		if (reason)
			return reason;
		if (vote->change.outcome == HIGHER &&
		    is_understated(comparison, vote->row, BEFORE))
			return "a flow got longer, but a backlog hides its true time on the first side; record with --metric";
	}
	if (gate_needs_runs(gate, comparison))
		return "the runs are too few to rule out a regression above the limit; record more";
	return NULL;
}

static int check_limit(const struct gate *gate,
		       const struct comparison *comparison)
{
	struct vote votes[MAX_VOTES];
	size_t count = list_watched(gate, comparison, votes);
	const char *reason;
	int status = 0;

	if (!can_be_tested(comparison))
		return cannot_check(
			"a side has only one run; record 5 of each");
	if (gate->measure_name && is_own_figure(gate->measure) &&
	    direction_of(comparison, gate->measure) == NEUTRAL)
		return cannot_check(
			"record with --metric, and give --better higher or lower");
	if (!count)
		return cannot_check(
			"that measure is unavailable here; choose one that the comparison shows");
	for (size_t i = 0; i < count; i++) {
		if (!has_regressed(gate, comparison, &votes[i]))
			continue;
		tell_regression(gate, comparison, &votes[i]);
		status = EXIT_REGRESSION;
	}
	reason = status ? NULL : why_no_pass(gate, comparison, votes, count);
	return reason ? cannot_check(reason) : status;
}

int gate_check(const struct gate *gate, const struct comparison *comparison)
{
	/* A figure that was asked for by name may be whole, unlike the verdict. */
	bool stands_apart = gate->is_set && gate->measure_name &&
			    !any_run_failed(comparison);

	if (comparison->is_flawed && !stands_apart) {
		message("no verdict, since %s", comparison->doubt);
		return EXIT_ERROR;
	}
	return gate->is_set ? check_limit(gate, comparison) : 0;
}

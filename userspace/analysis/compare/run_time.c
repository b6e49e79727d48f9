// SPDX-License-Identifier: GPL-2.0
/*
 * Why the same work took more run time, or less. A piece of evidence is given only if
 * it moved clearly, the same way, and by enough to matter.
 */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/compare/reasons.h"
#include "analysis/counters/analysis.h"
#include "analysis/phrases.h"

/* Shares of the change in the role's run time. */
#define NOTABLE 0.2
#define MOST 0.5

#define MAX_FUNCTIONS 2

/*
 * The most that one switch or one move can cost, with its cold caches: so long, or on
 * a slow machine so many instructions.
 */
#define DEAREST_NS 50000
#define DEAREST_INSTRUCTIONS 50000

struct inquiry {
	struct reason *reason;
	const struct comparison *comparison;
	struct item_key key; /* the role and the measure */
	double run_ns; /* its change */
	size_t nr_told;
};

static struct buffer *tell(struct inquiry *inquiry, const char *factor)
{
	struct reason *reason = inquiry->reason;

	buffer_printf(&reason->text, inquiry->nr_told++ ? "; " : ": ");
	if (lines_find(&reason->factors, factor) < 0)
		lines_add(&reason->factors, "%s", factor);
	if (strcmp(factor, "function") != 0 && strcmp(factor, "ipc") != 0)
		reason->owner = "scheduler";
	return &reason->text;
}

/* 0 unless it is more than noise. */
static double clear_change(const struct comparison *comparison,
			   const struct item *item)
{
	struct change change;

	if (!item)
		return 0;
	change = item_change(comparison, item);
	return change.outcome == UNTESTED || has_changed(change) ?
		       change.delta :
		       0;
}

static double change_in(const struct inquiry *inquiry, enum fact fact)
{
	struct item_key key = inquiry->key;

	key.account = ACCOUNT_FACTS;
	key.kind = fact;
	return clear_change(inquiry->comparison,
			    accounts_find(&inquiry->comparison->accounts, key));
}

static bool is_named_for_spinning(const char *function)
{
	static const char *const patterns[] = {
		"*spin*",     "*barrier*",   "*busy?(_)wait*", "*cpu_relax*",
		"osq_lock*",  "*do_wait*",   "*kmp*wait*",     "\\[libgomp*",
		"\\[libomp*", "\\[libiomp*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], function,
			     FNM_EXTMATCH | FNM_CASEFOLD))
			return true;
	return false;
}

/* Colder caches slow all functions down; only waiting multiplies just one. */
static bool looks_like_spinning(const struct inquiry *inquiry,
				const struct item *item)
{
	const struct comparison *comparison = inquiry->comparison;
	const struct moments *sides = item->series.sides;

	return !strstr(item->key.function, " [k]") &&
	       fmax(sides[BEFORE].mean, sides[AFTER].mean) >
		       3 * fmin(sides[BEFORE].mean, sides[AFTER].mean) &&
	       !strcmp(side_info(comparison, BEFORE, "workload", "a"),
		       side_info(comparison, AFTER, "workload", "b"));
}

/* Returns whether one function of the program has most of the change. */
static bool tell_of_functions(struct inquiry *inquiry)
{
	const struct comparison *comparison = inquiry->comparison;
	bool is_explained = false;
	size_t count = 0;

	for_each_item(item, &comparison->accounts, inquiry->key.measure,
		      ACCOUNT_PROFILE) {
		const char *function = item->key.function, *how = "";
		double delta = item->key.role == inquiry->key.role ?
				       clear_change(comparison, item) :
				       0;
		struct buffer *text;

		if (delta / inquiry->run_ns < NOTABLE ||
		    count++ >= MAX_FUNCTIONS)
			continue;
		if (delta / inquiry->run_ns >= MOST) {
			if (is_named_for_spinning(function))
				how = "spinning ";
			else if (looks_like_spinning(inquiry, item))
				how = "probably spinning ";
			is_explained = *how || !strstr(function, " [k]");
		}
		text = tell(inquiry, *how ? "spinning" : "function");
		buffer_printf(text, "%s %sin ",
			      format_delta(delta, UNIT_TIME).text, how);
		phrase_name(text, function);
	}
	return is_explained;
}

/* Returns whether there were enough of them to account for the change. */
static bool tell_of_count(struct inquiry *inquiry, enum fact fact,
			  const char *factor, const char *noun)
{
	double instruction_ps = strtod(side_info(inquiry->comparison, BEFORE,
						 "instruction_ps", "0"),
				       NULL);
	double count = change_in(inquiry, fact);
	double each_ns = inquiry->run_ns / count;

	if (!count || each_ns < 0 ||
	    each_ns > fmax(DEAREST_NS,
			   DEAREST_INSTRUCTIONS * instruction_ps / 1000))
		return false;
	buffer_printf(tell(inquiry, factor), "%s %s %s",
		      format_value(fabs(count), UNIT_COUNT).text,
		      count > 0 ? "more" : "fewer", noun);
	if (fact == FACT_SWITCHES)
		buffer_printf(&inquiry->reason->text, ", or %s for each",
			      format_value(each_ns, UNIT_TIME).text);
	return true;
}

static void tell_of_counters(struct inquiry *inquiry)
{
	static const char *const after[NR_LOSS_CAUSES] = { "migrations",
							   "preemptions" };
	const struct comparison *comparison = inquiry->comparison;
	const struct row *role = inquiry->key.role;
	const struct series *ipc = &role->series[M_IPC];

	/* The estimates are of a whole run. */
	for (int cause = 0;
	     inquiry->key.measure == M_ELAPSED && cause < NR_LOSS_CAUSES;
	     cause++) {
		double delta = series_delta(&role->series[M_LOST + cause]);

		if (differs_by(comparison, role, M_LOST + cause, 0) &&
		    delta / inquiry->run_ns >= NOTABLE)
			buffer_printf(
				tell(inquiry, "cold_caches"),
				"an estimated %s for cold caches after %s",
				format_delta(delta, UNIT_TIME).text,
				after[cause]);
	}
	if (differs_by(comparison, role, M_IPC,
		       0.05 * ipc->sides[BEFORE].mean) &&
	    series_delta(ipc) * inquiry->run_ns < 0)
		buffer_printf(tell(inquiry, "ipc"),
			      "instructions per cycle went from %.2f to %.2f",
			      ipc->sides[BEFORE].mean, ipc->sides[AFTER].mean);
}

void explain_run_time(struct reason *reason,
		      const struct comparison *comparison,
		      const struct item *item)
{
	struct inquiry inquiry = {
		.reason = reason,
		.comparison = comparison,
		.key = { .role = item->key.role, .measure = item->key.measure },
	};
	bool is_explained;

	inquiry.run_ns = change_in(&inquiry, FACT_RUN);
	/* Otherwise the path has only moved to this role, or away from it. */
	if (!item->key.role ||
	    !(inquiry.run_ns / series_delta(&item->series) >= MOST))
		return;
	is_explained = has_profiles(comparison) && tell_of_functions(&inquiry);
	if (!is_explained &&
	    !tell_of_count(&inquiry, FACT_YIELDS, "spinning",
			   "yields, so it spins on sched_yield()")) {
		tell_of_count(&inquiry, FACT_SWITCHES, "switches", "switches");
		tell_of_count(&inquiry, FACT_MIGRATIONS, "migrations",
			      "migrations");
	}
	tell_of_counters(&inquiry);
	if (!inquiry.nr_told && !has_profiles(comparison))
		buffer_printf(
			&reason->text,
			"; switches do not explain that, and --profile would show any spinning");
}

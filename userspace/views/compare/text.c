// SPDX-License-Identifier: GPL-2.0
/* A comparison for a person: the verdict, what changed, then each figure and why. */
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/causes.h"
#include "analysis/compare/verdict.h"
#include "analysis/phrases.h"
#include "util/text.h"
#include "views/compare/output.h"
#include "views/compare/parts.h"
#include "views/report/sections.h"

#define MAX_CAUSES 4
#define LEAST_CAUSE 0.05 /* of the largest */
#define MAX_PLACES 4
#define LEADING_ROWS 3 /* of edges and roles, where flows cannot be compared */
#define MAX_OTHER_ROWS 5 /* of each kind */
#define CAUSE_COLUMN 16
#define TITLE_WIDTH 18

struct printer {
	const struct comparison *comparison;
	bool all_rows;
	size_t quiet, unmatched, unshown; /* rows that were left out */
};

/* Causes that differ only in their hop or role. */
struct group {
	const struct ranked_cause *largest;
	double delta;
};

static bool same_group(const struct ranked_cause *a,
		       const struct ranked_cause *b)
{
	return a->key->state == b->key->state &&
	       a->key->cause == b->key->cause &&
	       a->key->culprit == b->key->culprit;
}

static void append_places(struct buffer *text,
			  const struct ranked_causes *causes,
			  const struct group *group)
{
	const struct ranked_cause *places[MAX_PLACES];
	size_t count = 0;

	for (const struct ranked_cause *cause = group->largest;
	     cause < causes->items + causes->count; cause++) {
		if (!same_group(cause, group->largest) ||
		    fabs(cause->delta) <
			    LEAST_CAUSE * fabs(group->largest->delta))
			continue;
		if (count < MAX_PLACES)
			places[count] = cause;
		count++;
	}
	for (size_t i = 0; i < count && i < MAX_PLACES; i++) {
		buffer_printf(text, "%s", i ? ", " : "at ");
		phrase_name(text, places[i]->key->role->name);
		if (count > 1)
			buffer_printf(
				text, " %s",
				format_delta(places[i]->delta, UNIT_TIME).text);
	}
	if (count > MAX_PLACES)
		buffer_printf(text, " and %zu more", count - MAX_PLACES);
}

static void print_cause(const char *amount, const char *text)
{
	printf("%*s  ", CAUSE_COLUMN - 2, amount);
	text_wrap(text, CAUSE_COLUMN, CAUSE_COLUMN);
}

static void print_group(const struct comparison *comparison,
			const struct ranked_causes *causes,
			const struct group *group)
{
	const struct cause_key *key = group->largest->key;
	struct buffer text = {};

	describe_cause(&text, comparison, key, NULL);
	print_cause(format_delta(group->delta, UNIT_TIME).text, text.data);
	text.size = 0;
	if (key->row->path.kind != ROW_ROLE)
		append_places(&text, causes, group);
	if (text.size)
		print_cause("", text.data);
	buffer_free(&text);
}

static int compare_groups(const void *left, const void *right)
{
	double a = fabs(((const struct group *)left)->delta);
	double b = fabs(((const struct group *)right)->delta);

	return (a < b) - (a > b);
}

static void print_causes(const struct comparison *comparison,
			 const struct row *row, enum measure measure)
{
	struct ranked_causes causes = causes_of(row, measure);
	double rest = series_delta(&row->series[measure]);
	struct group *groups = NULL;
	size_t count = 0, shown;

	for (size_t i = 0; i < causes.count; i++) {
		size_t at = 0;

		while (at < count &&
		       !same_group(groups[at].largest, &causes.items[i]))
			at++;
		if (at == count)
			ARRAY_PUSH(groups, count)->largest = &causes.items[i];
		groups[at].delta += causes.items[i].delta;
	}
	if (count)
		qsort(groups, count, sizeof(*groups), compare_groups);
	for (shown = 0; shown < count && shown < MAX_CAUSES; shown++) {
		if (fabs(groups[shown].delta) <
		    LEAST_CAUSE * fabs(groups[0].delta))
			break;
		print_group(comparison, &causes, &groups[shown]);
		rest -= groups[shown].delta;
	}
	if (shown < count)
		print_cause(format_delta(rest, UNIT_TIME).text,
			    "everything else");
	free(groups);
	free(causes.items);
}

static void print_figure(const struct comparison *comparison,
			 const struct row *row, enum measure measure,
			 bool with_causes)
{
	const struct measure_kind *kind = &measure_kinds[measure];
	struct change change = change_of(comparison, row, measure, NULL);
	const struct own_figures *figures = &comparison->figures;
	char interval[100] = "", *title, *line;

	if (change.outcome == UNMEASURED)
		return;
	title = text_elide(measure_title(figures, measure), TITLE_WIDTH);
	if (change.outcome != UNTESTED)
		snprintf(interval, sizeof(interval), "[%s, %s]",
			 format_measure_delta(figures, measure,
					      change.delta - change.margin)
				 .text,
			 format_measure_delta(figures, measure,
					      change.delta + change.margin)
				 .text);
	line = xasprintf(
		"%s%-*s %9s -> %-9s %10s  %-22s  %s", title,
		(int)(TITLE_WIDTH - text_width(title)),
		kind->is_total && !comparison->to_the_end ? "/s" : "",
		format_measure(figures, measure, change.before).text,
		format_measure(figures, measure, change.after).text,
		format_measure_delta(figures, measure, change.delta).text,
		interval, outcome_names[change.outcome]);
	printf("  ");
	text_wrap(line, 2, 3 + TITLE_WIDTH);
	free(line);
	free(title);
	if (with_causes && (has_changed(change) || change.outcome == UNTESTED))
		print_causes(comparison, row, measure);
}

static void print_title(const struct rows *rows, const struct row *row)
{
	struct buffer text = {};

	row_title(&text, row);
	if (row->path.kind == ROW_WHOLE && rows->leaves_out_housekeeping)
		buffer_printf(&text, ", housekeeping aside");
	if (row->path.kind != ROW_WHOLE)
		buffer_printf(&text, "   (%s)",
			      row->path.kind == ROW_FLOW ?
				      flow_kind_phrases[row->path.flow_kind] :
			      row->path.kind == ROW_EDGE ? "edge" :
							   "role");
	putchar('\n');
	print_line("%s", text.data);
	buffer_free(&text);
}

static void print_row(const struct printer *printer, const struct row *row)
{
	const struct comparison *comparison = printer->comparison;
	/* Where flows lead, the whole's causes would only repeat or blur theirs. */
	bool with_causes = row->path.kind != ROW_WHOLE ||
			   comparison->why_not_flows;

	print_title(&comparison->rows, row);
	for (int measure = 0; measure < NR_TESTED_MEASURES; measure++)
		if (measure < FIRST_DECISION || measure >= FIRST_COUNTER ||
		    printer->all_rows ||
		    has_changed(change_of(comparison, row, measure, NULL)))
			print_figure(comparison, row, measure, with_causes);
	if (row->is_leading && !is_measured(comparison, row, M_P99))
		printf("  No p99 or tail: they need %d flows in every run.\n",
		       SF_TAIL_PART);
}

static void print_rows(struct printer *printer, enum row_kind kind)
{
	const struct comparison *comparison = printer->comparison;
	bool counts = side_info(comparison, BEFORE, "counter_events.0", NULL);
	bool leads = (comparison->why_not_flows && kind != ROW_FLOW) ||
		     (counts && kind == ROW_ROLE);
	size_t leading = leads ? LEADING_ROWS : 0;
	/* Where flows lead, their edges and roles would say the same again. */
	size_t most = leading || kind == ROW_FLOW ? MAX_OTHER_ROWS : 0;
	size_t shown = 0;

	for (size_t i = 0; i < comparison->rows.count; i++) {
		const struct row *row = comparison->rows.items[i];
		enum outcome outcome;

		if (row->path.kind != kind || row->is_leading)
			continue;
		outcome = outcome_of_row(comparison, row);
		if (outcome == UNMEASURED) {
			/* An origin or a mere culprit is no row to the reader. */
			printer->unmatched += kind != ROW_ROLE ||
					      row->is_traced;
		} else if (printer->all_rows ||
			   (!row->is_housekeeping &&
			    (shown < leading ||
			     (outcome >= BETTER && shown < most)))) {
			print_row(printer, row);
			shown++;
		} else if (outcome >= BETTER) {
			printer->unshown++;
		} else {
			printer->quiet++;
		}
	}
}

static void print_left_out_rows(const struct printer *printer)
{
	struct buffer text = {};

	if (printer->unshown)
		buffer_printf(&text, "%zu other row%s changed too. ",
			      printer->unshown, plural(printer->unshown));
	if (printer->quiet)
		buffer_printf(&text, "%zu other row%s %s %s. ", printer->quiet,
			      plural(printer->quiet),
			      printer->quiet == 1 ? "is" : "are",
			      outcome_names[can_be_tested(printer->comparison) ?
						    NOISE :
						    UNTESTED]);
	if (text.size)
		buffer_printf(&text, "--all shows them. ");
	if (printer->unmatched)
		buffer_printf(
			&text,
			"%zu cannot be compared: too few samples in some run, or a path whose share moved. ",
			printer->unmatched);
	if (text.size) {
		putchar('\n');
		print_line("%.*s", (int)text.size - 1, text.data);
	}
	buffer_free(&text);
}

static void print_conditions(const struct comparison *comparison)
{
	const struct lines *changed = &comparison->changed;

	putchar('\n');
	if (changed->count == 1)
		print_line("Changed: %s.  %s", changed->items[0],
			   comparison->knows_all_conditions ?
				   "All else equal." :
				   "Not all else was recorded.");
	else
		print_line("%s", changed->count ?
					 "Changed:" :
					 "No recorded condition changed.");
	for (size_t i = 0; changed->count > 1 && i < changed->count; i++) {
		printf("  ");
		text_wrap(changed->items[i], 2, 4);
	}
	if (side_info(comparison, BEFORE, "counter_events.0", NULL))
		print_line("Counters are those of CPUs: %s. In order: %s.",
			   side_info(comparison, BEFORE, "counter_cpus.0",
				     "all"),
			   side_info(comparison, BEFORE, "counter_events.0",
				     NULL));
	for (size_t i = 0; i < comparison->warnings.count; i++)
		print_line("Warning: %s", comparison->warnings.items[i]);
	if (comparison->why_not_flows)
		print_line("%s. Edges and roles are compared instead.",
			   comparison->why_not_flows);
}

static void print_verdict(const struct comparison *comparison)
{
	struct lines sentences = describe_verdict(comparison);

	for (size_t i = 0; i < sentences.count; i++)
		print_line("%s", sentences.items[i]);
	lines_free(&sentences);
}

/* Those of the figures that changed, but do not come first. */
static void print_other_accounts(const struct comparison *comparison,
				 bool all_rows)
{
	for (enum measure measure = 0; measure < M_MEAN; measure++)
		if (measure != comparison->explained &&
		    (all_rows || comparison->explained == NR_MEASURES) &&
		    has_changed(change_of(comparison, &comparison->rows.whole,
					  measure, NULL)))
			print_accounts(comparison, measure, all_rows);
}

void comparison_text(const struct comparison *comparison, bool all_rows)
{
	struct printer printer = { .comparison = comparison,
				   .all_rows = all_rows };
	/* The reason comes right after the verdict, however many warnings there are. */
	bool flow_explains = comparison->explained == NR_MEASURES &&
			     comparison->nr_flows;

	print_verdict(comparison);
	print_accounts(comparison, comparison->explained, all_rows);
	if (flow_explains)
		print_row(&printer, comparison->flows[0]);
	print_conditions(comparison);
	print_cures(comparison);
	for (size_t i = flow_explains; i < comparison->nr_flows; i++)
		print_row(&printer, comparison->flows[i]);
	print_profiles(comparison);
	print_row(&printer, &comparison->rows.whole);
	print_other_accounts(comparison, all_rows);
	print_rows(&printer, ROW_EDGE);
	print_rows(&printer, ROW_ROLE);
	print_rows(&printer, ROW_FLOW);
	print_left_out_rows(&printer);
}

// SPDX-License-Identifier: GPL-2.0
/* The performance counters of the text report, cold beside warm. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/counters/analysis.h"
#include "analysis/counters/formula.h"
#include "views/report/sections.h"
#include "views/report/table.h"

#define DEFAULT_COUNTED_ROLES 5
#define FIXED_COLUMNS 4
#define ROOM_FOR_VALUES 52 /* columns of the terminal */
#define LEAST_VALUE_WIDTH 9
#define SAMPLES_PER_SECOND 1000

/* A table shows some metrics, or else some events. */
struct page {
	const struct counted_cores *cores;
	bool of_events;
	size_t first, end;
};

static const char *title_at(const struct page *page, size_t index)
{
	return page->of_events ? page->cores->events.items[index] :
				 page->cores->metrics[index].def->name;
}

static void add_value(struct table *table, const struct page *page,
		      size_t index, const struct sf_count_sums *sums)
{
	const struct counted_metric *metric;
	struct figure figure = { "-" };
	double value;

	if (page->of_events) {
		table_figure(table, format_count(sums->values[index]));
		return;
	}
	metric = &page->cores->metrics[index];
	value = metric_value(page->cores, metric, sums);
	if (metric->why_unavailable)
		figure = (struct figure){ "unavailable" };
	else if (!isnan(value) && metric->def->unit == METRIC_RATIO)
		snprintf(figure.text, sizeof(figure.text), "%.2f",
			 fmin(value, 1e9));
	else if (!isnan(value))
		snprintf(figure.text, sizeof(figure.text), "%.1f%%",
			 100 * value);
	table_figure(table, figure);
}

static void add_line(struct table *table, const struct page *page,
		     const char *role, const char *situation,
		     const struct sf_count_sums *sums)
{
	table_text(table, role);
	table_text(table, situation);
	table_figure(table, format_count(sums->slices));
	table_figure(table, format_mean(sums->ns, sums->slices));
	for (size_t i = page->first; i < page->end; i++)
		add_value(table, page, i, sums);
}

static void print_page(const struct page *page, size_t nr_roles)
{
	struct column columns[TABLE_MAX_COLUMNS + 1] = {
		{ "role", COLUMN_NAME },
		{ "after", COLUMN_FIGURE },
		{ "slices", COLUMN_FIGURE },
		{ "mean", COLUMN_FIGURE },
	};
	struct table table;

	for (size_t i = page->first; i < page->end; i++)
		columns[FIXED_COLUMNS + i - page->first].title =
			title_at(page, i);
	putchar('\n');
	table_start(&table, columns);
	add_line(&table, page, "(all)", "anything", &page->cores->whole.all);
	for (size_t i = 0; i < nr_roles; i++) {
		const struct counted_role *role = &page->cores->roles[i];
		const char *name = role->role->name;

		for (int situation = 0; situation < SF_NR_SITUATIONS;
		     situation++) {
			if (!role->by_situation[situation].slices)
				continue;
			add_line(&table, page, name,
				 situation == SF_WARM ?
					 "(warm)" :
					 situation_names[situation],
				 &role->by_situation[situation]);
			name = "";
		}
	}
	table_finish(&table);
}

static void print_pages(const struct counted_cores *cores, bool of_events,
			size_t nr_roles)
{
	size_t count = of_events ? cores->events.count : cores->nr_metrics;
	struct page page = { .cores = cores, .of_events = of_events };

	for (; page.first < count; page.first = page.end) {
		size_t used = 0;

		for (; page.end < count; page.end++) {
			size_t width = strlen(title_at(&page, page.end));

			used += 2 + (width > LEAST_VALUE_WIDTH ?
					     width :
					     LEAST_VALUE_WIDTH);
			if (used > ROOM_FOR_VALUES && page.end > page.first)
				break;
		}
		print_page(&page, nr_roles);
	}
}

static bool has_any_metric(const struct counted_cores *cores)
{
	for (size_t i = 0; i < cores->nr_metrics; i++)
		if (!cores->metrics[i].why_unavailable)
			return true;
	return false;
}

static void print_caveats(const struct counted_cores *cores)
{
	struct buffer unconfirmed = {};

	for (size_t i = 0; i < cores->missing_sets.count; i++)
		print_line(
			"  %s is unavailable: there are no such formulas for this CPU (%s).",
			cores->missing_sets.items[i], cores->model_name);
	for (size_t i = 0; i < cores->nr_metrics; i++) {
		const struct counted_metric *metric = &cores->metrics[i];

		if (metric->why_unavailable)
			print_line("  %s is unavailable: %s.",
				   metric->def->name, metric->why_unavailable);
		else if (metric_is_unconfirmed(metric->def))
			buffer_printf(&unconfirmed, "%s%s",
				      unconfirmed.size ? ", " : "",
				      metric->def->name);
	}
	if (unconfirmed.size)
		print_line(
			"  No hardware or published result has confirmed the formulas of %s; try 'schedflow check --counters'.",
			unconfirmed.data);
	buffer_free(&unconfirmed);
}

static void add_loss(struct table *table, struct loss loss)
{
	table_text(table, isnan(loss.ns) ?
				  "unavailable" :
				  format_value(loss.ns, UNIT_TIME).text);
	table_figure(table, format_count_share(loss.compared, loss.slices));
}

static void print_losses(const struct counted_cores *cores, size_t nr_roles)
{
	static const struct column columns[] = {
		{ "role", COLUMN_NAME },
		{ "to migration", COLUMN_FIGURE },
		{ "slices compared", COLUMN_FIGURE },
		{ "to preemption", COLUMN_FIGURE },
		{ "slices compared", COLUMN_FIGURE },
		{},
	};
	struct table table;

	if (lines_find(&cores->events, "instructions") < 0) {
		puts("\n  An estimate of the run time lost to cold caches needs instructions, as in --counters basic.");
		return;
	}
	puts("\n  An estimate of the run time lost to cold caches, from slices of like length:");
	table_start(&table, columns);
	for (size_t i = 0; i < nr_roles; i++) {
		table_text(&table, cores->roles[i].role->name);
		for (int cause = 0; cause < NR_LOSS_CAUSES; cause++)
			add_loss(&table,
				 estimate_loss(cores, &cores->roles[i], cause));
	}
	table_finish(&table);
}

/* Of an event that was not counted, perf finds the period by itself. */
static void print_period(const struct counted_cores *cores, const char *event)
{
	const struct sf_count_sums *sums = &cores->whole.all;
	long index = lines_find(&cores->events, event);
	double period;

	if (index < 0 || !sums->ns)
		return;
	period = (double)sums->values[index] / (double)sums->ns * NS_PER_S /
		 SAMPLES_PER_SECOND;
	/* An odd one beats with fewer loops. */
	printf("--sample-period %u ", (unsigned int)fmin(period, INT_MAX) | 1);
}

static void print_bottleneck(const struct view *view,
			     const struct counted_cores *cores)
{
	const struct counted_metric *metric = leading_bottleneck(cores);
	const char *workload =
		pairs_get(&view->recording->info, "workload", NULL);
	struct lines events = {};

	if (!metric)
		return;
	formula_events(cores->model, metric->def->formula, &events);
	putchar('\n');
	print_line(
		"  The leading bottleneck is %s, at %.1f%%: %s%s. %s locates it%s:",
		metric->def->name,
		100 * metric_value(cores, metric, &cores->whole.all),
		*metric->def->formula == '1' ?
			"the slots that the other shares leave" :
			"it comes from ",
		*metric->def->formula == '1' ? "" : events.items[0],
		metric->def->locator,
		cores->model->has_precise_events ?
			"" :
			", though samples can land some instructions late");
	printf("    schedflow record -o located.sf --sample %s \\\n      ",
	       metric->def->locator);
	print_period(cores, metric->def->locator);
	printf("%s%s\n", workload ? "-- " : "-a", workload ?: "");
	if (!strcmp(metric->def->name, "backend"))
		puts("  --counters memory tells first whether the back end waits for memory.");
	lines_free(&events);
}

static void print_kind(const struct view *view,
		       const struct counted_cores *cores)
{
	size_t shown = rows_shown(view, cores->nr_roles, DEFAULT_COUNTED_ROLES);
	bool has_metrics = has_any_metric(cores);

	putchar('\n');
	print_line(
		"Counters, by what came before each slice (CPUs: %s; model: %s)",
		cores->cpus, cores->model_name);
	if (!cores->nr_roles) {
		puts("  No traced task ran there.");
		return;
	}
	print_caveats(cores);
	if (has_metrics)
		print_pages(cores, false, shown);
	if (!has_metrics || view->options->max_rows == ALL_ROWS ||
	    cores->has_named_events)
		print_pages(cores, true, shown);
	print_left_out(cores->nr_roles, shown, "role");
	print_losses(cores, shown);
	print_bottleneck(view, cores);
}

void print_counters(const struct view *view)
{
	struct counted counted;

	counted_make(&counted, view->recording);
	if (counted.why_unavailable) {
		putchar('\n');
		print_line("Hardware counters are unavailable: %s.",
			   counted.why_unavailable);
	}
	for (size_t i = 0; i < counted.nr_kinds; i++)
		print_kind(view, &counted.kinds[i]);
	counted_free(&counted);
}

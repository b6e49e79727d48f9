// SPDX-License-Identifier: GPL-2.0
/* The migrations, wakeups, preemptions and wasted CPUs of the text report. */
#include <stdio.h>

#include "report/phrases.h"
#include "report/sections.h"
#include "report/table.h"

static void add_waits(struct table *table, const struct sf_waits_record *stats)
{
	table_figure(table, format_count(stats->count));
	table_figure(table, format_mean(stats->ns, stats->count));
	table_figure(table, format_time(stats->ns));
}

void print_moves(const struct view *view, const struct waits_list *list,
		 bool by_cpu)
{
	const struct column columns[] = {
		{ "role", COLUMN_NAME },
		{ by_cpu ? "from CPU" : "distance", COLUMN_FIGURE },
		{ by_cpu ? "to CPU" : "reason", COLUMN_FIGURE },
		{ "migrations", COLUMN_FIGURE },
		{ "mean wait", COLUMN_FIGURE },
		{ "waited", COLUMN_FIGURE },
		{},
	};
	size_t shown = rows_shown(view, list->count,
				  by_cpu ? DEFAULT_FLOWS : DEFAULT_ROWS);
	struct table table;

	if (!shown)
		return;
	table_start(&table, columns);
	for (size_t i = 0; i < shown; i++) {
		const struct sf_waits_record *stats = list->items[i].stats;

		table_text(&table, list->items[i].role->name);
		if (by_cpu) {
			table_figure(&table, format_count(stats->first));
			table_figure(&table, format_count(stats->second));
		} else {
			table_text(&table, distance_names[stats->first]);
			table_text(&table, reason_names[stats->second]);
		}
		add_waits(&table, stats);
	}
	table_finish(&table);
	print_left_out(list->count, shown, "row");
}

static void print_migrations(const struct view *view)
{
	const struct decisions *decisions = &view->snapshot->decisions;
	__u64 unpaired = snapshot_counter(view->snapshot, SF_COUNT_UNPAIRED);

	if (!decisions->moves.count)
		return;
	puts("\nMigrations: waits that ended on another CPU than the task last ran on");
	print_moves(view, &decisions->moves, false);
	putchar('\n');
	print_moves(view, &decisions->pairs, true);
	if (unpaired)
		print_line(
			"  The counts from CPU to CPU lack %s, for want of room; raise --memory.",
			format_count(unpaired).text);
	puts("  The cache misses that follow a migration are run time, and do not show here.");
}

static size_t largest(const __u64 *counts, size_t size)
{
	size_t at = 0;

	for (size_t i = 1; i < size; i++)
		if (counts[i] > counts[at])
			at = i;
	return at;
}

static void add_holdup(struct table *table, const struct sf_wakeup_sums *sums)
{
	static const char *const reasons[SF_NR_HOLDUPS] = {
		[SF_HOLDUP_OTHERS] = "another task went first",
		[SF_HOLDUP_CLASS] = "the holder's class or priority",
		[SF_HOLDUP_POLICY] = "its policy never preempts",
		[SF_HOLDUP_SLICE] = "the holder kept its slice",
		[SF_HOLDUP_SCHED_EXT] = "sched_ext did not preempt",
	};
	size_t holdup = largest(sums->holdups, SF_NR_HOLDUPS);
	struct buffer text = {};

	buffer_printf(&text, "%s (%s)", reasons[holdup],
		      format_share(sums->holdups[holdup],
				   sums->outcomes[SF_QUEUED])
			      .text);
	if (holdup == SF_HOLDUP_SLICE && sums->slices_read)
		buffer_printf(&text, ", %s left",
			      format_mean(sums->slice_left_ns,
					  sums->slices_read)
				      .text);
	table_text(table, sums->outcomes[SF_QUEUED] ? text.data : "-");
	buffer_free(&text);
}

static void add_outcomes(struct table *table, const struct sf_wakeup_sums *sums)
{
	for (int i = 0; i < SF_NR_OUTCOMES; i++)
		table_figure(table, format_share(sums->outcomes[i],
						 sf_wakeups_decided(sums)));
	add_holdup(table, sums);
}

static void add_landings(struct table *table, const struct sf_wakeup_sums *sums)
{
	for (int i = 0; i < SF_NR_LANDINGS; i++)
		table_figure(table, format_share(sums->landings[i],
						 sf_wakeups_decided(sums)));
	table_figure(table,
		     format_share(sums->delayed, sf_wakeups_decided(sums)));
}

/* Returns how many edges there are to show. */
static size_t print_wakeup_table(const struct view *view,
				 const struct column *columns,
				 void (*add)(struct table *,
					     const struct sf_wakeup_sums *))
{
	size_t limit = rows_shown(view, ALL_ROWS, DEFAULT_ROWS), count = 0;
	struct table table;

	table_start(&table, columns);
	for (size_t i = 0; i < view->snapshot->nr_edges; i++) {
		const struct edge *edge = &view->snapshot->edges[i];

		if (!edge->decisions || count++ >= limit)
			continue;
		table_text(&table, edge->waker->name);
		table_text(&table, edge->wakee->name);
		add(&table, edge->decisions);
	}
	table_finish(&table);
	return count;
}

static void print_wakeups(const struct view *view)
{
	static const struct column outcomes[] = {
		{ "waker", COLUMN_NAME },
		{ "wakee", COLUMN_NAME },
		{ "idle CPU", COLUMN_FIGURE },
		{ "at once", COLUMN_FIGURE },
		{ "queued", COLUMN_FIGURE },
		{ "mostly because", COLUMN_PROSE },
		{},
	};
	static const struct column landings[] = {
		{ "waker", COLUMN_NAME },
		{ "wakee", COLUMN_NAME },
		{ "both", COLUMN_FIGURE },
		{ "waker's", COLUMN_FIGURE },
		{ "previous", COLUMN_FIGURE },
		{ "another", COLUMN_FIGURE },
		{ "delayed dequeue", COLUMN_FIGURE },
		{},
	};

	puts("\nWakeups: found an idle CPU, preempted at once, or queued");
	print_wakeup_table(view, outcomes, add_outcomes);
	puts("\nWakeups: landed on the waker's CPU, the wakee's previous one, or one that was both");
	print_left_out(print_wakeup_table(view, landings, add_landings),
		       rows_shown(view, ALL_ROWS, DEFAULT_ROWS), "edge");
}

static void print_preemptions(const struct view *view)
{
	static const struct column columns[] = {
		{ "victim", COLUMN_NAME },
		{ "holder", COLUMN_NAME },
		{ "times", COLUMN_FIGURE },
		{ "victim had run", COLUMN_FIGURE },
		{ "it waited", COLUMN_FIGURE },
		{ "holder ran", COLUMN_FIGURE },
		{},
	};
	const struct decisions *decisions = &view->snapshot->decisions;
	size_t shown =
		rows_shown(view, decisions->nr_preemptions, DEFAULT_ROWS);
	struct table table;

	if (!shown)
		return;
	puts("\nPreemptions, with mean times");
	table_start(&table, columns);
	for (size_t i = 0; i < shown; i++) {
		const struct preemption *row = &decisions->preemptions[i];

		table_text(&table, row->victim->name);
		table_text(&table, row->holder->name);
		table_figure(&table, format_count(row->sums->count));
		table_figure(&table,
			     format_mean(row->sums->ran_ns, row->sums->count));
		table_figure(&table, format_mean(row->sums->waited_ns,
						 row->sums->waits));
		table_figure(&table,
			     format_mean(row->sums->held_ns, row->sums->holds));
	}
	table_finish(&table);
	print_left_out(decisions->nr_preemptions, shown, "pair");
}

static void print_wastes(const struct view *view)
{
	static const struct column columns[] = {
		{ "role", COLUMN_NAME },
		{ "idle CPU", COLUMN_FIGURE },
		{ "waits", COLUMN_FIGURE },
		{ "at least", COLUMN_FIGURE },
		{ "of its waits", COLUMN_FIGURE },
		{},
	};
	const struct waits_list *list = &view->snapshot->decisions.wastes;
	size_t shown = rows_shown(view, list->count, DEFAULT_ROWS);
	struct table table;

	puts("\nWasted CPUs: a lower bound of the time waited while an allowed CPU was idle");
	if (!shown) {
		puts("  None was seen.");
		return;
	}
	table_start(&table, columns);
	for (size_t i = 0; i < shown; i++) {
		const struct waits *row = &list->items[i];

		table_text(&table, row->role->name);
		table_figure(&table, format_count(row->stats->first));
		table_figure(&table, format_count(row->stats->count));
		table_figure(&table, format_time(row->stats->ns));
		table_figure(&table, format_share(row->stats->ns,
						  role_waited_ns(row->role)));
	}
	table_finish(&table);
	print_left_out(list->count, shown, "row");
}

void print_decisions(const struct view *view)
{
	print_migrations(view);
	if (!snapshot_has_decisions(view->snapshot)) {
		puts("\nRecord with --decisions to see how wakeups fared, preemptions, and wasted CPUs.");
		return;
	}
	print_wakeups(view);
	print_preemptions(view);
	print_wastes(view);
}

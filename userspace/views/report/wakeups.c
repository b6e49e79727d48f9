// SPDX-License-Identifier: GPL-2.0
/* How wakeups fared, in the text report. */
#include <stdio.h>

#include "analysis/phrases.h"
#include "views/report/sections.h"
#include "views/report/table.h"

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
		      format_count_share(sums->holdups[holdup],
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
		table_figure(table,
			     format_count_share(sums->outcomes[i],
						sf_wakeups_decided(sums)));
	add_holdup(table, sums);
}

static void add_landings(struct table *table, const struct sf_wakeup_sums *sums)
{
	for (int i = 0; i < SF_NR_LANDINGS; i++)
		table_figure(table,
			     format_count_share(sums->landings[i],
						sf_wakeups_decided(sums)));
	table_figure(table, format_count_share(sums->delayed,
					       sf_wakeups_decided(sums)));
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
	for_each_entry(edge, view->snapshot, SF_TABLE_EDGES) {
		if (!edge->decisions || count++ >= limit)
			continue;
		table_text(&table, edge->waker->name);
		table_text(&table, edge->wakee->name);
		add(&table, edge->decisions);
	}
	table_finish(&table);
	return count;
}

void print_wakeups(const struct view *view)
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

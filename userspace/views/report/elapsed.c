// SPDX-License-Identifier: GPL-2.0
/* The text report's answers to where the time went: by account, and by function. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/functions.h"
#include "analysis/spending.h"
#include "views/report/sections.h"
#include "views/report/table.h"

#define DEFAULT_LINES 6

static void print_spending(const struct view *view, bool other)
{
	double per_operation = run_ns_per_operation(view->recording);
	__u64 elapsed_ns = snapshot_elapsed_ns(view->snapshot);
	struct spending spending = spending_of(
		view->recording, other,
		rows_shown(view, ALL_ROWS,
			   view->is_brief ? BRIEF_ROWS + 1 : DEFAULT_LINES));
	struct column columns[5] = { { "time", COLUMN_FIGURE },
				     { "share", COLUMN_FIGURE },
				     { "per operation", COLUMN_FIGURE } };
	struct table table;

	if (spending.count) {
		putchar('\n');
		print_line("%s", spending.title);
		columns[2 + !!per_operation] =
			(struct column){ "what", COLUMN_PROSE };
		table_start(&table, columns);
		for (size_t i = 0; i < spending.count; i++) {
			__u64 ns = spending.lines[i].ns;

			table_figure(&table, format_time(ns));
			table_figure(&table, format_share(ns, elapsed_ns));
			if (per_operation)
				table_figure(
					&table,
					format_value(
						per_operation * (double)ns /
							(double)(elapsed_ns ?:
									      1),
						UNIT_TIME));
			table_text(&table, spending.lines[i].text);
		}
		table_finish(&table);
	}
	spending_free(&spending);
}

void print_elapsed(const struct view *view)
{
	char *headroom = phrase_headroom(view->recording);

	print_spending(view, false);
	if (headroom)
		print_line("%s", headroom);
	if (view->options->max_rows == ALL_ROWS)
		print_spending(view, true);
	free(headroom);
}

void print_functions(const struct view *view)
{
	static const struct column columns[] = {
		{ "self", COLUMN_FIGURE },
		{ "share", COLUMN_FIGURE },
		{ "with callees", COLUMN_FIGURE },
		{ "function", COLUMN_NAME },
		{},
	};
	struct functions functions = functions_of(&view->recording->stacks);
	size_t shown = rows_shown(view, functions.count, DEFAULT_ROWS);
	const struct stacks *stacks = &view->recording->stacks;
	struct table table;
	__u64 samples = 0;

	for (size_t i = 0; i < stacks->count; i++)
		if (stacks->items[i].kind == SF_STACK_CPU)
			samples += stacks->items[i].count;
	if (shown) {
		printf("\nFunctions: where the profile's %s sample%s fell, over all roles\n",
		       format_count(samples).text, plural(samples));
		table_start(&table, columns);
		for (size_t i = 0; i < shown; i++) {
			const struct function *function = &functions.items[i];

			table_figure(&table, format_time(function->self_ns));
			table_figure(&table, format_share(function->self_ns,
							  functions.ns));
			table_figure(&table, format_time(function->total_ns));
			table_text(&table, function->name);
		}
		table_finish(&table);
		print_left_out(functions.count, shown, "function");
	}
	functions_free(&functions);
}

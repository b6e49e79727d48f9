// SPDX-License-Identifier: GPL-2.0
/* The flat tables of the text report. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/phrases.h"
#include "views/report/sections.h"
#include "views/report/table.h"

/* In the row of (other) itself, the figure means something else. */
static __u64 most_in_other(const struct entry *row)
{
	return row->role && row->role->id == SF_ROLE_OTHER ? 0 :
							     row->most_in_other;
}

void print_listing(const struct listing *listing, size_t shown)
{
	struct column columns[MAX_COLUMNS + 2] = {};
	struct buffer unknown = {};
	bool any_missed = false;
	struct table table;
	size_t count = 0;

	for (size_t i = 0; i < listing->nr_columns; i++)
		if (listing_knows(listing, listing->columns[i]))
			columns[count++] = (struct column){
				listing->titles[i],
				listing->columns[i]->kind == SF_KEY_ROLE ?
					COLUMN_NAME :
				is_key(listing->columns[i]) ? COLUMN_KEY :
							      COLUMN_FIGURE
			};
		else
			buffer_printf(&unknown, "%s%s",
				      unknown.size ? ", " : "",
				      listing->titles[i]);
	for (size_t row = 0; row < shown; row++)
		any_missed |= most_in_other(&listing->rows.items[row]) != 0;
	columns[count].title = any_missed ? "most_in_other" : NULL;

	table_start(&table, columns);
	for (size_t row = 0; row < shown; row++) {
		const struct entry *entry = &listing->rows.items[row];

		for (size_t i = 0; i < listing->nr_columns; i++) {
			struct value value = listing_value(listing, entry,
							   listing->columns[i]);

			if (listing_knows(listing, listing->columns[i]))
				table_text(&table, value_text(&value));
		}
		if (any_missed)
			table_figure(&table,
				     format_count(most_in_other(entry)));
	}
	table_finish(&table);
	if (any_missed)
		puts("  A row that had no room for a time can have up to most_in_other samples in (other).");
	if (unknown.size)
		print_line("  Unavailable in this recording: %s.",
			   unknown.data);
	buffer_free(&unknown);
}

/* Explains those of the rows' roles that are no task. */
static void print_legend(const struct listing *listing, size_t shown)
{
	bool is_told[SF_NR_FIXED_ROLES] = {};

	for (size_t i = 0; i < shown * SF_MAX_KEYS; i++) {
		const struct role *role = listing->rows.items[i / SF_MAX_KEYS]
						  .roles[i % SF_MAX_KEYS];

		if (!role || !role_meaning(role->id) || is_told[role->id])
			continue;
		is_told[role->id] = true;
		print_line("  %s: %s.", role->name, role_meaning(role->id));
	}
}

static void print_fates(const struct listing *listing, size_t shown)
{
	static const char *const names[] = { SF_FATES(SF_AS_NAME) };
	bool is_told[SF_NR_FATES] = {};

	for (size_t i = 0; i < shown; i++) {
		enum sf_fate fate = listing->rows.items[i].fate->fate;

		if (fate >= SF_FATE_OTHERS && !is_told[fate])
			print_line("  %s: %s.", names[fate],
				   fate_meaning(fate));
		is_told[fate] = true;
	}
}

static void print_heading(enum sf_table_id id)
{
	putchar('\n');
	print_line("%s: %s", sf_tables[id].title, sf_tables[id].about);
}

/* Returns how many rows it has shown. */
static size_t print_rows(const struct view *view, enum sf_table_id id,
			 struct choice choice, bool is_last)
{
	struct listing listing;
	size_t shown;

	listing_make(&listing, view->snapshot, id, NULL, choice, SF_IN_TEXT);
	shown = rows_shown(view, listing.rows.count,
			   view->is_brief ? BRIEF_ROWS : DEFAULT_ROWS);
	print_listing(&listing, shown);
	if (is_last && !view->is_brief)
		print_left_out(listing.rows.count, shown, "row");
	if (is_last)
		print_legend(&listing, shown);
	if (id == SF_TABLE_FATES && !listing.records)
		print_fates(&listing, shown);
	listing_free(&listing);
	return shown;
}

/* Its columns are too many for one line. */
static void print_roles(const struct view *view)
{
	const struct entry *rows = view->snapshot->tables[SF_TABLE_ROLES].items;
	char *states = role_state_fields(view->snapshot);
	size_t shown;

	print_rows(view, SF_TABLE_ROLES, (struct choice){ .fields = states },
		   false);
	free(states);
	putchar('\n');
	shown = print_rows(
		view, SF_TABLE_ROLES,
		(struct choice){
			.fields =
				"switches,preemptions,migrations,mean_run,wakeup_p50,wakeup_p99,wakeup_max" },
		true);
	for (size_t i = 0; view->options->histograms && i < shown; i++)
		for (int id = 0; id < NR_ROLE_HISTS; id++)
			print_histogram(rows[i].role->name,
					rows[i].role->hists[id]);
}

void print_table(const struct view *view, enum sf_table_id id)
{
	const struct choice choice = view->options->choice;
	bool is_asked =
		is_selection(view->options) ||
		lines_find(&view->options->sections, sf_tables[id].name) >= 0;

	if (!view->snapshot->tables[id].count) {
		/* An option that was set deserves an answer. */
		if (!is_asked && !sf_tables[id].option)
			return;
		print_heading(id);
		puts("  None was seen.");
		return;
	}
	print_heading(id);
	if (id == SF_TABLE_ROLES && !choice.fields && !choice.sort)
		print_roles(view);
	else
		print_rows(view, id, choice, true);
	if (id == SF_TABLE_MIGRATIONS)
		puts("  The cache misses that follow a migration are run time, and do not show here.");
}

void print_still_waiting(const struct view *view)
{
	static const struct column columns[] = {
		{ "role", COLUMN_NAME },
		{ "tasks", COLUMN_FIGURE },
		{ "waited so far", COLUMN_FIGURE },
		{},
	};
	const struct snapshot *snapshot = view->snapshot;
	size_t limit = rows_shown(view, ALL_ROWS, DEFAULT_ROWS);
	struct table table;
	size_t count = 0;

	for (size_t i = 0; i < snapshot->tables[SF_TABLE_ROLES].count; i++) {
		const struct role *role =
			snapshot->tables[SF_TABLE_ROLES].items[i].role;

		if (!role->stats->still_waiting || count++ >= limit)
			continue;
		if (count == 1) {
			puts("\nStill waiting for a CPU at the end");
			table_start(&table, columns);
		}
		table_text(&table, role->name);
		table_figure(&table, format_count(role->stats->still_waiting));
		table_figure(&table,
			     format_time(role->stats->still_waiting_ns));
	}
	if (count)
		table_finish(&table);
	print_left_out(count, limit, "role");
}

// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "analysis/listing.h"
#include "util/map.h"
#include "util/message.h"

#define for_each_column(column, table)                            \
	for (const struct sf_column *(column) = (table)->columns; \
	     (column)->name; (column)++)

static char *title_of(const struct sf_column *column)
{
	int length;
	const char *title = sf_column_title(column, &length);

	return xasprintf("%.*s", length, title);
}

struct lines column_titles(const struct sf_table *table)
{
	struct lines titles = {};

	for (int id = 0; id < SF_NR_TABLES; id++) {
		if (table ? table != &sf_tables[id] : !sf_tables[id].title)
			continue;
		for_each_column(column, &sf_tables[id]) {
			char *title = title_of(column);

			if (lines_find(&titles, title) < 0)
				lines_add(&titles, "%s", title);
			free(title);
		}
	}
	return titles;
}

/* By its title or its name in JSON, in any case, and with - for _. */
static const struct sf_column *find_column(const struct sf_table *table,
					   char *name)
{
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	for_each_column(column, table) {
		char *title = title_of(column);
		bool fits = !strcasecmp(name, title) ||
			    !strcasecmp(name, column->name);

		free(title);
		if (fits)
			return column;
	}
	set_error("the table %s has no column '%s'", table->name, name);
	return NULL;
}

static bool has_column(const struct sf_column *const *list, size_t count,
		       const struct sf_column *column)
{
	while (count--)
		if (list[count] == column)
			return true;
	return false;
}

static void add_column(const struct sf_column **list, size_t *count,
		       const struct sf_column *column)
{
	if (*count < MAX_COLUMNS && !has_column(list, *count, column))
		list[(*count)++] = column;
}

static int parse_columns(const struct sf_table *table, const char *text,
			 const struct sf_column **list, size_t *count)
{
	struct lines names = lines_split(text ?: "", ", \t");
	int result = 0;

	for (size_t i = 0; !result && i < names.count; i++) {
		const struct sf_column *column =
			find_column(table, names.items[i]);

		if (column)
			add_column(list, count, column);
		else
			result = -1;
	}
	lines_free(&names);
	return result;
}

/* Returns a bit for each key that tells rows apart. */
static __u32 grouping_keys(const struct listing *listing)
{
	__u32 keys = 0;

	for (size_t i = 0; i < listing->nr_order; i++)
		if (is_key(listing->order[i]))
			keys |= 1U << (listing->order[i] -
				       listing->table->columns);
	return keys ?: ~0U;
}

/* Adds up the rows that agree in @keys. */
static void group_rows(struct listing *listing, __u32 keys)
{
	const struct sf_table *table = listing->table;
	size_t count = 0, nr_keys = sf_nr_keys(table),
	       size = table->record_size;
	struct entry *rows = listing->rows.items;
	struct map groups = {};

	listing->records = must_have(calloc(listing->rows.count + 1, size));
	for (size_t i = 0; i < listing->rows.count; i++) {
		struct entry row = rows[i], **group;
		__u32 key[SF_MAX_KEYS] = {};

		for (size_t j = 0; j < nr_keys; j++)
			if (keys & 1U << j)
				key[j] = sf_key_of(row.record, j);
			else
				row.roles[j] = NULL;
		group = map_find_or_add(&groups, key, sizeof(key),
					sizeof(void *));
		if (!*group) {
			row.record = memcpy(listing->records + count * size,
					    row.record, size);
			row.decisions = NULL;
			row.hist = NULL;
			rows[count] = row;
			*group = &rows[count++];
			continue;
		}
		(*group)->most_in_other += row.most_in_other;
		for (size_t at = (nr_keys + 3) / 2; at < size / 8; at++)
			((__u64 *)(*group)->record)[at] +=
				((const __u64 *)row.record)[at];
	}
	listing->rows.count = count;
	entries_rank(&listing->rows, table);
	map_free(&groups);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct listing *listing = context;

	for (size_t i = 0; i < listing->nr_order; i++) {
		struct value a =
			listing_value(listing, left, listing->order[i]);
		struct value b =
			listing_value(listing, right, listing->order[i]);

		if (!is_key(listing->order[i]) &&
		    value_rank(&a) != value_rank(&b))
			return value_rank(&a) < value_rank(&b) ? 1 : -1;
	}
	return 0;
}

static bool is_own_spread(const struct sf_column *column)
{
	return column->kind == SF_COLUMN_HIST && column->hist == SF_HIST_ROW;
}

static bool is_usual(const struct sf_column *column, __u32 place)
{
	return !(column->hidden & place) &&
	       (place != SF_IN_JSON || column->kind < SF_COLUMN_MEAN ||
		is_own_spread(column));
}

int listing_make(struct listing *listing, const struct snapshot *snapshot,
		 enum sf_table_id id, const struct entries *rows,
		 struct choice choice, __u32 place)
{
	const struct sf_table *table = &sf_tables[id];
	const struct sf_column *asked[MAX_COLUMNS];
	size_t nr_asked = 0;
	__u32 keys;

	*listing = (struct listing){ .snapshot = snapshot, .table = table };
	if (parse_columns(table, choice.fields, asked, &nr_asked) ||
	    parse_columns(table, choice.sort, listing->order,
			  &listing->nr_order))
		return -1;

	/* The keys come first, and what orders the rows is shown too. */
	keys = grouping_keys(listing);
	for_each_column(column, table) {
		__u32 key = is_key(column) ? 1U << (column - table->columns) :
					     0;

		if (has_column(asked, nr_asked, column))
			keys |= key;
		if (key ? keys & key : !nr_asked && is_usual(column, place))
			add_column(listing->columns, &listing->nr_columns,
				   column);
	}
	for (size_t i = 0; i < nr_asked; i++)
		add_column(listing->columns, &listing->nr_columns, asked[i]);
	for (size_t i = 0; i < listing->nr_order; i++)
		add_column(listing->columns, &listing->nr_columns,
			   listing->order[i]);
	for (size_t i = 0; i < listing->nr_columns; i++)
		listing->titles[i] = title_of(listing->columns[i]);

	rows = rows ?: &snapshot->tables[id];
	for (size_t i = 0; i < rows->count; i++)
		*ARRAY_PUSH(listing->rows.items, listing->rows.count) =
			rows->items[i];
	if (~keys & ((1U << sf_nr_keys(table)) - 1))
		group_rows(listing, keys);
	if (listing->rows.count && listing->nr_order)
		qsort_r(listing->rows.items, listing->rows.count,
			sizeof(struct entry), compare_rows, listing);
	return 0;
}

void listing_free(struct listing *listing)
{
	for (size_t i = 0; i < listing->nr_columns; i++)
		free(listing->titles[i]);
	free(listing->rows.items);
	free(listing->records);
}

bool listing_knows(const struct listing *listing,
		   const struct sf_column *column)
{
	__u32 type = listing->table->record_type;

	/* The two came in one release. */
	if (is_own_spread(column))
		return listing->snapshot->begin->last_type >= SF_RECORD_CHANNEL;
	return (!column->sum ||
		snapshot_knows(listing->snapshot, type, column->sum)) &&
	       (!column->per ||
		snapshot_knows(listing->snapshot, type, column->per));
}

static bool has_percentile(const struct sf_hist_record *hist, __u32 percent)
{
	return hist->count >= (percent == 99 ? SF_TAIL_PART : 1);
}

struct figure format_percentile(const struct sf_hist_record *hist,
				__u32 percent)
{
	return has_percentile(hist, percent) ?
		       format_time(sf_hist_percentile(hist, percent)) :
		       (struct figure){ "-" };
}

struct value listing_value(const struct listing *listing,
			   const struct entry *row,
			   const struct sf_column *column)
{
	struct value value = { .amount = sf_sum_of(row->record, column->sum) };
	__u32 place = column - listing->table->columns;
	const struct sf_hist_record *hist;
	__u64 per = 1;

	if (is_key(column))
		value.amount = sf_key_of(row->record, place);
	if (column->kind == SF_KEY_ROLE) {
		value.label = row->roles[place]->name;
	} else if (column->kind == SF_KEY_LABEL) {
		value.label = column->labels[value.amount];
	} else if (column->kind == SF_COLUMN_MEAN) {
		per = sf_sum_of(row->record, column->per);
	} else if (column->kind == SF_COLUMN_RATIO) {
		value.whole = sf_sum_of(row->record, column->per);
		per = !!value.whole;
	} else if (column->kind == SF_COLUMN_SHARE) {
		value.whole = row->role ? role_waited_ns(row->role) : 0;
		per = !!value.whole;
	} else if (column->kind == SF_COLUMN_DEPTH ||
		   column->kind == SF_COLUMN_LOAD) {
		value.whole = snapshot_elapsed_ns(listing->snapshot);
		per = !!value.whole;
	} else if (column->kind == SF_COLUMN_HIST) {
		hist = is_own_spread(column) ? row->hist :
		       row->role	     ? row->role->hists[column->hist] :
					       NULL;
		per = hist && has_percentile(hist, column->percent);
		if (per && column->percent)
			value.amount =
				sf_hist_percentile(hist, column->percent);
		else if (per)
			value.amount = hist->sum_ns / hist->count;
	}

	value.is_known = per && listing_knows(listing, column);
	value.amount /= per ?: 1;
	if (!value.is_known)
		value.figure = (struct figure){ "-" };
	else if (column->kind == SF_COLUMN_DEPTH ||
		 column->kind == SF_COLUMN_RATIO)
		snprintf(value.figure.text, sizeof(value.figure.text), "%.1f",
			 value_rank(&value));
	else if (value.whole)
		value.figure = format_share(value.amount, value.whole);
	else if (column->kind <= SF_COLUMN_COUNT)
		value.figure = format_count(value.amount);
	else
		value.figure = format_time(value.amount);
	return value;
}

char *role_state_fields(const struct snapshot *snapshot)
{
	struct buffer states = {};
	__u64 probe_ns = 0;

	for_each_entry(entry, snapshot, SF_TABLE_ROLES)
		probe_ns += entry->role->stats->state_ns[SF_PROBE];
	buffer_printf(&states, "delay");
	for (int i = 0; i < SF_NR_STATES; i++) {
		int state = (SF_WAKING + i) % SF_NR_STATES;

		if (SF_FLOW_STATES >> state & 1)
			continue;
		if (state != SF_PROBE || probe_ns ||
		    !snapshot_measures(snapshot, state))
			buffer_printf(&states, ",%s", state_names[state]);
	}
	return states.data;
}

// SPDX-License-Identifier: GPL-2.0
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/listing.h"
#include "reader/recording/difference.h"
#include "views/report/report.h"
#include "views/sql/schema.h"

#define COMMENT_COLUMN 28

struct columns {
	struct sql_column *items;
	size_t count;
};

/* Like the tables, they are kept until the program ends. */
static const char *keep(char *text)
{
	static struct lines kept;

	*ARRAY_PUSH(kept.items, kept.count) = text;
	return text;
}

static bool has_column(const struct columns *all, const char *name)
{
	for (size_t i = 0; i < all->count; i++)
		if (!strcmp(all->items[i].name, name))
			return true;
	return false;
}

static void add_column(struct columns *all, struct sql_column column)
{
	if (!has_column(all, column.name))
		*ARRAY_PUSH(all->items, all->count) = column;
}

static void add_states(struct columns *all, const char *from)
{
	bool is_of_a_role = !strchr(from, '/');

	for (int state = 0; state < SF_NR_STATES; state++) {
		const char *name = state_names[state];

		if (is_of_a_role ? SF_FLOW_STATES >> state & 1 :
				   state == SF_SLEEP)
			continue;
		add_column(all,
			   (struct sql_column){ SQL_TIME,
						keep(xasprintf("%s_ns", name)),
						state_meanings[state],
						keep(xasprintf(from, name)) });
	}
}

/* So a table or a field that tables.h has gained is here at once, if without words. */
static void add_undescribed(struct columns *all, const struct sf_table *table)
{
	static const enum sql_kind kinds[] = {
		[SF_KEY_NUMBER] = SQL_INTEGER,	 [SF_KEY_CPU] = SQL_INTEGER,
		[SF_COLUMN_COUNT] = SQL_INTEGER, [SF_COLUMN_TIME] = SQL_TIME,
		[SF_COLUMN_RATIO] = SQL_REAL,
	};

	for (const struct sf_column *one = table->columns; one->name; one++)
		if (one->kind <= SF_COLUMN_RATIO &&
		    !(one->hidden & SF_IN_JSON) && !strchr(one->name, '.'))
			add_column(all, (struct sql_column){
						kinds[one->kind], one->name,
						"not described", one->name });
}

static struct sql_table complete(struct sql_table table)
{
	int id = table_named(table.source);
	struct columns all = {};

	for (const struct sql_column *one = table.columns; one && one->name;
	     one++) {
		if (one->kind == SQL_STATES)
			add_states(&all, one->from);
		else
			add_column(&all,
				   (struct sql_column){
					   one->kind, one->name, one->about,
					   one->from ?: one->name });
	}
	if (id >= 0 && sf_tables[id].title)
		add_undescribed(&all, &sf_tables[id]);
	ARRAY_PUSH(all.items, all.count);
	table.columns = all.items;
	return table;
}

const struct sql_table *sql_tables(void)
{
	static struct sql_table *tables;
	struct lines names = {};
	size_t count = 0;

	if (tables)
		return tables;
	for (const struct sql_table *one = described_tables; one->name; one++) {
		*ARRAY_PUSH(tables, count) = complete(*one);
		lines_add(&names, "%s", one->name);
	}
	for (const struct sf_table *one = sf_tables;
	     one < sf_tables + SF_NR_TABLES; one++)
		if (one->title && lines_find(&names, one->name) < 0)
			*ARRAY_PUSH(tables, count) = complete(
				(struct sql_table){ .name = one->name,
						    .source = one->name,
						    .is_sum = true,
						    .needs = "again",
						    .about = one->about });
	ARRAY_PUSH(tables, count);
	lines_free(&names);
	return tables;
}

static void describe_column(struct buffer *text,
			    const struct sql_column *column)
{
	const char *quote =
		sqlite3_keyword_check(column->name, (int)strlen(column->name)) ?
			"\"" :
			"";
	size_t start = text->size;

	buffer_printf(text, "  %s%s%s %s%s", quote, column->name, quote,
		      column->kind == SQL_TEXT || column->kind == SQL_KEY ?
			      "TEXT" :
		      column->kind == SQL_REAL ? "REAL" :
						 "INTEGER",
		      column[1].name ? "," : "");
	buffer_printf(
		text, "%*s -- %s%s\n",
		(int)growth(COMMENT_COLUMN, text->size - start), "",
		column->kind == SQL_MOMENT ? "from the start of tracing: " : "",
		column->about);
}

void describe_table(struct buffer *text, const struct sql_table *table,
		    bool by_interval)
{
	buffer_printf(text, "CREATE TABLE %s%s (\n  -- %s\n", table->name,
		      by_interval ? BY_INTERVAL : "", table->about);
	if (table->is_sum && !by_interval)
		buffer_printf(text,
			      "  -- Its companion is %s" BY_INTERVAL ".\n",
			      table->name);
	if (table->needs && strcmp(table->needs, "again") != 0)
		buffer_printf(text, "  -- For any rows, record %s.\n",
			      table->needs);
	buffer_printf(
		text, "  run INTEGER, side TEXT,%s\n",
		by_interval ?
			" interval INTEGER, since_ns INTEGER, until_ns INTEGER, mid_s REAL," :
			"");
	for (const struct sql_column *one = table->columns; one->name; one++)
		describe_column(text, one);
	buffer_printf(text, ");\n");
}

void print_schema(void)
{
	struct buffer text = {};

	for (const struct sql_table *one = sql_tables(); one->name; one++) {
		buffer_printf(&text, "\n");
		describe_table(&text, one, false);
	}
	printf("%s%s", schema_preface, text.data);
	buffer_free(&text);
}

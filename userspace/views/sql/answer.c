// SPDX-License-Identifier: GPL-2.0
/* Runs one query, which may only read, and prints its rows. */
#include <stdlib.h>

#include "util/json.h"
#include "util/message.h"
#include "util/text.h"
#include "views/export/formats.h"
#include "views/sql/database.h"

/* SQLite asks about each thing that a statement would do. That also tells its tables. */
static int authorize(void *tables, int action, const char *table,
		     const char *column, const char *schema, const char *view)
{
	(void)column;
	(void)schema;
	(void)view;
	if (action == SQLITE_READ && lines_find(tables, table) < 0)
		lines_add(tables, "%s", table);
	return action == SQLITE_READ || action == SQLITE_SELECT ||
			       action == SQLITE_FUNCTION ||
			       action == SQLITE_RECURSIVE ?
		       SQLITE_OK :
		       SQLITE_DENY;
}

static int prepare(sqlite3 *database, const char *sql, sqlite3_stmt **query,
		   struct lines *tables)
{
	sqlite3_stmt *next = NULL;
	int result;

	/* Or a mistyped "name" would pass for a string. */
	sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
	sqlite3_set_authorizer(database, authorize, tables);
	result = sqlite3_prepare_v2(database, sql, -1, query, &sql) ?:
			 sqlite3_prepare_v2(database, sql, -1, &next, NULL);
	sqlite3_finalize(next);
	if (result == SQLITE_AUTH || (*query && !sqlite3_stmt_readonly(*query)))
		result = fail(
			"a query can only read; give a SELECT, or make a database of your own with 'schedflow export --format sqlite'");
	else if (result)
		result = fail(
			"%s; 'schedflow query --schema' describes the tables and columns",
			sqlite3_errmsg(database));
	else if (!*query || next)
		result = fail(
			"give exactly one statement, such as 'SELECT * FROM roles'");
	sqlite3_set_authorizer(database, NULL, NULL);
	return result;
}

/* Two columns can have one name, but two keys cannot. */
static struct lines titles_of(sqlite3_stmt *query)
{
	struct lines titles = {};

	for (int i = 0; i < sqlite3_column_count(query); i++) {
		char *name = text_escape_again(
			must_have((void *)sqlite3_column_name(query, i)));
		char *title = xstrdup(name);

		for (int copy = 2; lines_find(&titles, title) >= 0; copy++) {
			free(title);
			title = xasprintf("%s:%d", name, copy);
		}
		*ARRAY_PUSH(titles.items, titles.count) = title;
		free(name);
	}
	return titles;
}

static json_object *cell_of(sqlite3_stmt *query, int column)
{
	json_object *cell;
	char *text;

	switch (sqlite3_column_type(query, column)) {
	case SQLITE_NULL:
		return NULL;
	case SQLITE_INTEGER:
		return must_have(json_object_new_int64(
			sqlite3_column_int64(query, column)));
	case SQLITE_FLOAT:
		return real(sqlite3_column_double(query, column));
	default:
		/* Names are escaped, but SQL can make any bytes of them. */
		text = text_escape_again(
			(const char *)sqlite3_column_text(query, column) ?: "");
		cell = string(text);
		free(text);
		return cell;
	}
}

static const char *text_of(json_object *row, const char *title)
{
	return row ? json_object_get_string(member_of(row, title)) ?: "-" :
		     title;
}

/* Nothing is cut, however wide. */
static void print_aligned(const struct lines *titles, json_object *rows)
{
	struct layout {
		size_t width;
		bool has_text;
	} *layouts = must_have(calloc(titles->count + 1, sizeof(*layouts)));

	/* The row after the last is NULL, which stands for the titles. */
	for (size_t row = 0; row <= length_of(rows); row++) {
		for (size_t i = 0; i < titles->count; i++) {
			json_object *cells = item_of(rows, row);
			size_t width =
				text_width(text_of(cells, titles->items[i]));

			if (width > layouts[i].width)
				layouts[i].width = width;
			layouts[i].has_text |= json_object_is_type(
				member_of(cells, titles->items[i]),
				json_type_string);
		}
	}
	for (size_t row = 0; row <= length_of(rows); row++) {
		for (size_t i = 0; i < titles->count; i++) {
			const char *text =
				text_of(row ? item_of(rows, row - 1) : NULL,
					titles->items[i]);
			int padding =
				(int)(layouts[i].width - text_width(text));
			bool is_last = i + 1 == titles->count;

			printf("%*s%s%*s%s", layouts[i].has_text ? 0 : padding,
			       "", text,
			       layouts[i].has_text && !is_last ? padding : 0,
			       "", is_last ? "\n" : "  ");
		}
	}
	free(layouts);
}

static int print_answer(sqlite3_stmt *query, enum answer_format format)
{
	struct lines titles = titles_of(query);
	json_object *rows = new_array();
	int result;

	while ((result = sqlite3_step(query)) == SQLITE_ROW) {
		json_object *row = append(rows, new_object());

		for (size_t i = 0; i < titles.count; i++)
			put(row, titles.items[i], cell_of(query, (int)i));
	}
	if (result != SQLITE_DONE)
		set_error("the query failed: %s",
			  sqlite3_errmsg(sqlite3_db_handle(query)));
	else if (format == ANSWER_JSON)
		print_json(json_object_get(rows));
	else if (format == ANSWER_CSV)
		print_csv(&titles, rows);
	else
		print_aligned(&titles, rows);
	json_object_put(rows);
	lines_free(&titles);
	return result == SQLITE_DONE ? 0 : -1;
}

int answer_query(const struct sql_sources *sources, const char *sql,
		 enum answer_format format)
{
	sqlite3 *database = database_open();
	sqlite3_stmt *query = NULL;
	struct lines tables = {};
	int result = prepare(database, sql, &query, &tables)	       ?:
			     database_load(database, sources, &tables) ?:
			     print_answer(query, format);

	sqlite3_finalize(query);
	sqlite3_close(database);
	lines_free(&tables);
	return result;
}

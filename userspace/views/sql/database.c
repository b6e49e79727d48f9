// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "analysis/phrases.h"
#include "reader/recording/difference.h"
#include "util/message.h"
#include "util/text.h"
#include "views/report/json_parts.h"
#include "views/report/report.h"
#include "views/sql/database.h"
#include "views/sql/schema.h"

#define MOST_LEVELS 5

struct loader {
	sqlite3 *database;
	const struct lines *wanted;
	const char *path;
	size_t run;
	const char *side;
	const struct recording *recording; /* or one of its intervals */
	size_t interval; /* 0 for the whole */
	json_object *report; /* of that; NULL until a table needs it */
};

/* Goes down through the lists of a table's source. Level 0 is the report. */
struct descent {
	const struct loader *loader;
	const struct sql_table *table;
	sqlite3_stmt *insert;
	struct lines steps;
	struct level {
		json_object *item;
		size_t place;
		const char *key;
	} levels[MOST_LEVELS];
};

/* In memory, with statements of our own, only a lack of memory can fail. */
static void check(sqlite3 *database, int result)
{
	if (result == SQLITE_OK || result == SQLITE_DONE)
		return;
	message("cannot fill the database: %s", sqlite3_errmsg(database));
	exit(EXIT_ERROR);
}

static void execute(sqlite3 *database, const char *sql)
{
	check(database, sqlite3_exec(database, sql, NULL, NULL, NULL));
}

sqlite3 *database_open(void)
{
	struct buffer text = {};
	sqlite3 *database;
	int result = sqlite3_open(":memory:", &database);

	check(database, result);
	for (const struct sql_table *one = sql_tables(); one->name; one++)
		for (int by_interval = 0; by_interval <= one->is_sum;
		     by_interval++)
			describe_table(&text, one, by_interval);
	execute(database, text.data);
	buffer_free(&text);
	return database;
}

static json_object *follow(json_object *object, const char *pointer)
{
	json_object *found = NULL;

	if (!*pointer)
		return object;
	return object && !json_pointer_getf(object, &found, "/%s", pointer) ?
		       found :
		       NULL;
}

static void bind_list(sqlite3_stmt *insert, int at, json_object *list)
{
	size_t count = length_of(list);
	struct buffer text = {};

	for (size_t i = 0; i < count; i++) {
		json_object *frame = item_of(list, count - 1 - i);

		if (json_object_is_type(frame, json_type_object))
			buffer_printf(
				&text, "%s%s", i ? ";" : "",
				json_object_get_string(member_of(frame, "name")) ?:
					"?");
		else
			phrase_step(&text, i,
				    json_object_get_string(item_of(list, i)) ?:
					    "?");
	}
	sqlite3_bind_text(insert, at, text.data, -1, free);
}

static void bind_column(const struct descent *descent, int at,
			const struct sql_column *column,
			const struct level *level)
{
	size_t up = strspn(column->from, "^");
	sqlite3_stmt *insert = descent->insert;
	json_object *value;

	level -= up;
	value = follow(level->item, column->from + up);
	if (column->kind == SQL_PLACE || column->kind == SQL_RANK)
		sqlite3_bind_int64(insert, at,
				   (long long)level->place +
					   (column->kind == SQL_RANK));
	else if (column->kind == SQL_KEY)
		sqlite3_bind_text(insert, at, level->key, -1, SQLITE_STATIC);
	else if (!value)
		sqlite3_bind_null(insert, at);
	else if (json_object_is_type(value, json_type_array))
		bind_list(insert, at, value);
	else if (column->kind == SQL_TEXT)
		sqlite3_bind_text(insert, at, json_object_get_string(value), -1,
				  SQLITE_STATIC);
	else if (column->kind == SQL_REAL)
		sqlite3_bind_double(insert, at, json_object_get_double(value));
	else if (column->kind == SQL_MOMENT)
		sqlite3_bind_int64(
			insert, at,
			(long long)growth(
				json_object_get_uint64(value),
				descent->loader->recording->snapshot.origin_ns));
	else
		sqlite3_bind_int64(insert, at, json_object_get_int64(value));
}

static void descend(struct descent *descent, size_t depth, struct level level)
{
	struct json_object_iter member;
	json_object *list;
	size_t place = 0;

	descent->levels[depth] = level;
	if (depth == descent->steps.count) {
		const struct sql_column *columns = descent->table->columns;

		for (int i = 0; columns[i].name; i++)
			bind_column(descent, 1 + i, &columns[i],
				    &descent->levels[depth]);
		check(descent->loader->database, sqlite3_step(descent->insert));
		sqlite3_reset(descent->insert);
		return;
	}
	list = follow(level.item, descent->steps.items[depth]);
	if (json_object_is_type(list, json_type_object))
		json_object_object_foreachC(list, member)
			descend(descent, depth + 1,
				(struct level){ member.val, place++,
						member.key });
	else
		for (; place < length_of(list); place++)
			descend(descent, depth + 1,
				(struct level){ item_of(list, place), place,
						NULL });
}

static sqlite3_stmt *prepare_insert(const struct loader *loader,
				    const struct sql_table *table)
{
	const struct recording *recording = loader->recording;
	__u64 since_ns = recording_bound_ns(recording, recording->range.first);
	__u64 until_ns = recording_bound_ns(recording, recording->range.end);
	sqlite3_str *sql = sqlite3_str_new(loader->database);
	sqlite3_stmt *insert;
	char *text;

	sqlite3_str_appendf(sql, "INSERT INTO %s%s VALUES (%llu, %Q",
			    table->name, loader->interval ? BY_INTERVAL : "",
			    (__u64)loader->run, loader->side);
	if (loader->interval)
		sqlite3_str_appendf(sql, ", %llu, %llu, %llu, %llu / 2e9",
				    (__u64)loader->interval, since_ns, until_ns,
				    since_ns + until_ns);
	for (const struct sql_column *one = table->columns; one->name; one++)
		sqlite3_str_appendall(sql, ", ?");
	sqlite3_str_appendall(sql, ")");
	text = must_have(sqlite3_str_finish(sql));
	check(loader->database,
	      sqlite3_prepare_v2(loader->database, text, -1, &insert, NULL));
	sqlite3_free(text);
	return insert;
}

/* Returns a reference to a report that has @table. A flat one needs no others. */
static json_object *report_with(struct loader *loader,
				const struct sql_table *table)
{
	int id = table_named(table->source);
	json_object *report;
	char *file;

	if (id >= 0 && sf_tables[id].title) {
		report = new_object();
		put_table(report, &loader->recording->snapshot, id, ALL_ROWS);
		return report;
	}
	if (!loader->report) {
		loader->report = whole_json(loader->recording, ALL_ROWS);
		if (!recording_has_stacks(loader->recording))
			put(loader->report, "stacks", NULL);
		file = text_escape(loader->path);
		put(loader->report, "file", string(file));
		free(file);
	}
	return json_object_get(loader->report);
}

static bool is_wanted(const struct loader *loader,
		      const struct sql_table *table, bool by_interval)
{
	char *name =
		xasprintf("%s%s", table->name, by_interval ? BY_INTERVAL : "");
	bool is_named = !loader->wanted ||
			lines_find(loader->wanted, name) >= 0;

	free(name);
	return is_named && (table->is_sum || !by_interval);
}

static void load_table(struct loader *loader, const struct sql_table *table)
{
	json_object *report = report_with(loader, table);
	struct descent descent = {
		.loader = loader,
		.table = table,
		.insert = prepare_insert(loader, table),
		.steps = lines_split(table->source, " ."),
	};

	/* No rows would look as if nothing had happened. */
	if (loader->wanted && loader->interval <= 1 && descent.steps.count &&
	    !follow(report, descent.steps.items[0]))
		message("warning: the table %s is unavailable in %s; record %s",
			table->name, loader->path, table->needs ?: "again");
	descend(&descent, 0, (struct level){ .item = report });
	sqlite3_finalize(descent.insert);
	lines_free(&descent.steps);
	json_object_put(report);
}

static void load_tables(struct loader *loader,
			const struct recording *recording)
{
	loader->recording = recording;
	for (const struct sql_table *one = sql_tables(); one->name; one++)
		if (is_wanted(loader, one, loader->interval))
			load_table(loader, one);
	json_object_put(loader->report);
	loader->report = NULL;
	loader->recording = NULL;
}

/* The first snapshot is taken at once, so its interval joins the next. */
static int load_intervals(struct loader *loader, const struct recording *whole)
{
	struct interval_range range = { whole->range.first,
					whole->range.first };
	bool is_needed = false;
	int result = 0;

	for (const struct sql_table *one = sql_tables(); one->name; one++)
		is_needed |= is_wanted(loader, one, true);
	while (is_needed && !result && range.end++ < whole->range.end) {
		struct recording part;

		if (range.end == 1 && whole->range.end > 1)
			continue;
		result = recording_read_part(&part, whole, range);
		loader->interval++;
		if (!result)
			load_tables(loader, &part);
		recording_free_part(&part);
		range.first = range.end;
	}
	return result;
}

static const char *side_of(const struct sql_sources *sources, size_t place,
			   const struct pairs *info)
{
	if (sources->nr_before)
		return place < sources->nr_before ? "before" : "after";
	return pairs_get(info, "label", pairs_get(info, "scheduler", NULL));
}

int database_load(sqlite3 *database, const struct sql_sources *sources,
		  const struct lines *wanted)
{
	int result = 0;

	execute(database, "BEGIN");
	for (size_t i = 0; i < sources->files.count && !result; i++) {
		struct loader loader = { .database = database,
					 .wanted = wanted,
					 .path = sources->files.items[i],
					 .run = i + 1 };
		struct recording recording = {};

		result = report_read(&recording, loader.path, &sources->window);
		if (!result) {
			loader.side = side_of(sources, i, &recording.info);
			report_warn_of_losses(&recording);
			load_tables(&loader, &recording);
			result = load_intervals(&loader, &recording);
		}
		recording_free(&recording);
	}
	execute(database, "COMMIT");
	return result;
}

int export_sqlite(const struct sql_sources *sources)
{
	sqlite3 *database;
	sqlite3_int64 size;
	void *bytes;
	int result;

	if (isatty(STDOUT_FILENO))
		return fail(
			"a database is no text; send it to a file, as in >run.db");
	database = database_open();
	result = database_load(database, sources, NULL);
	if (!result) {
		bytes = must_have(
			sqlite3_serialize(database, "main", &size, 0));
		fwrite(bytes, 1, size, stdout);
		sqlite3_free(bytes);
	}
	sqlite3_close(database);
	return result;
}

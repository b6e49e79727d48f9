// SPDX-License-Identifier: GPL-2.0
/* A list of "report --json" as a table, with a column for each of its figures. */
#include <stdlib.h>

#include "analysis/elapsed.h"
#include "analysis/phrases.h"
#include "analysis/timeline.h"
#include "util/message.h"
#include "views/export/formats.h"
#include "views/report/json_parts.h"
#include "views/report/report.h"

struct lines csv_tables(void)
{
	struct lines names = table_names();

	lines_add(&names, "flows");
	lines_add(&names, "hops");
	lines_add(&names, "causes");
	lines_add(&names, "intervals");
	lines_add(&names, "critical_path");
	lines_add(&names, "ledger");
	lines_add(&names, "functions");
	return names;
}

static json_object *join_path(json_object *path)
{
	struct buffer text = {};
	json_object *joined;

	for (size_t i = 0; i < length_of(path); i++)
		phrase_step(&text, i, json_object_get_string(item_of(path, i)));
	joined = string(text.data);
	buffer_free(&text);
	return joined;
}

/* Names what is nested as "outer.inner". Of the lists, it keeps only a path. */
static void flatten(json_object *row, json_object *object, const char *prefix)
{
	struct json_object_iter member;

	json_object_object_foreachC(object, member) {
		char *name = xasprintf("%s%s%s", prefix, *prefix ? "." : "",
				       member.key);

		if (json_object_is_type(member.val, json_type_object))
			flatten(row, member.val, name);
		else if (!strcmp(member.key, "path"))
			put(row, name, join_path(member.val));
		else if (!json_object_is_type(member.val, json_type_array))
			put(row, name, json_object_get(member.val));
		free(name);
	}
}

static json_object *add_hop_row(json_object *rows, json_object *flow,
				size_t rank, size_t hop)
{
	json_object *row = append(rows, new_object());

	put(row, "flow", number(rank));
	put(row, "path", join_path(member_of(flow, "path")));
	put(row, "count", json_object_get(member_of(flow, "count")));
	put(row, "hop", number(hop));
	return row;
}

static void add_hops(json_object *rows, json_object *flow, size_t rank,
		     bool by_cause)
{
	json_object *hops = member_of(flow, "hops");

	for (size_t i = 0; i < length_of(hops); i++) {
		json_object *hop = item_of(hops, i),
			    *causes = member_of(hop, "causes");

		if (!by_cause)
			flatten(add_hop_row(rows, flow, rank, i), hop, "");
		for (size_t j = 0; by_cause && j < length_of(causes); j++) {
			json_object *row = add_hop_row(rows, flow, rank, i);

			put(row, "role",
			    json_object_get(member_of(hop, "role")));
			flatten(row, item_of(causes, j), "");
		}
	}
}

/* Fails with the cure if the recording cannot have it. */
static int need_list(const struct recording *recording, const char *table)
{
	const struct snapshot *snapshot = &recording->snapshot;
	int id = table_named(table);

	if (id >= 0)
		return need_table(snapshot, id);
	if (!strcmp(table, "ledger"))
		return need_table(snapshot, SF_TABLE_CPUS);
	if (!strcmp(table, "critical_path") && !critical_path_of(recording))
		return fail("there is no critical path: %s",
			    why_no_critical_path(recording));
	if (!strcmp(table, "functions") && !snapshot_has_profile(snapshot))
		return fail(
			"the recording has no profile; record with --profile");
	return 0;
}

static int add_list(json_object *rows, const struct export_job *export,
		    const char *table)
{
	json_object *report =
		sums_json(&export->recording, export->max_rows ?: ALL_ROWS);
	bool wants_causes = !strcmp(table, "causes");
	bool wants_hops = wants_causes || !strcmp(table, "hops");
	json_object *list = member_of(report, wants_hops ? "flows" : table);

	if (json_object_is_type(list, json_type_object))
		list = member_of(list, "parts");
	for (size_t i = 0; i < length_of(list); i++) {
		if (wants_hops)
			add_hops(rows, item_of(list, i), i + 1, wants_causes);
		else
			flatten(append(rows, new_object()), item_of(list, i),
				"");
	}
	json_object_put(report);
	return need_list(&export->recording, table);
}

struct intervals {
	json_object *rows;
	const struct export_job *export;
};

static void add_interval(void *context, const struct step *step)
{
	const struct intervals *intervals = context;
	const struct export_job *export = intervals->export;
	json_object *object;

	if (length_of(intervals->rows) >= (export->max_rows ?: ALL_ROWS))
		return;
	object = step_json(&export->recording.snapshot, step);
	flatten(append(intervals->rows, new_object()), object, "");
	json_object_put(object);
}

/*
 * A spreadsheet runs a cell that starts like a formula, quoted or not, and in
 * some countries it splits a line at a semicolon. Text is escaped already, so
 * more of the same escapes lose nothing.
 */
static void print_text(const char *text)
{
	const char *first = text + strspn(text, " ");

	putchar('"');
	for (const char *byte = text; *byte; byte++) {
		if (*byte == ';' || (byte == first && strchr("=+-@", *byte)))
			printf("\\x%02x", *byte);
		else if (*byte == '"')
			fputs("\"\"", stdout);
		else
			putchar(*byte);
	}
	putchar('"');
}

/* Rows differ in their columns where a whole object is null. */
static struct lines find_columns(json_object *rows)
{
	json_object *seen = new_object();
	struct json_object_iter member;
	struct lines columns = {};

	for (size_t i = 0; i < length_of(rows); i++)
		json_object_object_foreachC(item_of(rows, i), member)
			put(seen, member.key, NULL);
	json_object_object_foreachC(seen, member)
		lines_add(&columns, "%s", member.key);
	json_object_put(seen);
	return columns;
}

void print_csv(const struct lines *columns, json_object *rows)
{
	for (size_t i = 0; i < columns->count; i++) {
		const char *title = columns->items[i];

		if (title[strspn(title,
				 "abcdefghijklmnopqrstuvwxyz0123456789_.")])
			print_text(title);
		else
			fputs(title, stdout);
		putchar(i + 1 < columns->count ? ',' : '\n');
	}
	for (size_t row = 0; row < length_of(rows); row++) {
		for (size_t i = 0; i < columns->count; i++) {
			json_object *cell = member_of(item_of(rows, row),
						      columns->items[i]);

			if (json_object_is_type(cell, json_type_string))
				print_text(json_object_get_string(cell));
			else if (cell)
				fputs(json_object_get_string(cell), stdout);
			putchar(i + 1 < columns->count ? ',' : '\n');
		}
	}
}

int export_csv(const struct export_job *export)
{
	const char *table = export->table ?: "roles";
	json_object *rows = new_array();
	struct lines columns;
	int result;

	if (!strcmp(table, "intervals"))
		result = timeline_walk(&export->recording, ALL_ROWS,
				       add_interval,
				       &(struct intervals){ rows, export });
	else
		result = add_list(rows, export, table);
	if (!result && !length_of(rows))
		message("the table %s is empty", table);
	columns = find_columns(rows);
	if (!result)
		print_csv(&columns, rows);
	lines_free(&columns);
	json_object_put(rows);
	return result;
}

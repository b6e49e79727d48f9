// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/rows.h"
#include "analysis/phrases.h"

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		free(rows->items[i]->name);
		free(rows->items[i]->rules);
	}
	free(rows->items);
	map_free(&rows->causes);
	map_free(&rows->by_path);
	map_free(&rows->by_name);
}

static struct row *add_row(struct rows *rows, struct map *map, const void *key,
			   size_t key_size)
{
	struct row *row = map_add(map, key, key_size, sizeof(*row));

	rows->items = array_grow(rows->items, rows->count, sizeof(void *));
	rows->items[rows->count++] = row;
	return row;
}

struct row *rows_role(struct rows *rows, const struct role *role)
{
	size_t size = strlen(role->name);
	struct row *row = map_find(&rows->by_name, role->name, size);

	if (row)
		return row;
	row = add_row(rows, &rows->by_name, role->name, size);
	row->path.kind = ROW_ROLE;
	row->name = xstrdup(role->name);
	row->id = role->id;
	row->is_housekeeping = role->is_housekeeping;
	return row;
}

struct row *rows_path(struct rows *rows, const struct path *path)
{
	size_t size =
		(const char *)&path->roles[path->nr_roles] - (const char *)path;
	struct row *row = map_find(&rows->by_path, path, size);

	if (row)
		return row;
	row = add_row(rows, &rows->by_path, path, size);
	row->path = *path;
	return row;
}

struct cause *rows_cause(struct rows *rows, struct row *row,
			 const struct cause_key *key)
{
	struct cause *cause = map_find(&rows->causes, key, sizeof(*key));

	if (cause)
		return cause;
	cause = map_add(&rows->causes, key, sizeof(*key), sizeof(*cause));
	cause->key = *key;
	cause->next = row->causes;
	row->causes = cause;
	return cause;
}

void row_title(struct buffer *text, const struct row *row)
{
	if (row->path.kind == ROW_WHOLE)
		buffer_printf(text, "All traced tasks");
	if (row->name)
		phrase_name(text, row->name);
	for (size_t i = 0; i < row->path.nr_roles; i++)
		phrase_brief_step(text, i, row->path.roles[i]->name);
}

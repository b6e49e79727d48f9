// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "util/text.h"
#include "views/report/table.h"

#define GAP 2 /* before each column, the first too */
#define MIN_NAME_WIDTH 8
#define PROSE_WIDTH 44 /* names give way to this much of it */

void table_start(struct table *table, const struct column *columns)
{
	*table = (struct table){ .columns = columns };
	for (; columns->title; columns++, table->nr_columns++)
		table_text(table, columns->title);
}

void table_text(struct table *table, const char *text)
{
	*ARRAY_PUSH(table->cells, table->nr_cells) = xstrdup(text);
}

void table_figure(struct table *table, struct figure figure)
{
	table_text(table, figure.text);
}

static size_t measure_column(const struct table *table, size_t column)
{
	size_t widest = 0;

	if (table->columns[column].kind == COLUMN_PROSE)
		return PROSE_WIDTH;
	for (size_t i = column; i < table->nr_cells; i += table->nr_columns) {
		size_t width = text_width(table->cells[i]);

		if (width > widest)
			widest = width;
	}
	return widest;
}

static void choose_widths(const struct table *table, size_t *widths)
{
	size_t total = 0;

	for (size_t i = 0; i < table->nr_columns; i++) {
		widths[i] = measure_column(table, i);
		total += GAP + widths[i];
	}
	for (; total > LINE_WIDTH; total--) {
		size_t *widest = NULL;

		for (size_t i = 0; i < table->nr_columns; i++)
			if (table->columns[i].kind == COLUMN_NAME &&
			    widths[i] > (widest ? *widest : MIN_NAME_WIDTH))
				widest = &widths[i];
		if (!widest)
			return;
		--*widest;
	}
}

static void print_row(const struct table *table, char **cells,
		      const size_t *widths)
{
	size_t position = 0;

	for (size_t i = 0; i < table->nr_columns; i++) {
		enum column_kind kind = table->columns[i].kind;
		int padding;
		char *text;

		printf("%*s", GAP, "");
		position += GAP;
		if (kind == COLUMN_PROSE) {
			text_wrap(cells[i], position, position + GAP);
			return;
		}
		text = text_elide(cells[i], widths[i]);
		padding = (int)(widths[i] - text_width(text));
		if (kind == COLUMN_NAME)
			printf("%s%*s", text,
			       i + 1 < table->nr_columns ? padding : 0, "");
		else
			printf("%*s%s", padding, "", text);
		position += widths[i];
		free(text);
	}
	putchar('\n');
}

void table_finish(struct table *table)
{
	size_t widths[TABLE_MAX_COLUMNS] = {};

	choose_widths(table, widths);
	for (size_t i = 0; i < table->nr_cells; i += table->nr_columns)
		print_row(table, table->cells + i, widths);
	for (size_t i = 0; i < table->nr_cells; i++)
		free(table->cells[i]);
	free(table->cells);
}

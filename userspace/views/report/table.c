// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/text.h"
#include "views/report/table.h"

#define GAP 2 /* before each column, the first too */
#define MIN_NAME_WIDTH 8
#define LEAST_PROSE_WIDTH 24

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

	for (size_t i = column; i < table->nr_cells; i += table->nr_columns) {
		size_t width = text_width(table->cells[i]);

		if (width > widest)
			widest = width;
	}
	if (table->columns[column].kind == COLUMN_PROSE &&
	    widest > LEAST_PROSE_WIDTH)
		return LEAST_PROSE_WIDTH;
	return widest;
}

/* One of the parts in which a table is printed: its keys, and the columns @from to @to. */
struct part {
	size_t nr_keys, from, to;
	size_t widths[TABLE_MAX_COLUMNS];
	size_t room;
};

static size_t width_of(const struct part *part)
{
	size_t total = 0;

	for (size_t i = 0; i < part->to; i++)
		if (i < part->nr_keys || i >= part->from)
			total += GAP + part->widths[i];
	return total;
}

/* Prose is wrapped within LINE_WIDTH, whatever the terminal. */
static size_t room_for(const struct table *table)
{
	struct winsize size;

	if (table->columns[table->nr_columns - 1].kind == COLUMN_PROSE ||
	    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || size.ws_col < LINE_WIDTH)
		return LINE_WIDTH;
	return size.ws_col;
}

static void choose_columns(const struct table *table, struct part *part)
{
	for (size_t i = 0; i < table->nr_columns; i++)
		part->widths[i] = measure_column(table, i);
	part->to = table->nr_columns;
	while (part->nr_keys && part->to > part->from + 1 &&
	       width_of(part) > part->room)
		part->to--;
	while (width_of(part) > part->room) {
		size_t *widest = NULL;

		for (size_t i = 0; i < part->to; i++)
			if (table->columns[i].kind == COLUMN_NAME &&
			    part->widths[i] >
				    (widest ? *widest : MIN_NAME_WIDTH))
				widest = &part->widths[i];
		if (!widest)
			return;
		--*widest;
	}
}

static void print_row(const struct table *table, char **cells,
		      const struct part *part)
{
	const size_t *widths = part->widths;
	size_t position = 0;

	for (size_t i = 0; i < part->to; i++) {
		enum column_kind kind = table->columns[i].kind;
		int padding;
		char *text;

		if (i >= part->nr_keys && i < part->from)
			continue;
		printf("%*s", GAP, "");
		position += GAP;
		if (kind == COLUMN_PROSE) {
			text_wrap(cells[i], position, position + GAP);
			return;
		}
		text = text_elide(cells[i], widths[i]);
		padding = (int)(widths[i] - text_width(text));
		if (kind == COLUMN_NAME)
			printf("%s%*s", text, i + 1 < part->to ? padding : 0,
			       "");
		else
			printf("%*s%s", padding, "", text);
		position += widths[i];
		free(text);
	}
	putchar('\n');
}

void table_finish(struct table *table)
{
	struct part part = { .room = room_for(table) };

	while (part.nr_keys < table->nr_columns &&
	       (table->columns[part.nr_keys].kind == COLUMN_NAME ||
		table->columns[part.nr_keys].kind == COLUMN_KEY))
		part.nr_keys++;
	for (part.from = part.nr_keys; part.to < table->nr_columns;
	     part.from = part.to) {
		if (part.to)
			putchar('\n');
		choose_columns(table, &part);
		for (size_t i = 0; i < table->nr_cells; i += table->nr_columns)
			print_row(table, table->cells + i, &part);
	}
	for (size_t i = 0; i < table->nr_cells; i++)
		free(table->cells[i]);
	free(table->cells);
}

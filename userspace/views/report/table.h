/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Collects cells, and prints them aligned within LINE_WIDTH, or a wider terminal. A table
 * that is too wide goes on below, with its names again.
 */
#ifndef SCHEDFLOW_VIEWS_REPORT_TABLE_H
#define SCHEDFLOW_VIEWS_REPORT_TABLE_H

#include "analysis/listing.h"

#define TABLE_MAX_COLUMNS (MAX_COLUMNS + 1)

enum column_kind {
	COLUMN_FIGURE, /* to the right */
	COLUMN_KEY, /* likewise, but it tells the rows apart, as a name does */
	COLUMN_NAME, /* to the left; elided only if it leaves no room for one figure */
	COLUMN_PROSE, /* the last; wrapped */
};

struct column {
	const char *title;
	enum column_kind kind;
};

struct table {
	const struct column *columns;
	size_t nr_columns;
	char **cells;
	size_t nr_cells;
};

/* A column without a title ends @columns. */
void table_start(struct table *table, const struct column *columns);

/* Cells fill the rows from left to right. */
void table_text(struct table *table, const char *text);
void table_figure(struct table *table, struct figure figure);

/* Prints the table and frees it. */
void table_finish(struct table *table);

#endif /* SCHEDFLOW_VIEWS_REPORT_TABLE_H */

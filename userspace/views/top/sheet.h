/* SPDX-License-Identifier: GPL-2.0 */
/* What top shows of a snapshot: a table whose rows lead to other tables. */
#ifndef SCHEDFLOW_VIEWS_TOP_SHEET_H
#define SCHEDFLOW_VIEWS_TOP_SHEET_H

#include "reader/recording/snapshot.h"
#include "views/report/table.h"

enum topic {
	TOPIC_NONE,
	/* Lists, which can be sorted. */
	TOPIC_TABLE,
	TOPIC_FLOWS,
	/* Of the first id, and of the whole path. */
	TOPIC_ROLE,
	TOPIC_FLOW,
};

#define MAX_LISTS (SF_NR_TABLES + 1)

/* Compared as bytes. It holds from one snapshot of a session to the next. */
struct subject {
	enum topic topic;
	__u32 kind; /* of flow; or which table */
	__u32 nr_ids;
	__u32 ids[SF_MAX_PATH];
};

struct cell {
	char *text;
	double key; /* what a figure is sorted by */
};

struct sheet_row {
	struct subject target; /* where Enter leads */
	bool is_heading;
	size_t place; /* before sorting */
	size_t nr_cells;
	struct cell *cells;
};

struct sheet {
	char *title; /* NULL for a list */
	struct column columns[TABLE_MAX_COLUMNS];
	struct listing listing; /* of a table */
	size_t nr_columns;
	size_t usual_order; /* a column */
	struct sheet_row *rows;
	size_t nr_rows;
};

static inline bool is_list(const struct subject *subject)
{
	return subject->topic <= TOPIC_FLOWS;
}

static inline const char *list_title(const struct subject *list)
{
	return list->topic == TOPIC_FLOWS ? "Flows" :
					    sf_tables[list->kind].title;
}

/* The lists that @snapshot has, in the order of their tabs. Returns how many. */
size_t sheet_lists(const struct snapshot *snapshot,
		   struct subject lists[MAX_LISTS]);

void sheet_make(struct sheet *sheet, const struct snapshot *snapshot,
		const struct subject *subject);

/* Figures fall and names rise, unless it is @reversed. */
void sheet_sort(struct sheet *sheet, size_t column, bool reversed);
void sheet_free(struct sheet *sheet);

#endif /* SCHEDFLOW_VIEWS_TOP_SHEET_H */

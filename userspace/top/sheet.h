/* SPDX-License-Identifier: GPL-2.0 */
/* What top shows of a snapshot: a table whose rows lead to other tables. */
#ifndef SCHEDFLOW_TOP_SHEET_H
#define SCHEDFLOW_TOP_SHEET_H

#include "recording/snapshot.h"
#include "report/table.h"

enum topic {
	TOPIC_NONE,
	/* Lists, which can be sorted. */
	TOPIC_ROLES,
	TOPIC_FLOWS,
	TOPIC_CULPRITS,
	TOPIC_EDGES,
	/* Of the first id, and of the whole path. */
	TOPIC_ROLE,
	TOPIC_FLOW,
};

#define NR_LISTS TOPIC_EDGES

/* Compared as bytes. It holds from one snapshot of a session to the next. */
struct subject {
	enum topic topic;
	enum sf_flow_kind kind;
	__u32 nr_ids;
	__u32 ids[SF_MAX_PATH];
};

struct cell {
	char *text;
	__u64 key; /* what a figure is sorted by */
};

struct sheet_row {
	struct subject target; /* where Enter leads */
	bool is_heading;
	size_t place; /* before sorting */
	size_t nr_cells;
	struct cell cells[TABLE_MAX_COLUMNS];
};

struct sheet {
	char *title; /* NULL for a list */
	const struct column *columns;
	size_t nr_columns;
	size_t usual_order; /* a column */
	struct sheet_row *rows;
	size_t nr_rows;
};

static inline bool is_list(const struct subject *subject)
{
	return subject->topic <= NR_LISTS;
}

void sheet_make(struct sheet *sheet, const struct snapshot *snapshot,
		const struct subject *subject);

/* Figures fall and names rise, unless it is @reversed. */
void sheet_sort(struct sheet *sheet, size_t column, bool reversed);
void sheet_free(struct sheet *sheet);

#endif /* SCHEDFLOW_TOP_SHEET_H */

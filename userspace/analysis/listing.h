/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Analysis works out what no record says by itself: means, shares, timelines,
 * counters' formulas, and how two sets of runs differ. It prints nothing.
 *
 * A listing is a flat table as it is to be shown: some of its columns, and its
 * rows in some order. Every view of such a table draws one. For the culprits,
 *
 *	fields "waited", sort "culprit"
 *
 * adds up the rows of each culprit over all victims, largest first, and has two
 * columns: culprit and waited.
 */
#ifndef SCHEDFLOW_ANALYSIS_LISTING_H
#define SCHEDFLOW_ANALYSIS_LISTING_H

#include "reader/recording/snapshot.h"
#include "util/units.h"

#define MAX_COLUMNS 40

/* Both are lists of columns, joined by commas; or NULL for the usual. */
struct choice {
	const char *fields; /* to show */
	const char *sort; /* keys to group by, and figures to order by */
};

struct listing {
	const struct snapshot *snapshot;
	const struct sf_table *table;
	const struct sf_column *columns[MAX_COLUMNS];
	char *titles[MAX_COLUMNS];
	size_t nr_columns;
	const struct sf_column *order[MAX_COLUMNS];
	size_t nr_order;
	struct entries rows;
	char *records; /* of rows that were added up */
};

struct value {
	bool is_known; /* else it is unavailable, or has too few samples */
	const char *label; /* of a role or another label; else NULL */
	__u64 amount; /* a number, or nanoseconds */
	__u64 whole; /* of a share */
	struct figure figure; /* the amount as text, or "-" */
};

/**
 * listing_make() - choose columns, and group and order rows
 * @listing: is filled in. Free it in any case.
 * @snapshot: which has to outlive it
 * @id: the table
 * @rows: those of @id's that are to be listed; NULL for all
 * @choice: what the user asked for
 * @place: SF_IN_TEXT or SF_IN_JSON, whose columns are the usual
 *
 * Return: 0; or -1, with the error set, if the table lacks a column.
 */
int listing_make(struct listing *listing, const struct snapshot *snapshot,
		 enum sf_table_id id, const struct entries *rows,
		 struct choice choice, __u32 place);
void listing_free(struct listing *listing);

/* Whether the recording has what a column is made of. */
bool listing_knows(const struct listing *listing,
		   const struct sf_column *column);

struct value listing_value(const struct listing *listing,
			   const struct entry *row,
			   const struct sf_column *column);

/* The titles of all columns of @table, or of every table for NULL. */
struct lines column_titles(const struct sf_table *table);

/* The fields that divide a role's time, delay first. The caller frees them. */
char *role_state_fields(const struct snapshot *snapshot);

static inline bool is_key(const struct sf_column *column)
{
	return column->kind <= SF_KEY_CPU;
}

static inline const char *value_text(const struct value *value)
{
	return value->label ?: value->figure.text;
}

/* What a figure is sorted by. */
static inline double value_rank(const struct value *value)
{
	return value->is_known ?
		       (double)value->amount / (double)(value->whole ?: 1) :
		       -1;
}

/* Yields "-" if there are too few samples to tell. */
struct figure format_percentile(const struct sf_hist_record *hist,
				__u32 percent);

#endif /* SCHEDFLOW_ANALYSIS_LISTING_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tables that SQL sees. Each is a view of "report --json", so the two cannot disagree.
 * A table names the lists that lead to its rows, and a column the place of its value:
 *
 *	hops	source "flows hops"	a row for each hop of each flow
 *	role	from "role"		the hop's own
 *	path	from "^path"		its flow's
 */
#ifndef SCHEDFLOW_VIEWS_SQL_SCHEMA_H
#define SCHEDFLOW_VIEWS_SQL_SCHEMA_H

#include <stdbool.h>

#include "util/memory.h"

#define BY_INTERVAL "_by_interval"

enum sql_kind {
	SQL_TEXT, /* a list of roles becomes a path, and one of frames a stack */
	SQL_INTEGER,
	SQL_REAL,
	SQL_TIME,
	SQL_MOMENT, /* a timestamp, which is made to count from the start of tracing */
	SQL_PLACE, /* the row's in its list, from 0 */
	SQL_RANK, /* likewise, from 1 */
	SQL_KEY, /* the row's name in its object */
	SQL_STATES, /* stands for a time in each state, whose name completes @from */
};

struct sql_column {
	enum sql_kind kind;
	const char *name, *about;
	/* A JSON pointer less its first slash, after a ^ for each level up. By default @name. */
	const char *from;
};

struct sql_table {
	const char *name;
	/* Pointers again. An object is a list of its members, and "." is the report itself. */
	const char *source;
	bool is_sum; /* so it can be had for each interval */
	const char *needs; /* to be recorded, if it can be missing */
	const char *about;
	const struct sql_column *columns; /* up to one without a name */
};

/* tables.c */
extern const struct sql_table described_tables[]; /* up to one without a name */
extern const char *const state_meanings[];
extern const char schema_preface[];

/* Those, with what tables.h has besides. Each column has a @from, and is not SQL_STATES. */
const struct sql_table *sql_tables(void);

/* Appends the statement that makes @table or its companion, with comments on each part. */
void describe_table(struct buffer *text, const struct sql_table *table,
		    bool by_interval);

void print_schema(void);

#endif /* SCHEDFLOW_VIEWS_SQL_SCHEMA_H */

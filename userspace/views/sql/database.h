/* SPDX-License-Identifier: GPL-2.0 */
/* Recordings as an SQLite database in memory, and what can be done with one. */
#ifndef SCHEDFLOW_VIEWS_SQL_DATABASE_H
#define SCHEDFLOW_VIEWS_SQL_DATABASE_H

#include <sqlite3.h>

#include "reader/recording/window.h"
#include "util/memory.h"

struct sql_sources {
	struct lines files;
	size_t nr_before; /* the files before --vs; 0 without that */
	struct window window;
};

enum answer_format {
	ANSWER_TEXT,
	ANSWER_JSON,
	ANSWER_CSV
};

/* It has every table, and no rows. */
sqlite3 *database_open(void);

/* Fills in the tables of @wanted, and warns of those that a run lacks; or all for NULL. */
int database_load(sqlite3 *database, const struct sql_sources *sources,
		  const struct lines *wanted);

/* Both write to stdout, and write nothing if they fail. */
int export_sqlite(const struct sql_sources *sources);
int answer_query(const struct sql_sources *sources, const char *sql,
		 enum answer_format format);

#endif /* SCHEDFLOW_VIEWS_SQL_DATABASE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Each format writes to stdout, and writes nothing if it fails. */
#ifndef SCHEDFLOW_VIEWS_EXPORT_FORMATS_H
#define SCHEDFLOW_VIEWS_EXPORT_FORMATS_H

#include "reader/recording/reader.h"

#define DEFAULT_KIND SF_NR_STACK_KINDS

struct json_object;

struct export_job {
	const char *path;
	struct recording recording;
	int kind; /* of stack */
	const char *table;
	size_t max_rows; /* 0 for the format's own default */
};

int export_folded(const struct export_job *export);
int export_perfetto(const struct export_job *export);
int export_dot(const struct export_job *export);
int export_csv(const struct export_job *export);

struct lines csv_tables(void);

/* @rows is a list of objects. */
void print_csv(const struct lines *columns, struct json_object *rows);

#endif /* SCHEDFLOW_VIEWS_EXPORT_FORMATS_H */

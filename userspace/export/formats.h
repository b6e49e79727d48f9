/* SPDX-License-Identifier: GPL-2.0 */
/* Each format writes to stdout, and writes nothing if it fails. */
#ifndef SCHEDFLOW_EXPORT_FORMATS_H
#define SCHEDFLOW_EXPORT_FORMATS_H

#include "recording/reader.h"

#define STACK_KINDS "cpu, sleep, wakeup, preempt, yield, waker or event"
#define DEFAULT_KIND SF_NR_STACK_KINDS

#define CSV_TABLES "roles, edges, culprits, flows, hops, intervals,"
#define MORE_CSV_TABLES "migrations, cpu_pairs, preemptions or wasted"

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

int csv_check_table(const char *name);

#endif /* SCHEDFLOW_EXPORT_FORMATS_H */

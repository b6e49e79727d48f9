/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the text report. Each starts with an empty line. */
#ifndef SCHEDFLOW_VIEWS_REPORT_SECTIONS_H
#define SCHEDFLOW_VIEWS_REPORT_SECTIONS_H

#include "util/units.h"
#include "views/report/report.h"

#define DEFAULT_FLOWS 5
#define DEFAULT_ROWS 10
#define BRIEF_ROWS 3

struct view {
	const struct recording *recording;
	const struct snapshot *snapshot;
	const struct report_options *options;
	bool is_brief; /* no section was asked for */
};

void print_elapsed(const struct view *view);
void print_functions(const struct view *view);
void print_flows(const struct view *view);
void print_table(const struct view *view, enum sf_table_id id);
void print_still_waiting(const struct view *view);
void print_stacks(const struct view *view);
void print_wakeups(const struct view *view);
void print_counters(const struct view *view);
void print_worst(const struct view *view);
void print_ejection(const struct snapshot *snapshot);
void print_trigger(const struct snapshot *snapshot);

/* What they share. */

/* Prints a wrapped paragraph whose further lines are indented by 2. */
void print_line(const char *format, ...) PRINTF_LIKE(1);

size_t rows_shown(const struct view *view, size_t count, size_t by_default);
void print_left_out(size_t count, size_t shown, const char *noun);

/* Prints the titles, and the first @shown rows. */
void print_listing(const struct listing *listing, size_t shown);
void print_histogram(const char *owner, const struct sf_hist_record *hist);

#endif /* SCHEDFLOW_VIEWS_REPORT_SECTIONS_H */

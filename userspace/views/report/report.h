/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A view turns a recording into something to read, and works nothing out itself.
 * report/ has the text and the JSON; page/, top/, export/ and compare/ the rest.
 *
 * No view knows a flat table's columns. It asks analysis/ for a listing, and draws
 * its values. For example, the edges' column "mean_queue_ns" becomes "12.0 us"
 * here, and a cell that sorts by 12000 in top and the page. Flows, stacks and
 * sentences are written by hand in each view.
 */
#ifndef SCHEDFLOW_VIEWS_REPORT_REPORT_H
#define SCHEDFLOW_VIEWS_REPORT_REPORT_H

#include <stdint.h>

#include "analysis/listing.h"
#include "reader/recording/reader.h"

#define ALL_ROWS SIZE_MAX

struct report_options {
	size_t max_rows; /* of each list; 0 for the format's own default */
	bool histograms;
	bool worst; /* only the slowest flows */
	bool by_delay; /* and of those, the most delayed first */
	struct lines sections; /* of the text; with none, it is only a summary */
	const char *table; /* only this one; or NULL */
	struct choice choice; /* and only the tables that have these columns */
};

static inline bool is_selection(const struct report_options *options)
{
	return options->table || options->choice.fields || options->choice.sort;
}

/* Whether a selection has the table. If it has none at all, report_check() fails. */
bool is_selected(const struct report_options *options,
		 const struct snapshot *snapshot, enum sf_table_id id);
int report_check(const struct report_options *options,
		 const struct snapshot *snapshot);

/* Those of the flat tables that have the usual views. */
struct lines table_names(void);

/* Returns the enum sf_table_id of any flat table, or -1. */
int table_named(const char *name);

/* What the text can be asked for. The last is "all". */
struct lines section_names(void);

/* Fails with the cure if the recording cannot have a section that was named. */
int need_sections(const struct report_options *options,
		  const struct recording *recording);

/* Fails with the cure if the recording cannot have the table. */
int need_table(const struct snapshot *snapshot, enum sf_table_id id);

/* As recording_read(), with a warning if the recording is incomplete. */
int report_read(struct recording *recording, const char *path,
		const struct window *window);

/* On stderr, for a format that has no place for them. */
void report_warn_of_losses(const struct recording *recording);

/* Takes the value of --top, or NULL for --all. */
int parse_max_rows(size_t *max_rows, const char *text);

/**
 * report_text() - print the report on stdout
 * @recording: or a window of it
 * @options: have passed report_check()
 */
void report_text(const struct recording *recording,
		 const struct report_options *options);

/* Likewise, as Documentation/json.rst describes. */
void report_json(const struct recording *recording,
		 const struct report_options *options);

#endif /* SCHEDFLOW_VIEWS_REPORT_REPORT_H */

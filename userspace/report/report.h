/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_REPORT_REPORT_H
#define SCHEDFLOW_REPORT_REPORT_H

#include <stdint.h>

#include "recording/reader.h"

#define ALL_ROWS SIZE_MAX

struct report_options {
	size_t max_rows; /* of each list; 0 for the format's own default */
	bool histograms;
	bool worst; /* only the slowest flows */
};

/* As recording_read(), with a warning if the recording is incomplete. */
int report_read(struct recording *recording, const char *path,
		const struct window *window);

/* On stderr, for a format that has no place for them. */
void report_warn_of_losses(const struct recording *recording);

/* Takes the value of --top, or NULL for --all. */
int parse_max_rows(size_t *max_rows, const char *text);

void report_text(const struct recording *recording,
		 const struct report_options *options);
void report_json(const struct recording *recording,
		 const struct report_options *options);

#endif /* SCHEDFLOW_REPORT_REPORT_H */

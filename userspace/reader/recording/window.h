/* SPDX-License-Identifier: GPL-2.0 */
/* --since and --until: the part of a recording that a command looks at. */
#ifndef SCHEDFLOW_READER_RECORDING_WINDOW_H
#define SCHEDFLOW_READER_RECORDING_WINDOW_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

/* From the start of tracing. Zero leaves that end open. */
struct window {
	__u64 since_ns;
	__u64 until_ns;
};

static inline bool window_is_set(const struct window *window)
{
	return window->since_ns || window->until_ns;
}

/* Intervals from @first up to, but without, @end. */
struct interval_range {
	size_t first, end;
};

/*
 * Picks the intervals whose bounds are nearest to the window's, and one at
 * least. @ends_ns has the end of each of the @count intervals.
 */
int window_choose(const struct window *window, const __u64 *ends_ns,
		  size_t count, struct interval_range *range);

#endif /* SCHEDFLOW_READER_RECORDING_WINDOW_H */

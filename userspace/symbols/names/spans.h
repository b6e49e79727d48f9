/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses, which may overlap, and a search among them. */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_SPANS_H
#define SCHEDFLOW_SYMBOLS_NAMES_SPANS_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

struct span {
	__u64 start;
	__u64 end;
	__u64 reach; /* the highest end up to here, once sorted */
	__u64 rank; /* of those with one start, the lowest wins */
	__u64 value;
};

struct spans {
	struct span *items;
	size_t count;
};

void spans_add(struct spans *spans, struct span span);
void spans_sort(struct spans *spans);

/* Returns the span that covers @address and starts nearest to it, or NULL. */
const struct span *spans_find(const struct spans *spans, __u64 address);

/* Returns the span of the lowest rank that covers @address, or NULL. */
const struct span *spans_find_best(const struct spans *spans, __u64 address);

/* Whether a span starts at @first, at @last, or between them. */
bool spans_start_within(const struct spans *spans, __u64 first, __u64 last);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_SPANS_H */

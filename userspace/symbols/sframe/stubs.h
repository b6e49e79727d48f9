/* SPDX-License-Identifier: GPL-2.0 */
/* Rows for code whose CFI is missing or misleads, and whose shape is fixed. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_STUBS_H
#define SCHEDFLOW_SYMBOLS_SFRAME_STUBS_H

#include "symbols/sframe/eh_frame.h"

#define STUB_PARTS 3

/* Of each list of constructors. Only those with a priority precede the runtime's. */
#define MAX_LISTED_STUBS 8

/* In file offsets. Part N lies between edges N and N + 1. */
struct stub {
	uint64_t edges[STUB_PARTS + 1]; /* first, for compare_keys() */
	struct rules rules[STUB_PARTS];
};

struct stubs {
	uint64_t loader_entry; /* a file offset, or 0 in any other file */
	uint64_t context_start; /* what makecontext() returns to; likewise */
	/* .init, .plt, .fini, and the starts of listed functions; in order. */
	struct stub list[3 + 2 * MAX_LISTED_STUBS];
	int count;
};

void find_stubs(struct stubs *stubs, struct image *image,
		const struct machine *machine, const struct eh_frame *frame);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_STUBS_H */

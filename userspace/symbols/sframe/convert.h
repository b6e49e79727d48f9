/* SPDX-License-Identifier: GPL-2.0 */
/* Converts the CFI of a file to SFrame, and counts what does not fit. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_CONVERT_H
#define SCHEDFLOW_SYMBOLS_SFRAME_CONVERT_H

#include "symbols/sframe/image.h"
#include "symbols/sframe/rules.h"
#include "util/memory.h"

/* Why code that has CFI is not in the table. */
enum omission {
	OMIT_CFA,
	OMIT_RA,
	OMIT_FP,
	OMIT_SP,
	OMIT_SIGNAL,
	OMIT_OVERLAP,
	OMIT_DAMAGED,
	NR_OMISSIONS,
	OMIT_NOTHING = NR_OMISSIONS,
};

struct amount {
	uint64_t functions;
	uint64_t bytes;
};

struct coverage {
	struct amount described; /* by CFI */
	struct amount covered; /* of those; functions only if they are whole */
	struct amount omitted[NR_OMISSIONS];
	uint64_t added_bytes; /* known without CFI */
	uint64_t unusable_entries;
	uint64_t convert_ns;
};

struct conversion {
	struct buffer table;
	struct coverage coverage;
	bool from_cache;
};

const struct machine *machine_of(const struct image *image);

/*
 * Uses the cache, if it can. After a success the caller frees the table. @root
 * is as for debug_frame_fetch().
 */
int convert(struct image *image, int root, struct conversion *result);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_CONVERT_H */

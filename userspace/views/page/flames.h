/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks as a tree for each kind, with a weight for each side of a comparison. */
#ifndef SCHEDFLOW_VIEWS_PAGE_FLAMES_H
#define SCHEDFLOW_VIEWS_PAGE_FLAMES_H

#include "analysis/compare/rows.h"
#include "reader/recording/reader.h"
#include "util/json.h"

struct frame_name;

struct flame {
	const struct frame_name *name;
	double weights[NR_SIDES]; /* with those of its children */
	struct flame *children, *sibling;
};

/* Starts zeroed. */
struct flames {
	struct flame roots[SF_NR_STACK_KINDS];
	struct map names, frames;
	bool were_asked_for;
	__u64 ends[SF_NR_STACK_ENDS];
};

/* Adds each stack with its weight times @scale. */
void flames_add(struct flames *flames, const struct recording *recording,
		enum side side, double scale);

/* Frees @flames. Returns NULL if no recording was asked for stacks. */
json_object *flames_finish(struct flames *flames);

#endif /* SCHEDFLOW_VIEWS_PAGE_FLAMES_H */

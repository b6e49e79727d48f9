/* SPDX-License-Identifier: GPL-2.0 */
/* Where top's figures come from: the module, or a recording that may still grow. */
#ifndef SCHEDFLOW_VIEWS_TOP_SOURCE_H
#define SCHEDFLOW_VIEWS_TOP_SOURCE_H

#include "reader/recording/snapshot.h"

struct source {
	const char *path; /* NULL for the module */
	struct snapshot total;
	struct snapshot recent; /* since the snapshot before; may be empty */
};

/* Takes a new snapshot. It needs no right to the session, and changes nothing. */
int source_refresh(struct source *source);
void source_free(struct source *source);

/* A line about @shown, which is one of its snapshots, and one for each loss. */
struct lines source_status(const struct source *source,
			   const struct snapshot *shown);

static inline bool source_has_stopped(const struct source *source)
{
	return source->total.begin->flags & SF_BEGIN_FINAL;
}

#endif /* SCHEDFLOW_VIEWS_TOP_SOURCE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* What happened between two snapshots of one session. */
#ifndef SCHEDFLOW_READER_RECORDING_DIFFERENCE_H
#define SCHEDFLOW_READER_RECORDING_DIFFERENCE_H

#include "reader/recording/snapshot.h"

/*
 * Makes a snapshot as if the session had started at @earlier, with its rows in
 * the usual order. What is no sum cannot be subtracted: it has no tails, those
 * of @later's slowest flows that ended in between, and @later's traits and
 * backlogs.
 *
 * @difference has to be zero. Free it in any case.
 */
int snapshot_subtract(struct snapshot *difference, const struct snapshot *later,
		      const struct snapshot *earlier);

/* Sums that were read while they grew can seem to step back. */
static inline __u64 growth(__u64 later, __u64 earlier)
{
	return later > earlier ? later - earlier : 0;
}

#endif /* SCHEDFLOW_READER_RECORDING_DIFFERENCE_H */

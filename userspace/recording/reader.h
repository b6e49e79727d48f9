/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_RECORDING_READER_H
#define SCHEDFLOW_RECORDING_READER_H

#include "recording/stacks.h"
#include "recording/window.h"

enum recording_ending {
	RECORDING_COMPLETE,
	RECORDING_UNFINISHED, /* ends after a frame, but not after the last */
	RECORDING_CUT, /* ends inside a frame */
};

/*
 * A recording up to its last whole snapshot, or a window of it. Interval N ends
 * with snapshot N. All but @info is of the intervals in @range.
 */
struct recording {
	enum recording_ending ending;
	size_t nr_snapshots;
	__u64 *ends_ns; /* of each interval, from the start of tracing */
	struct interval_range range;
	struct pairs info;
	struct snapshot snapshot;
	struct stacks stacks;
	struct buffer events; /* checked records, but their roles are not */
	struct tally_record tally;
	struct usage_record usage;
	struct reader *reader; /* the file stays open for the other snapshots */
};

/* @recording has to be zero. Free it in any case. @window may be NULL. */
int recording_read(struct recording *recording, const char *path,
		   const struct window *window);
void recording_free(struct recording *recording);

/* Each is of the time from the start of tracing to the end of interval @index. */
int recording_snapshot(const struct recording *recording, size_t index,
		       struct snapshot *snapshot);
const struct usage_record *recording_usage(const struct recording *recording,
					   size_t index);

/* Where interval @index starts, from the start of tracing. */
static inline __u64 recording_bound_ns(const struct recording *recording,
				       size_t index)
{
	return index ? recording->ends_ns[index - 1] : 0;
}

static inline bool recording_is_window(const struct recording *recording)
{
	return recording->range.first ||
	       recording->range.end < recording->nr_snapshots;
}

/* True also if they were asked for, and none was taken. */
static inline bool recording_has_stacks(const struct recording *recording)
{
	return recording->stacks.count ||
	       snapshot_has_profile(&recording->snapshot) ||
	       snapshot_samples_event(&recording->snapshot) ||
	       snapshot_has_wait_stacks(&recording->snapshot);
}

/* Exact if the session had stopped; otherwise the least that is certain. */
__u64 recording_lost_events(const struct recording *recording);

/* Those whose frames the recorder could not name. */
__u64 recording_unnamed_files(const struct recording *recording);

#endif /* SCHEDFLOW_RECORDING_READER_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording is a list of frames: facts about the machine, then snapshots and
 * events as they came, then a frame that closes it. Each snapshot holds the sums
 * since the start of tracing, so the last one is the whole result, and a window is
 * the difference of two. With snapshots at 1, 2 and 3 s:
 *
 *	the whole	snapshot 3
 *	--since 1s	snapshot 3 less snapshot 1
 *
 * A file is untrusted. parse.c checks each record, escapes all text, and extends
 * the shorter records of older releases. format.h has the layout.
 */
#ifndef SCHEDFLOW_READER_RECORDING_READER_H
#define SCHEDFLOW_READER_RECORDING_READER_H

#include "reader/recording/stacks.h"
#include "reader/recording/window.h"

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

/**
 * recording_read() - open and check a recording
 * @recording: is zero, and is filled in. Free it in any case.
 * @path: the file
 * @window: the part of it that is wanted; NULL for all
 *
 * Return: 0; or -1, with the error set.
 */
int recording_read(struct recording *recording, const char *path,
		   const struct window *window);
void recording_free(struct recording *recording);

/* A window without events, which @whole has to outlive. Free it in any case. */
int recording_read_part(struct recording *part, const struct recording *whole,
			struct interval_range range);
void recording_free_part(struct recording *part);

/**
 * recording_snapshot() - read another of the file's snapshots
 * @recording: an open one
 * @index: the interval at whose end it was taken
 * @snapshot: gets the sums from the start of tracing until then
 *
 * Return: 0; or -1, with the error set.
 */
int recording_snapshot(const struct recording *recording, size_t index,
		       struct snapshot *snapshot);

/* Likewise, the CPU time that the machine had used. */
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

/* Rather than being stopped by --duration or a signal. */
static inline bool recording_ran_to_its_end(const struct recording *recording)
{
	return !strcmp(pairs_get(&recording->info, "stopped_by", "exit"),
		       "exit");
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

#endif /* SCHEDFLOW_READER_RECORDING_READER_H */

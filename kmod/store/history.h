/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A history says which name held something, such as a CPU, at each time. It reaches
 * back to its start in bounded memory, and grows coarser with age.
 *
 * The last 96 or more changes are kept exactly, as slices. Older ones are summed into
 * eras. While there is room, an era of several slices is at most a quarter as long as
 * it is old, so a question about the last second has an exact answer for at least 0.8 s of it.
 * Only the era in which that second begins has to be divided. Each of its names is taken
 * to be spread evenly from its first slice to its last, so one that had finished by
 * then gets nothing.
 *
 * One CPU writes, with interrupts off. Any CPU may read, and waits only briefly.
 */
#ifndef _SCHEDFLOW_STORE_HISTORY_H
#define _SCHEDFLOW_STORE_HISTORY_H

#include "store/util.h"

#define SF_NR_SLICES 128
#define SF_NR_ERAS 64
#define SF_ERA_NAMES 8

/* It lasts until the next begins. What its names leave of that time is forgotten. */
struct sf_era {
	u64 start;
	u32 names[SF_ERA_NAMES]; /* 0 after the last */
	struct sf_era_part {
		u64 ns;
		u64 from, to; /* all of that lies within these */
	} parts[SF_ERA_NAMES];
};

struct sf_history {
	u32 newest_name;
	u32 sequence; /* odd while slices are being summed */
	u64 count; /* of the slices ever pushed */
	u64 summed; /* of those */
	u32 nr_eras;
	/* Each lasts until the next. Neighbours differ in name. */
	struct sf_slice {
		u64 start;
		u32 name;
	} slices[SF_NR_SLICES];
	struct sf_era eras[SF_NR_ERAS]; /* the oldest first */
};

void sf_history_age(struct sf_history *history, u64 now);

static __always_inline void sf_history_push(struct sf_history *history,
					    u32 name, u64 start)
{
	u64 count = history->count;
	struct sf_slice *slice = &history->slices[count % SF_NR_SLICES];

	if (name == history->newest_name)
		return;
	WRITE_ONCE(history->newest_name, name);
	WRITE_ONCE(slice->start, start);
	WRITE_ONCE(slice->name, name);
	/* Pairs with seek(). */
	smp_store_release(&history->count, ++count);
	if (unlikely(count - history->summed == SF_NR_SLICES))
		sf_history_age(history, start);
}

/* Goes back through a span of a history, one stretch at a time. */
struct sf_rewind {
	/* The stretch. */
	u64 from, to;
	u32 name; /* 0 if it is shared among the names of @era, or unknown */
	struct sf_era era; /* with only the times within the stretch */

	const struct sf_history *history;
	struct sf_slice open; /* may be newer than the history's newest */
	u64 start; /* of the span */
	u64 next_start; /* of what follows the next to be visited */
	u64 era_end;
	u64 slice, summed; /* the first is one past the next to be visited */
	u32 nr_eras; /* likewise */
	u32 sequence;
	u32 tries;
};

void sf_rewind_begin(struct sf_rewind *rewind, const struct sf_history *history,
		     struct sf_slice open, u64 from, u64 to);
bool sf_rewind_next(struct sf_rewind *rewind);

#endif /* _SCHEDFLOW_STORE_HISTORY_H */

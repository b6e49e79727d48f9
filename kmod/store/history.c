// SPDX-License-Identifier: GPL-2.0
/* Sums a history's older slices into eras, and reads it backwards. */
#include "store/history.h"

#define SLICES_AT_ONCE 32

/* An era's age, shifted by this, is the longest that it may grow. */
#define USUAL_SHIFT 2

/* A reader starts again if the history has aged under it, but only so often. */
#define MOST_TRIES 3
#define MOST_SPINS 64 /* before each */

/* @part is the latest. A name without room takes the place of the least, if it has more. */
static __always_inline void add_to_era(struct sf_era *era, u32 name,
				       struct sf_era_part part)
{
	u32 i, least = 0;

	for (i = 0; i < SF_ERA_NAMES && era->names[i]; i++) {
		if (era->names[i] == name) {
			era->parts[i].ns += part.ns;
			era->parts[i].to = part.to;
			return;
		}
	}
	if (i == SF_ERA_NAMES) {
		for (i = 1; i < SF_ERA_NAMES; i++)
			if (era->parts[i].ns < era->parts[least].ns)
				least = i;
		if (part.ns <= era->parts[least].ns)
			return;
		i = least;
	}
	era->names[i] = name;
	era->parts[i] = part;
}

static __always_inline bool may_last_until(const struct sf_era *era, u64 end,
					   u64 now, u32 shift)
{
	return end - era->start <= sf_less(now, end) >> shift;
}

/* The last era's end is still open, so it stays as it is. */
static void join_eras(struct sf_history *history, u64 now, u32 shift)
{
	struct sf_era *kept = history->eras, *era = kept + 1;
	const struct sf_era *last = &history->eras[history->nr_eras - 1];
	u32 i;

	for (; era <= last; era++) {
		if (era == last ||
		    (shift &&
		     !may_last_until(kept, era[1].start, now, shift)) ||
		    (!shift && era > &history->eras[SF_NR_ERAS / 4])) {
			if (++kept != era)
				*kept = *era;
			continue;
		}
		for (i = 0; i < SF_ERA_NAMES && era->names[i]; i++)
			add_to_era(kept, era->names[i], era->parts[i]);
	}
	history->nr_eras = kept + 1 - history->eras;
}

/* A history of hours has to make do with longer eras, and then with one for the oldest. */
static noinline void make_room(struct sf_history *history, u64 now)
{
	u32 shift = USUAL_SHIFT;

	do {
		join_eras(history, now, shift);
	} while (history->nr_eras > SF_NR_ERAS - SF_NR_ERAS / 8 && shift--);
}

static void sum_slices(struct sf_history *history, u64 now)
{
	struct sf_era *era =
		&history->eras[history->nr_eras ? history->nr_eras - 1 : 0];
	struct sf_slice *slice =
		&history->slices[history->summed % SF_NR_SLICES];
	u32 i;

	for (i = 1; i <= SLICES_AT_ONCE; i++) {
		struct sf_slice *next =
			&history->slices[(history->summed + i) % SF_NR_SLICES];

		/* The start of a task's first run is a guess. */
		next->start = max(next->start, slice->start);
		if (!history->nr_eras ||
		    !may_last_until(era, next->start, now, USUAL_SHIFT)) {
			if (history->nr_eras == SF_NR_ERAS)
				make_room(history, now);
			era = &history->eras[history->nr_eras++];
			era->start = slice->start;
			memset(era->names, 0, sizeof(era->names));
		}
		add_to_era(era, slice->name,
			   (struct sf_era_part){ next->start - slice->start,
						 slice->start, next->start });
		slice = next;
	}
	history->summed += SLICES_AT_ONCE;
}

/* Makes room for more slices. */
void sf_history_age(struct sf_history *history, u64 now)
{
	WRITE_ONCE(history->sequence, history->sequence + 1);
	smp_wmb(); /* pairs with has_aged() */
	sum_slices(history, now);
	/* Pairs with seek(). */
	smp_store_release(&history->sequence, history->sequence + 1);
}

static __always_inline bool has_aged(const struct sf_rewind *rewind)
{
	smp_rmb(); /* pairs with sf_history_age() */
	return rewind->sequence % 2 ||
	       rewind->sequence != READ_ONCE(rewind->history->sequence);
}

static __always_inline void seek(struct sf_rewind *rewind)
{
	const struct sf_history *history = rewind->history;

	/* Pairs with sf_history_age(). */
	rewind->sequence = smp_load_acquire(&history->sequence);
	/* Pairs with sf_history_push(). */
	rewind->slice = smp_load_acquire(&history->count);
	rewind->summed = READ_ONCE(history->summed);
	rewind->nr_eras = READ_ONCE(history->nr_eras);
	rewind->next_start = U64_MAX;
}

/**
 * sf_rewind_begin() - prepare for sf_rewind_next()
 * @rewind: is filled in
 * @history: any CPU's
 * @open: who holds it now, and since when; that need not have been pushed yet
 * @from: the start of the span
 * @to: its end
 */
void sf_rewind_begin(struct sf_rewind *rewind, const struct sf_history *history,
		     struct sf_slice open, u64 from, u64 to)
{
	rewind->history = history;
	rewind->open = open;
	rewind->start = from;
	rewind->from = to;
	rewind->tries = 0;
	seek(rewind);
}

static noinline void seek_again(struct sf_rewind *rewind)
{
	u32 spins = MOST_SPINS;

	while (READ_ONCE(rewind->history->sequence) % 2 && spins--)
		cpu_relax();
	seek(rewind);
}

/* The stretch is what ended last before @rewind->to. Returns when that began. */
static __always_inline u64 step_back(struct sf_rewind *rewind)
{
	const struct sf_history *history = rewind->history;

	while (rewind->slice > rewind->summed) {
		const struct sf_slice *slice =
			&history->slices[--rewind->slice % SF_NR_SLICES];

		rewind->next_start = READ_ONCE(slice->start);
		rewind->name = READ_ONCE(slice->name);
		if (rewind->next_start < rewind->to)
			return rewind->next_start;
	}
	rewind->name = 0;
	while (rewind->nr_eras) {
		const struct sf_era *era = &history->eras[--rewind->nr_eras];

		rewind->era_end = rewind->next_start;
		rewind->next_start = READ_ONCE(era->start);
		if (rewind->next_start < rewind->to) {
			data_race(rewind->era = *era); /* see has_aged() */
			return rewind->next_start;
		}
	}
	rewind->era.names[0] = 0;
	return 0;
}

/* What lies within the stretch, if @part is spread evenly. */
static u64 time_within(const struct sf_rewind *rewind, struct sf_era_part part)
{
	u64 ns =
		sf_less(min(part.to, rewind->to), max(part.from, rewind->from));

	return ns ? mul_u64_u64_div_u64(part.ns, ns, part.to - part.from) : 0;
}

/* The stretch is only a part of its era. The times are scaled to fill it. */
static noinline void clip_era(struct sf_rewind *rewind)
{
	struct sf_era *era = &rewind->era;
	struct sf_era_part forgotten = { rewind->era_end - era->start,
					 era->start, rewind->era_end };
	u64 within[SF_ERA_NAMES], sum = 0;
	u32 i, count;

	for (i = 0; i < SF_ERA_NAMES && era->names[i]; i++) {
		forgotten.ns = sf_less(forgotten.ns, era->parts[i].ns);
		within[i] = time_within(rewind, era->parts[i]);
		sum += within[i];
	}
	sum += time_within(rewind, forgotten);
	for (count = i, i = 0; i < count; i++)
		era->parts[i].ns =
			min(era->parts[i].ns,
			    mul_u64_u64_div_u64(within[i],
						rewind->to - rewind->from,
						sum ?: 1));
}

/* Returns false after the last stretch. Together they are all of the span. */
bool sf_rewind_next(struct sf_rewind *rewind)
{
	u64 began;

	rewind->to = rewind->from;
	if (rewind->to <= rewind->start)
		return false;
	if (rewind->open.start < rewind->to) {
		rewind->name = rewind->open.name;
		rewind->from = max(rewind->open.start, rewind->start);
		return true;
	}
	for (began = step_back(rewind); unlikely(has_aged(rewind));
	     began = step_back(rewind)) {
		if (++rewind->tries > MOST_TRIES) {
			rewind->name = 0;
			rewind->era.names[0] = 0;
			began = 0;
			break;
		}
		seek_again(rewind);
	}
	rewind->from = max(began, rewind->start);
	if (unlikely(!rewind->name) && rewind->era.names[0] &&
	    (began < rewind->from || rewind->to < rewind->era_end))
		clip_era(rewind);
	return true;
}

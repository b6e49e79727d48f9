/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trail divides the time from the start of the session by role, state and culprit,
 * in a few cells. It belongs to whoever may change its task; see critical.h.
 *
 * When all cells are taken, the least gives way, and its time keeps only its state.
 * So that light newcomers do not just displace each other, they are let in one at a
 * time, each after enough has been turned away for the one before it to have grown.
 *
 * Most cells soon stand still, such as those of the shell that started a benchmark. Two
 * trails that have the same base differ only in cells that one of them has touched
 * since, so a wakeup copies no others.
 */
#ifndef _SCHEDFLOW_FLOW_TRAIL_H
#define _SCHEDFLOW_FLOW_TRAIL_H

#include <schedflow/elapsed.h>

#include "store/names.h"
#include "store/util.h"

#define SF_TRAIL_CELLS 40
#define SF_TRAIL_REFUSED 4

/* In sf_trail.touched, after the cells' bits. */
#define SF_OVERFLOW_TOUCHED BIT(SF_TRAIL_CELLS)

/* Copied by assignment, which costs less than memcpy() at this size. */
struct sf_four_words {
	u64 words[4];
};

struct sf_trail {
	u64 until; /* the start, plus all that has been added */
	u64 asleep_ns; /* of that */
	u64 layout; /* a hash of how @keys came about; 0 if there are none */
	u64 base; /* a hash of all cells when @layout last changed; likewise */
	u64 touched; /* since then: a bit for each cell */
	u64 count;
	union {
		u64 ns[SF_TRAIL_CELLS];
		struct sf_four_words ns_by_four[SF_TRAIL_CELLS / 4];
	};
	u64 keys[SF_TRAIL_CELLS]; /* 0 from @count on; a sweep reads them at any time */
	/* Stale unless all cells are taken. */
	struct sf_trail_overflow {
		u64 least_ns; /* of the cells that the last newcomer has left */
		u64 refused_ns; /* since then */
		u64 state_ns[SF_NR_STATES];
		/* The latest such keys, which so need no search; or 0. */
		u64 refused[SF_TRAIL_REFUSED];
	} overflow;
};

static __always_inline u64 sf_trail_key(u32 role, enum sf_state state,
					u32 culprit)
{
	return role | (u64)culprit << SF_NAME_ID_BITS |
	       (u64)state << 2 * SF_NAME_ID_BITS;
}

static inline struct sf_critical_part sf_trail_part(u64 key, u64 ns)
{
	return (struct sf_critical_part){
		.role = key % BIT(SF_NAME_ID_BITS),
		.culprit = (key >> SF_NAME_ID_BITS) % BIT(SF_NAME_ID_BITS),
		.state = key >> 2 * SF_NAME_ID_BITS,
		.ns = ns,
	};
}

void sf_trail_clear(struct sf_trail *trail, u64 start);
void sf_trail_add_slow(struct sf_trail *trail, u64 key, u8 *hint, u64 ns);
void sf_trail_copy_all(struct sf_trail *to, const struct sf_trail *from);
void sf_trail_use_names(const struct sf_trail *trail, struct sf_names *names,
			u32 *room);

/* *@hint is the cell that had @key last time. The caller moves @trail->until on. */
static __always_inline void sf_trail_add(struct sf_trail *trail, u64 key,
					 u8 *hint, u64 ns)
{
	u32 cell = *hint;

	if (!ns)
		return;
	if (likely(trail->keys[cell] == key)) {
		trail->ns[cell] += ns;
		trail->touched |= BIT(cell);
	} else {
		sf_trail_add_slow(trail, key, hint, ns);
	}
}

static __always_inline void sf_trail_copy(struct sf_trail *to,
					  const struct sf_trail *from)
{
	u64 cell, cells = to->touched | from->touched;

	to->until = from->until;
	to->asleep_ns = from->asleep_ns;
	to->touched = from->touched;
	if (unlikely(to->base != from->base)) {
		sf_trail_copy_all(to, from);
		return;
	}
	if (unlikely(cells & SF_OVERFLOW_TOUCHED)) {
		to->overflow = from->overflow;
		cells -= SF_OVERFLOW_TOUCHED;
	}
	for (; cells; cells &= cells - 1) {
		cell = __ffs(cells);
		to->ns[cell] = from->ns[cell];
	}
}

/* Offset by the start of the session, and so only for comparing. */
static __always_inline u64 sf_trail_awake(const struct sf_trail *trail)
{
	return trail->until - trail->asleep_ns;
}

#endif /* _SCHEDFLOW_FLOW_TRAIL_H */

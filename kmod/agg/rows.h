/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows, their keys, and how a probe reaches them. A row is updated between
 * sf_*_row() and sf_row_done(), with interrupts off, and one row at a time.
 */
#ifndef _SCHEDFLOW_AGG_ROWS_H
#define _SCHEDFLOW_AGG_ROWS_H

#include <schedflow/hist.h>

#include "agg/agg.h"

struct sf_hist {
	u64 buckets[SF_HIST_BUCKETS];
};

#define SF_NR_ROLE_HISTS SF_HIST_FLOW

struct sf_role_sums {
	u64 state_ns[SF_NR_STATES];
	u64 switches;
	u64 preemptions;
	u64 yields;
	u64 migrations;
	u64 migrated_ns;
	u64 charged_ns[SF_NR_WAITS]; /* the waits that have culprits */
	u64 still_waiting;
	u64 still_waiting_ns;
};

/* The sums of every row are an array of u64, for sf_row_add_up(). */
struct sf_role_row {
	struct sf_row head;
	struct sf_role_sums sums;
	struct sf_traits traits;
	struct sf_hist hists[SF_NR_ROLE_HISTS];
	/* What was charged to (other). It is here so that it always has room. */
	u64 other_ns[SF_NR_WAITS];
};

struct sf_edge_sums {
	u64 count;
	u64 handbacks;
	u64 sleep_ns;
	u64 waking_ns;
	u64 queue_ns;
	/* The two kinds of evidence in struct sf_backlog_record. */
	u64 busy;
	u64 repeats;
};

struct sf_edge_row {
	struct sf_row head;
	struct sf_edge_sums sums;
	struct sf_wakeup_sums decisions;
};

struct sf_culprit_row {
	struct sf_row head;
	u64 wait_ns[SF_NR_WAITS];
};

struct sf_counts_row {
	struct sf_row head;
	struct sf_count_sums sums;
};

struct sf_preemption_row {
	struct sf_row head;
	struct sf_preemption_sums sums;
};

/*
 * The states in which a hop does not run; the rest of its time is run. Those
 * after the usual ones are rare, and are touched only in flows that have them.
 */
#define SF_NR_OFF_STATES (SF_NR_STATES - SF_WAKING)
#define SF_NR_USUAL_STATES (SF_YIELD - SF_WAKING)

static __always_inline u32 sf_off_index(enum sf_state state)
{
	return state - SF_WAKING;
}

static inline enum sf_state sf_off_state(u32 index)
{
	return SF_WAKING + index;
}

struct sf_hop_sums {
	u64 total_ns;
	u64 off_ns[SF_NR_OFF_STATES];
};

struct sf_flow_row {
	struct sf_row head;
	u64 floor; /* no sum: the least of the slowest; set under the lock */
	struct sf_hist hist;
	struct sf_hop_sums hops[];
};

#define SF_WORST_PER_PATH 3

/* They follow the hops of the shared row, whose lock guards them. */
static inline struct sf_worst_record *sf_worst_slot(struct sf_flow_row *row,
						    u32 nr_hops, u32 slot)
{
	return (void *)&row->hops[nr_hops] + slot * SF_WORST_SIZE(nr_hops);
}

struct sf_band_sums {
	u64 count;
	u64 unnoted; /* samples of which some note is in no part */
	u64 migrated; /* samples in which some hop did */
	u64 migrated_ns;
};

struct sf_band_row {
	struct sf_row head;
	u64 floor; /* no sum: see sf_keep_if_worst() */
	struct sf_band_sums sums;
	struct sf_hop_sums hops[];
};

struct sf_part_sums {
	u64 count;
	u64 ns;
};

struct sf_part_row {
	struct sf_row head;
	struct sf_part_sums sums;
};

/*
 * The subject of a note: a hop, a kind and a value. The first kinds are those
 * of enum sf_wait, and their value is a culprit. The others have two values, as
 * in struct sf_waits_record; their parts all belong to a path's lowest band.
 */
#define SF_NOTE_MOVE SF_NR_WAITS
#define SF_NOTE_PAIR (SF_NR_WAITS + 1)

#define SF_NOTE_VALUE_BITS 24
#define SF_NOTE_HOP_SHIFT 27
#define SF_NOTE_HALF (1U << SF_NOTE_VALUE_BITS / 2)

static inline u32 sf_note_pair(u32 first, u32 second)
{
	return first * SF_NOTE_HALF + second;
}

static inline u32 sf_note(u32 hop, u32 kind, u32 value)
{
	return hop << SF_NOTE_HOP_SHIFT | kind << SF_NOTE_VALUE_BITS | value;
}

static inline u32 sf_note_hop(u32 note)
{
	return note >> SF_NOTE_HOP_SHIFT;
}

static inline u32 sf_note_kind(u32 note)
{
	return (note & (BIT(SF_NOTE_HOP_SHIFT) - 1)) >> SF_NOTE_VALUE_BITS;
}

static inline u32 sf_note_value(u32 note)
{
	return note & (BIT(SF_NOTE_VALUE_BITS) - 1);
}

/*
 * A key is a tag and three ids, and is never 0. The tag is the table, plus the
 * kind for a flow. A path of two roles fits in one key; a longer one names the
 * roles before its last two by the id of a prefix, which is built likewise.
 *
 * A band's key is that of its path, with its bucket between tag and ids. A
 * part's is its tag, its band's place in the arena, and a note.
 */
#define SF_KEY_BITS 17
#define SF_KEY_MAX_ID ((1UL << SF_KEY_BITS) - 1)
#define SF_KEY_BAND_SHIFT (3 * SF_KEY_BITS)
#define SF_KEY_TAG_SHIFT 60
#define SF_KEY_BAND_MASK GENMASK(SF_KEY_TAG_SHIFT - 1, SF_KEY_BAND_SHIFT)
#define SF_KEY_PLACE_SHIFT 32
#define SF_TAG_FLOW SF_NR_TABLES

static_assert(SF_TAG_FLOW + SF_NR_FLOW_KINDS <= 1 << (64 - SF_KEY_TAG_SHIFT),
	      "a key has no room for so many tags");

/* The most that a part's key can address. */
#define SF_MOST_FOR_BANDS \
	(sizeof(u64) << (SF_KEY_TAG_SHIFT - SF_KEY_PLACE_SHIFT))

static inline u64 sf_key(u64 tag, u64 prefix, u64 first, u64 second)
{
	return tag << SF_KEY_TAG_SHIFT | prefix << 2 * SF_KEY_BITS |
	       second << SF_KEY_BITS | first;
}

static inline u64 sf_band_key(u64 path_key, u64 bucket)
{
	return path_key | (bucket + 1) << SF_KEY_BAND_SHIFT;
}

static inline u32 sf_key_bucket(u64 band_key)
{
	return ((band_key & SF_KEY_BAND_MASK) >> SF_KEY_BAND_SHIFT) - 1;
}

static inline u32 sf_key_tag(u64 key)
{
	return key >> SF_KEY_TAG_SHIFT;
}

static inline u32 sf_key_prefix(u64 key)
{
	return key >> 2 * SF_KEY_BITS & SF_KEY_MAX_ID;
}

static inline u32 sf_key_first(u64 key)
{
	return key & SF_KEY_MAX_ID;
}

static inline u32 sf_key_second(u64 key)
{
	return key >> SF_KEY_BITS & SF_KEY_MAX_ID;
}

/* The flow that stands for every path without a row. It has one hop. */
#define SF_KEY_OTHER_FLOW sf_key(SF_TAG_FLOW + SF_FLOW_END, 0, SF_ROLE_OTHER, 0)

/* The id of a prefix that found no room, and of all that extend it. */
#define SF_NO_PREFIX SF_KEY_MAX_ID

void sf_rows_reserve_other(struct sf_agg *agg);
void sf_rows_twin_other(struct sf_agg_cpu *cpu);
struct sf_row *sf_row_find(const struct sf_agg *agg, u64 key);
struct sf_row *sf_row_slow(struct sf_agg_cpu *cpu, u64 key, u32 nr_hops);
struct sf_row *sf_row_try(struct sf_agg_cpu *cpu, u64 key, u32 nr_hops);
u64 sf_part_key(const struct sf_agg *agg, struct sf_band_row *band, u32 note);
bool sf_add_wait(struct sf_agg_cpu *cpu, u64 key, u64 ns);
u32 sf_prefix_id(struct sf_agg *agg, u32 prefix, u32 first, u32 second);
u64 sf_prefix_key(const struct sf_agg *agg, u32 id);
void sf_row_add_up(const struct sf_row *shared, size_t offset, void *sums,
		   size_t size);

/* Adds @member of the shared row @row, and of all its twins, to *@sums. */
#define sf_add_up(row, type, member, sums) \
	sf_row_add_up(row, offsetof(type, member), sums, sizeof(*(sums)))

static __always_inline u64 sf_key_hash(u64 key, u32 shift)
{
	return key * GOLDEN_RATIO_64 >> shift;
}

/* A role's key is its id, which needs no hashing. */
static __always_inline struct sf_row **sf_recent(struct sf_agg_cpu *cpu,
						 u64 key)
{
	if (sf_key_tag(key) == SF_TABLE_ROLE)
		return &cpu->recent[key % ARRAY_SIZE(cpu->recent)];
	return &cpu->recent[sf_key_hash(key, 64 - SF_RECENT_BITS)];
}

static __always_inline void *sf_row_get(struct sf_agg_cpu *cpu, u64 key,
					u32 nr_hops)
{
	struct sf_row *row = *sf_recent(cpu, key);

	return likely(row->key == key) ? row : sf_row_slow(cpu, key, nr_hops);
}

/* For the rows that have no (other): NULL if there is no room. */
static __always_inline void *sf_row_if_room(struct sf_agg_cpu *cpu, u64 key,
					    u32 nr_hops)
{
	struct sf_row *row = *sf_recent(cpu, key);

	return likely(row->key == key) ? row : sf_row_try(cpu, key, nr_hops);
}

static inline struct sf_row *sf_shared_row(struct sf_row *row)
{
	return row->lock ? row : row->shared;
}

void sf_row_unlock(struct sf_row *row);

static __always_inline void sf_row_done(struct sf_row *row)
{
	if (unlikely(row->lock))
		sf_row_unlock(row);
}

static __always_inline struct sf_role_row *sf_role_row(struct sf_agg_cpu *cpu,
						       u32 role)
{
	return sf_row_get(cpu, sf_key(SF_TABLE_ROLE, 0, role, 0), 0);
}

static __always_inline struct sf_edge_row *sf_edge_row(struct sf_agg_cpu *cpu,
						       u32 waker, u32 wakee)
{
	return sf_row_get(cpu, sf_key(SF_TABLE_EDGE, 0, waker, wakee), 0);
}

/* NULL if there is no room. */
static __always_inline struct sf_culprit_row *
sf_culprit_row(struct sf_agg_cpu *cpu, u32 victim, u32 culprit)
{
	u64 key = sf_key(SF_TABLE_CULPRIT, 0, victim, culprit);

	return sf_row_if_room(cpu, key, 0);
}

static __always_inline void sf_hist_add(struct sf_hist *hist, u64 ns)
{
	hist->buckets[sf_hist_bucket(ns)]++;
}

#endif /* _SCHEDFLOW_AGG_ROWS_H */

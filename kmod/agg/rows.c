// SPDX-License-Identifier: GPL-2.0
/* Finds and makes rows. Everything here may run inside a probe. */
#include "agg/rows.h"

/* One less than a prime, so that no short cycle of keys keeps one from its turn. */
#define LOOK_AGAIN 250

static enum sf_table_id table_of(u64 key)
{
	u32 tag = sf_key_tag(key);

	if (tag < SF_TAG_FLOW)
		return tag;
	return key & SF_KEY_BAND_MASK ? SF_TABLE_BAND : SF_TABLE_FLOW;
}

static size_t row_size(enum sf_table_id table, u32 nr_hops)
{
	switch (table) {
	case SF_TABLE_ROLE:
		return sizeof(struct sf_role_row);
	case SF_TABLE_EDGE:
		return sizeof(struct sf_edge_row);
	case SF_TABLE_CULPRIT:
		return sizeof(struct sf_culprit_row);
	case SF_TABLE_FLOW:
		return sizeof(struct sf_flow_row) +
		       nr_hops * sizeof(struct sf_hop_sums) +
		       SF_WORST_PER_PATH * SF_WORST_SIZE(nr_hops);
	case SF_TABLE_BAND:
		return sizeof(struct sf_band_row) +
		       nr_hops * sizeof(struct sf_hop_sums);
	case SF_TABLE_PREEMPTION:
		return sizeof(struct sf_preemption_row);
	case SF_TABLE_COUNTS:
		return sizeof(struct sf_counts_row);
	case SF_TABLE_PREFIX:
		return sizeof(struct sf_row);
	default:
		return sizeof(struct sf_part_row);
	}
}

static u64 other_key(enum sf_table_id table)
{
	if (table == SF_TABLE_FLOW)
		return SF_KEY_OTHER_FLOW;
	return sf_key(table, 0, SF_ROLE_OTHER,
		      table == SF_TABLE_ROLE ? 0 : SF_ROLE_OTHER);
}

static const enum sf_counter other_counter[] = {
	[SF_TABLE_ROLE] = SF_COUNT_OTHER_ROLES,
	[SF_TABLE_EDGE] = SF_COUNT_OTHER_EDGES,
	[SF_TABLE_FLOW] = SF_COUNT_OTHER_FLOWS,
};

/* @link is the field of @row that chains this list. */
static void push(struct sf_row **list, struct sf_row *row, struct sf_row **link)
{
	do {
		*link = READ_ONCE(*list);
	} while (cmpxchg(list, *link, row) != *link);
}

/* Without a row, *@free is the slot where it belongs, or NULL if none is near. */
static __always_inline struct sf_row *probe(const struct sf_agg *agg, u64 key,
					    struct sf_row ***free)
{
	u64 slot = sf_key_hash(key, agg->index_shift), i;

	for (i = 0; i < SF_MAX_PROBES; i++) {
		struct sf_row *row;

		*free = &agg->index[(slot + i) & (U64_MAX >> agg->index_shift)];
		/* Ordered by its address after the cmpxchg() that set it. */
		row = READ_ONCE(**free);
		if (!row || row->key == key)
			return row;
	}
	*free = NULL;
	return NULL;
}

struct sf_row *sf_row_find(const struct sf_agg *agg, u64 key)
{
	struct sf_row **free;

	return probe(agg, key, &free);
}

/* Adds the key's shared row to @list, unless another CPU is first. */
static struct sf_row *add_to(struct sf_agg *agg, struct sf_row **list, u64 key,
			     u32 nr_hops)
{
	struct sf_arena *arena = &agg->tables[table_of(key)].arena;
	struct sf_row *fresh = NULL, *row, **free;

	do {
		row = probe(agg, key, &free);
		if (row || !free)
			return row;
		fresh = fresh ?:
				sf_arena_take(arena,
					      row_size(table_of(key), nr_hops));
		if (!fresh)
			return sf_row_find(agg, key);
		fresh->key = key;
		fresh->lock =
			&agg->locks[(free - agg->index) % SF_NR_ROW_LOCKS].lock;
	} while (cmpxchg(free, NULL, fresh));
	push(list, fresh, &fresh->next);
	return fresh;
}

static struct sf_row *add_root(struct sf_agg *agg, u64 key, u32 nr_hops)
{
	if (sf_key_prefix(key) == SF_NO_PREFIX)
		return NULL;
	return add_to(agg, &agg->tables[table_of(key)].rows, key, nr_hops);
}

u64 sf_part_key(const struct sf_agg *agg, struct sf_band_row *band, u32 note)
{
	const void *shared = sf_shared_row(&band->head);
	u64 place = (shared - agg->tables[SF_TABLE_BAND].arena.base) / 8;
	enum sf_table_id table = sf_note_kind(note) == SF_NOTE_PAIR ?
					 SF_TABLE_HOP_PAIR :
					 SF_TABLE_PART;

	return sf_key(table, 0, 0, 0) | place << SF_KEY_PLACE_SHIFT | note;
}

static struct sf_row *band_of_part(const struct sf_agg *agg, u64 key)
{
	u64 place = (key & (BIT(SF_KEY_TAG_SHIFT) - 1)) >> SF_KEY_PLACE_SHIFT;

	return agg->tables[SF_TABLE_BAND].arena.base + place * 8;
}

static noinline struct sf_row *add_shared(struct sf_agg *agg, u64 key,
					  u32 nr_hops)
{
	u64 path_key = key & ~SF_KEY_BAND_MASK;
	struct sf_row *parent;

	switch (table_of(key)) {
	case SF_TABLE_PART:
	case SF_TABLE_HOP_PAIR:
		parent = band_of_part(agg, key);
		break;
	case SF_TABLE_BAND:
		parent = sf_row_find(agg, path_key);
		if (!parent)
			parent = add_root(agg, path_key, nr_hops);
		break;
	default:
		return add_root(agg, key, nr_hops);
	}
	return parent ? add_to(agg, &parent->children, key, nr_hops) : NULL;
}

void sf_rows_reserve_other(struct sf_agg *agg)
{
	enum sf_table_id table;

	for (table = 0; table < ARRAY_SIZE(other_counter); table++)
		add_shared(agg, other_key(table), 1);
}

/* The slot of the key's twin, the free slot where it belongs, or NULL. */
static struct sf_twin_slot *twin_slot(struct sf_agg_cpu *cpu, u64 key)
{
	u64 first = sf_key_hash(key, cpu->twin_shift), i;

	for (i = 0; i < SF_MAX_PROBES; i++) {
		struct sf_twin_slot *slot =
			&cpu->twins[(first + i) & (U64_MAX >> cpu->twin_shift)];

		if (!slot->key || slot->key == key)
			return slot;
	}
	return NULL;
}

static struct sf_row *add_twin(struct sf_agg_cpu *cpu,
			       struct sf_twin_slot *slot, struct sf_row *shared,
			       u32 nr_hops)
{
	struct sf_row *twin;

	if (!slot || !cpu->twins_left)
		return NULL;
	twin = sf_arena_take(&cpu->pool,
			     row_size(table_of(shared->key), nr_hops));
	if (!twin)
		return NULL;

	twin->key = shared->key;
	twin->shared = shared;
	push(&shared->twin, twin, &twin->twin);
	slot->key = twin->key;
	slot->row = twin;
	cpu->twins_left--;
	return twin;
}

static struct sf_row *lock_shared(struct sf_agg_cpu *cpu, struct sf_row *row)
{
	sf_count(cpu, SF_COUNT_SHARED);
	raw_spin_lock(row->lock);
	/* sparse cannot follow it to sf_row_done(). */
	__release(row->lock);
	return row;
}

static noinline struct sf_row *look_up(struct sf_agg_cpu *cpu, u64 key,
				       u32 nr_hops,
				       struct sf_twin_slot *twinless)
{
	struct sf_twin_slot *slot = twin_slot(cpu, key);
	struct sf_row *shared, *twin = slot ? slot->row : NULL;

	if (!twin) {
		shared = sf_row_find(cpu->agg, key) ?:
				 add_shared(cpu->agg, key, nr_hops);
		twin = shared ? add_twin(cpu, slot, shared, nr_hops) : NULL;
		if (!twin) {
			*twinless = (struct sf_twin_slot){ key, shared };
			return shared ? lock_shared(cpu, shared) : NULL;
		}
	}
	*sf_recent(cpu, key) = twin;
	return twin;
}

static __always_inline struct sf_row *try_row(struct sf_agg_cpu *cpu, u64 key,
					      u32 nr_hops)
{
	struct sf_twin_slot *twinless =
		&cpu->twinless[sf_key_hash(key, 64 - SF_TWINLESS_BITS)];

	if (twinless->key == key) {
		if (twinless->row)
			return lock_shared(cpu, twinless->row);
		/* Look again at times: another CPU may have had its last room. */
		if (cpu->rowless_trust--)
			return NULL;
		cpu->rowless_trust = LOOK_AGAIN;
		twinless->key = 0;
	}
	return look_up(cpu, key, nr_hops, twinless);
}

/* The result may be a locked shared row, or NULL. */
struct sf_row *sf_row_try(struct sf_agg_cpu *cpu, u64 key, u32 nr_hops)
{
	return try_row(cpu, key, nr_hops);
}

/* So that a flood leaves each CPU its own (other). */
void sf_rows_twin_other(struct sf_agg_cpu *cpu)
{
	enum sf_table_id table;

	for (table = 0; table < ARRAY_SIZE(other_counter); table++)
		add_twin(cpu, twin_slot(cpu, other_key(table)),
			 sf_row_find(cpu->agg, other_key(table)), 1);
}

/* Never fails: a key that finds no room gets the row of (other). */
struct sf_row *sf_row_slow(struct sf_agg_cpu *cpu, u64 key, u32 nr_hops)
{
	struct sf_row *row = try_row(cpu, key, nr_hops);

	if (row)
		return row;
	sf_count(cpu, other_counter[table_of(key)]);
	return sf_row_if_room(cpu, other_key(table_of(key)), 1);
}

/* For a table of struct sf_part_row. Returns false if there is no room. */
bool sf_add_wait(struct sf_agg_cpu *cpu, u64 key, u64 ns)
{
	struct sf_part_row *row = sf_row_if_room(cpu, key, 0);

	if (!row)
		return false;
	row->sums.count++;
	row->sums.ns += ns;
	sf_row_done(&row->head);
	return true;
}

void sf_row_unlock(struct sf_row *row)
{
	__acquire(row->lock);
	raw_spin_unlock(row->lock);
}

/* A prefix's id is its place in the arena, from 1. */
u32 sf_prefix_id(struct sf_agg *agg, u32 prefix, u32 first, u32 second)
{
	struct sf_row *base = agg->tables[SF_TABLE_PREFIX].arena.base;
	u64 key = sf_key(SF_TABLE_PREFIX, prefix, first, second);
	struct sf_row **free;
	struct sf_row *row = probe(agg, key, &free) ?: add_shared(agg, key, 0);

	return row ? row - base + 1 : SF_NO_PREFIX;
}

u64 sf_prefix_key(const struct sf_agg *agg, u32 id)
{
	const struct sf_row *base = agg->tables[SF_TABLE_PREFIX].arena.base;

	return base[id - 1].key;
}

/* May sleep. Takes no lock: while tracing runs, it may see a sample half added. */
void sf_row_add_up(const struct sf_row *shared, size_t offset, void *sums,
		   size_t size)
{
	const struct sf_row *row;
	u64 *to = sums;
	size_t i;

	for (row = shared; row; row = READ_ONCE(row->twin)) {
		const u64 *from = (const void *)row + offset;

		for (i = 0; i < size / sizeof(u64); i++)
			to[i] += READ_ONCE(from[i]);
		sf_give_way();
	}
}

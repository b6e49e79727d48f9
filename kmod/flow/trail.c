// SPDX-License-Identifier: GPL-2.0
/* What changes the keys of a trail. */
#include "flow/trail.h"

/* A light key gets a cell once so many times the least cell has been turned away. */
#define PATIENCE 8

static_assert(BIT(64 - 2 * SF_NAME_ID_BITS) >= SF_NR_STATES);

void sf_trail_clear(struct sf_trail *trail, u64 start)
{
	while (trail->count)
		WRITE_ONCE(trail->keys[--trail->count], 0);
	trail->layout = 0;
	trail->base = 0;
	trail->touched = 0;
	trail->until = start;
	trail->asleep_ns = 0;
}

void sf_trail_copy_all(struct sf_trail *to, const struct sf_trail *from)
{
	u64 i, count = from->count;

	if (to->layout != from->layout)
		for (i = 0; i < max(to->count, count); i++)
			WRITE_ONCE(to->keys[i], from->keys[i]);
	for (i = 0; 4 * i < count; i++)
		to->ns_by_four[i] = from->ns_by_four[i];
	if (count == SF_TRAIL_CELLS)
		to->overflow = from->overflow;
	to->layout = from->layout;
	to->base = from->base;
	to->count = count;
}

/* @cell has a new key. The old base stands for all that has not been touched. */
static void renew_hashes(struct sf_trail *trail, u32 cell)
{
	u64 cells = (trail->touched | BIT(cell)) & ~SF_OVERFLOW_TOUCHED;
	u64 hash;
	u32 state;

	trail->layout = sf_mix(sf_mix(trail->layout, trail->keys[cell]), cell);
	hash = sf_mix(sf_mix(trail->base, trail->layout), cells);
	for (; cells; cells &= cells - 1)
		hash = sf_mix(hash, trail->ns[__ffs(cells)]);
	if (trail->count == SF_TRAIL_CELLS) {
		hash = sf_mix(hash, trail->overflow.least_ns);
		for (state = 0; state < SF_NR_STATES; state++)
			hash = sf_mix(hash, trail->overflow.state_ns[state]);
	}
	trail->base = hash;
	trail->touched = 0;
}

static void add_to_overflow(struct sf_trail *trail, u64 key, u64 ns)
{
	trail->overflow.state_ns[sf_trail_part(key, ns).state] += ns;
}

/* Returns the cell that it has emptied. */
static u32 evict(struct sf_trail *trail)
{
	u64 next_least_ns = U64_MAX;
	u32 i, least = 0;

	for (i = 1; i < SF_TRAIL_CELLS; i++) {
		next_least_ns =
			min(next_least_ns, max(trail->ns[i], trail->ns[least]));
		if (trail->ns[i] < trail->ns[least])
			least = i;
	}
	add_to_overflow(trail, trail->keys[least], trail->ns[least]);
	trail->overflow.least_ns = next_least_ns;
	trail->overflow.refused_ns = 0;
	memset(trail->overflow.refused, 0, sizeof(trail->overflow.refused));
	return least;
}

static __always_inline bool was_refused(const struct sf_trail *trail, u64 key)
{
	u32 i;

	if (trail->count < SF_TRAIL_CELLS)
		return false;
	for (i = 0; i < SF_TRAIL_REFUSED; i++)
		if (trail->overflow.refused[i] == key)
			return true;
	return false;
}

static void note_refusal(struct sf_trail_overflow *overflow, u64 key)
{
	u32 i;

	for (i = SF_TRAIL_REFUSED - 1; i; i--)
		overflow->refused[i] = overflow->refused[i - 1];
	overflow->refused[0] = key;
}

void sf_trail_add_slow(struct sf_trail *trail, u64 key, u8 *hint, u64 ns)
{
	struct sf_trail_overflow *overflow = &trail->overflow;
	bool is_absent = was_refused(trail, key);
	u32 count = trail->count;
	u64 cell;

	/* The oldest cells are the likeliest to stand still. */
	for (cell = is_absent ? 0 : count; cell--;) {
		if (trail->keys[cell] == key) {
			trail->ns[cell] += ns;
			trail->touched |= BIT(cell);
			*hint = cell;
			return;
		}
	}
	if (count < SF_TRAIL_CELLS) {
		cell = count;
		trail->count = count + 1;
		if (count + 1 == SF_TRAIL_CELLS)
			memset(overflow, 0, sizeof(*overflow));
	} else if (ns >= overflow->least_ns ||
		   overflow->refused_ns + ns >= PATIENCE * overflow->least_ns) {
		cell = evict(trail);
	} else {
		if (!is_absent)
			note_refusal(overflow, key);
		overflow->refused_ns += ns;
		add_to_overflow(trail, key, ns);
		trail->touched |= SF_OVERFLOW_TOUCHED;
		return;
	}
	WRITE_ONCE(trail->keys[cell], key);
	trail->ns[cell] = ns;
	renew_hashes(trail, cell);
	*hint = cell;
}

static void use_name(struct sf_names *names, u32 id, u32 *room)
{
	if (id && *room && !sf_name_is_fresh(names, sf_name_slot(names, id)))
		*room -= sf_name_use(names, id);
}

/*
 * For a sweep: keeps up to *@room names that nothing else uses. The trail may be
 * changing. A name that goes for either reason later shows as (other).
 */
void sf_trail_use_names(const struct sf_trail *trail, struct sf_names *names,
			u32 *room)
{
	struct sf_critical_part part;
	u32 cell;

	for (cell = 0; cell < SF_TRAIL_CELLS; cell++) {
		part = sf_trail_part(READ_ONCE(trail->keys[cell]), 0);
		if (!part.role)
			return;
		use_name(names, part.role, room);
		use_name(names, part.culprit, room);
	}
}

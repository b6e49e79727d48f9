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
	trail->until = start;
	trail->asleep_ns = 0;
}

void sf_trail_copy_keys(struct sf_trail *to, const struct sf_trail *from)
{
	u32 i, count = max(to->count, from->count);

	for (i = 0; i < count; i++)
		WRITE_ONCE(to->keys[i], from->keys[i]);
	to->layout = from->layout;
	to->count = from->count;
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
	return least;
}

void sf_trail_add_slow(struct sf_trail *trail, u64 key, u8 *hint, u64 ns)
{
	struct sf_trail_overflow *overflow = &trail->overflow;
	u32 cell, count = trail->count;

	for (cell = 0; cell < count; cell++) {
		if (trail->keys[cell] == key) {
			trail->ns[cell] += ns;
			*hint = cell;
			return;
		}
	}
	if (count < SF_TRAIL_CELLS) {
		trail->count = count + 1;
		if (count + 1 == SF_TRAIL_CELLS)
			memset(overflow, 0, sizeof(*overflow));
	} else if (ns >= overflow->least_ns ||
		   overflow->refused_ns + ns >= PATIENCE * overflow->least_ns) {
		cell = evict(trail);
	} else {
		overflow->refused_ns += ns;
		add_to_overflow(trail, key, ns);
		return;
	}
	WRITE_ONCE(trail->keys[cell], key);
	trail->ns[cell] = ns;
	trail->layout =
		(trail->layout ^ trail->layout >> 32 ^ key) * GOLDEN_RATIO_64 +
		cell;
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

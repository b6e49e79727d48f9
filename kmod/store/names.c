// SPDX-License-Identifier: GPL-2.0
#include "store/names.h"

/* Pinned names may take one part in this many of the dictionary. */
#define PINNED_PART 4

/* @names is zeroed, and @capacity is a power of two. Free it in any case. */
int sf_names_init(struct sf_names *names, u32 capacity)
{
	raw_spin_lock_init(&names->lock);
	names->capacity = capacity;
	names->epoch = 1;
	names->end = 1; /* no name has the id 0 */
	names->chains = vzalloc(capacity * sizeof(*names->chains));
	names->slots = vzalloc(capacity * sizeof(*names->slots));
	return names->chains && names->slots ? 0 : -ENOMEM;
}

void sf_names_free(struct sf_names *names)
{
	vfree(names->slots);
	vfree(names->chains);
}

static u32 hash_text(const char *text)
{
	u64 hash = 0;

	while (*text)
		hash = (hash + (u8)*text++) * GOLDEN_RATIO_64;
	return hash >> 32;
}

static u32 *chain_of(const struct sf_names *names, u32 hash)
{
	return &names->chains[hash & (names->capacity - 1)];
}

static u32 mark(const struct sf_names *names, struct sf_name *name)
{
	/* Pairs with sf_name_is_fresh(). */
	smp_store_release(&name->used_in, READ_ONCE(names->epoch));
	return name->id;
}

/* Without the lock, a chain can lead astray. That only makes this miss. */
static struct sf_name *find(const struct sf_names *names, const char *text,
			    u32 hash, bool is_locked, u32 *steps)
{
	u32 slot = READ_ONCE(*chain_of(names, hash));

	for (*steps = 0; slot && *steps < SF_MAX_PROBES; ++*steps) {
		struct sf_name *name = &names->slots[slot];

		if ((is_locked || sf_name_is_fresh(names, name)) &&
		    name->hash == hash && !strcmp(name->text, text))
			return name;
		slot = READ_ONCE(name->next);
	}
	return NULL;
}

static u32 insert(struct sf_names *names, const char *text, u32 hash)
{
	u32 slot = names->first_free ?: names->end;
	struct sf_name *name = &names->slots[slot];

	if (slot == names->capacity)
		return 0;
	if (names->first_free)
		names->first_free = name->next;
	else
		WRITE_ONCE(names->end, slot + 1);
	WRITE_ONCE(names->count, names->count + 1);

	name->id = name->id ?
			   (name->id + names->capacity) % BIT(SF_NAME_ID_BITS) :
			   slot;
	name->hash = hash;
	WRITE_ONCE(name->flags[0], false);
	WRITE_ONCE(name->flags[1], false);
	strscpy_pad(name->text, text, sizeof(name->text));
	WRITE_ONCE(name->next, *chain_of(names, hash));
	WRITE_ONCE(*chain_of(names, hash), slot);
	return mark(names, name);
}

/**
 * sf_names_add() - find or add a name, and mark it as used
 * @names: the dictionary
 * @text: the name; it fits in SF_NAME_SIZE
 * @may_use_reserve: whether it may have one of the last sixteenth of the slots
 *
 * Return: its id, or 0 if there is no room.
 */
u32 sf_names_add(struct sf_names *names, const char *text, bool may_use_reserve)
{
	u32 steps, id = 0, hash = hash_text(text);
	struct sf_name *name = find(names, text, hash, false, &steps);
	unsigned long flags;

	if (name)
		return name->id;
	raw_spin_lock_irqsave(&names->lock, flags);
	name = find(names, text, hash, true, &steps);
	if (name) {
		id = mark(names, name);
	} else {
		WRITE_ONCE(names->nr_asked, names->nr_asked + 1);
		if (steps < SF_MAX_PROBES &&
		    (may_use_reserve ||
		     names->count < names->capacity / 16 * 15))
			id = insert(names, text, hash);
	}
	raw_spin_unlock_irqrestore(&names->lock, flags);
	return id;
}

/* The slow path of sf_name_use() and sf_name_pin(). */
bool sf_name_mark(struct sf_names *names, u32 id, bool pin)
{
	struct sf_name *name = sf_name_slot(names, id);
	unsigned long flags;
	bool is_kept;

	if (pin && READ_ONCE(names->nr_pinned) >= names->capacity / PINNED_PART)
		return false;
	raw_spin_lock_irqsave(&names->lock, flags);
	is_kept = name->used_in && name->id == id;
	if (is_kept)
		mark(names, name);
	if (is_kept && pin && !name->is_pinned) {
		WRITE_ONCE(names->nr_pinned, names->nr_pinned + 1);
		/* Pairs with sf_name_pin(). */
		smp_store_release(&name->is_pinned, true);
	}
	raw_spin_unlock_irqrestore(&names->lock, flags);
	return is_kept;
}

static void remove_if_unused(struct sf_names *names, u32 slot)
{
	struct sf_name *name = &names->slots[slot];
	u32 *link = chain_of(names, name->hash);

	if (!name->used_in || name->used_in == names->epoch || name->is_pinned)
		return;
	while (*link != slot)
		link = &names->slots[*link].next;
	WRITE_ONCE(*link, name->next);
	WRITE_ONCE(name->used_in, 0);
	WRITE_ONCE(name->next, names->first_free);
	names->first_free = slot;
	WRITE_ONCE(names->count, names->count - 1);
}

/**
 * sf_names_prune() - remove the names that were not used in this epoch
 * @names: the dictionary
 *
 * Context: may sleep. Every CPU has had interrupts on since the epoch began.
 */
void sf_names_prune(struct sf_names *names)
{
	unsigned long flags;
	u32 slot;

	for (slot = 1; slot < READ_ONCE(names->end); slot++) {
		raw_spin_lock_irqsave(&names->lock, flags);
		remove_if_unused(names, slot);
		WRITE_ONCE(names->nr_asked, 0);
		raw_spin_unlock_irqrestore(&names->lock, flags);
		sf_give_way();
	}
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The dictionary that gives each name an id. Any context but NMI may use it.
 *
 * Whoever looks a name up, or makes a row with it, marks it as used in the
 * present epoch. A sweep starts a new epoch, and at its end removes the names
 * that nobody has marked since. The slot then gets a new id, so an id that was
 * kept too long names nothing, and never something else.
 */
#ifndef _SCHEDFLOW_STORE_NAMES_H
#define _SCHEDFLOW_STORE_NAMES_H

#include <schedflow/records.h>

#include "store/arena.h"

/* The first name that is added stands for all that find no room. */
#define SF_OTHER 1

/* Two ids and a little more fit in one word. */
#define SF_NAME_ID_BITS 30

struct sf_name {
	u32 id; /* its slot, plus a multiple of the capacity */
	u32 used_in; /* an epoch; 0 in a free slot */
	u32 hash;
	u32 next; /* the slot after it in its chain, or among the free */
	bool is_pinned;
	bool flags[2]; /* the user's; each is set once, by any CPU */
	char text[SF_NAME_SIZE];
};

struct sf_names {
	struct sf_name *slots;
	u32 *chains;
	u32 capacity;
	u32 epoch;
	/*
	 * Guards all changes. Innermost, and taken with interrupts off. A name
	 * of the present epoch cannot change, so it is read without.
	 */
	raw_spinlock_t lock ____cacheline_aligned;
	u32 end; /* of the slots that were ever used */
	u32 first_free;
	u32 count;
	u32 nr_pinned;
	u32 nr_asked; /* new names since the last sweep, with room or without */
};

/* What one more name adds to the dictionary's size. */
#define SF_NAME_COST (sizeof(struct sf_name) + sizeof(u32))

int sf_names_init(struct sf_names *names, u32 capacity);
void sf_names_free(struct sf_names *names);
u32 sf_names_add(struct sf_names *names, const char *text,
		 bool may_use_reserve);
bool sf_name_mark(struct sf_names *names, u32 id, bool pin);
void sf_names_prune(struct sf_names *names);

static inline struct sf_name *sf_name_slot(const struct sf_names *names, u32 id)
{
	return &names->slots[id & (names->capacity - 1)];
}

/* If so, it stays at least for as long as the caller has interrupts off. */
static inline bool sf_name_is_fresh(const struct sf_names *names,
				    const struct sf_name *name)
{
	/* Pairs with the release in mark(). */
	return smp_load_acquire(&name->used_in) == READ_ONCE(names->epoch);
}

/* Marks @id as used. Returns false if its name has gone. */
static inline bool sf_name_use(struct sf_names *names, u32 id)
{
	const struct sf_name *name = sf_name_slot(names, id);

	return (sf_name_is_fresh(names, name) && name->id == id) ||
	       sf_name_mark(names, id, false);
}

/* Keeps @id for good. Returns SF_OTHER if it has gone, or too many are kept. */
static inline u32 sf_name_pin(struct sf_names *names, u32 id)
{
	const struct sf_name *name = sf_name_slot(names, id);

	/* Pairs with the release in sf_name_mark(). */
	if (!id || (smp_load_acquire(&name->is_pinned) && name->id == id))
		return id;
	return sf_name_mark(names, id, true) ? id : SF_OTHER;
}

/* @id is in use. */
static inline void sf_name_flag(struct sf_names *names, u32 id, bool which)
{
	bool *flag = &sf_name_slot(names, id)->flags[which];

	if (!READ_ONCE(*flag))
		WRITE_ONCE(*flag, true);
}

static inline const char *sf_name_text(struct sf_names *names, u32 id)
{
	return sf_name_slot(names, sf_name_use(names, id) ? id : SF_OTHER)->text;
}

#endif /* _SCHEDFLOW_STORE_NAMES_H */

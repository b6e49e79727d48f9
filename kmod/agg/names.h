/* SPDX-License-Identifier: GPL-2.0 */
/* The dictionary that gives each role's name an id. It only ever grows. */
#ifndef _SCHEDFLOW_AGG_NAMES_H
#define _SCHEDFLOW_AGG_NAMES_H

#include <schedflow/records.h>

#include "agg/arena.h"

/* Which kinds of task have had a name. Each is set once, by any CPU. */
struct sf_name_bearers {
	bool user;
	bool kernel;
};

/*
 * Needs no lock. A name is copied to @text, and then published by a cmpxchg()
 * of its id into @index, which is never more than half full.
 */
struct sf_names {
	struct sf_arena text; /* SF_NAME_SIZE bytes for each id */
	struct sf_name_bearers *bearers; /* by id */
	u32 *index;
	u32 mask;
};

/* What one more name adds to the dictionary's size. */
#define SF_NAME_COST \
	(SF_NAME_SIZE + sizeof(struct sf_name_bearers) + 2 * sizeof(u32))

int sf_names_init(struct sf_names *names, u32 capacity);
void sf_names_free(struct sf_names *names);
u32 sf_names_find(const struct sf_names *names, const char *name);
u32 sf_names_add(struct sf_names *names, const char *name);

/* One more than the highest id. Some ids lost a race, and name no role. */
static inline u32 sf_names_end(const struct sf_names *names)
{
	return READ_ONCE(names->text.used) / SF_NAME_SIZE;
}

static inline const char *sf_name(const struct sf_names *names, u32 id)
{
	return names->text.base + (size_t)id * SF_NAME_SIZE;
}

static inline void sf_name_is_borne(struct sf_names *names, u32 id,
				    bool by_kernel)
{
	struct sf_name_bearers *bearers = &names->bearers[id];
	bool *kind = by_kernel ? &bearers->kernel : &bearers->user;

	if (!READ_ONCE(*kind))
		WRITE_ONCE(*kind, true);
}

static inline u32 sf_name_flags(const struct sf_names *names, u32 id)
{
	return (READ_ONCE(names->bearers[id].user) ? SF_NAME_OF_USER : 0) |
	       (READ_ONCE(names->bearers[id].kernel) ? SF_NAME_OF_KERNEL : 0);
}

#endif /* _SCHEDFLOW_AGG_NAMES_H */

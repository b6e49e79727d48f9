/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share while a snapshot is being taken. */
#ifndef _SCHEDFLOW_SNAPSHOT_PARTS_H
#define _SCHEDFLOW_SNAPSHOT_PARTS_H

#include "flow/paths.h"
#include "snapshot/records.h"

/* What is known of the name in one slot of the dictionary. */
struct sf_listed_role {
	u32 id; /* 0 unless it has a NAME record; then no record may use it */
	struct sf_role_record *record; /* while the roles are being listed */
	u64 life_ns, sleep_ns;
};

struct sf_snapshot {
	struct sf_records *list;
	struct sf_engine *engine;
	struct sf_store *store;
	u64 now;
	struct sf_rows rows[SF_NR_STORE_TABLES]; /* as it began */
	struct sf_listed_role *roles;
	u32 nr_roles;
	struct sf_hist hist; /* scratch, too big for the stack */
};

/* Returns NULL for a role that has gone, or is newer than the snapshot. */
static inline struct sf_listed_role *sf_listed(const struct sf_snapshot *snap,
					       u32 role)
{
	u32 slot = role & (snap->store->names.capacity - 1);

	if (!role || slot >= snap->nr_roles || snap->roles[slot].id != role)
		return NULL;
	return &snap->roles[slot];
}

/* Returns a zeroed array for kvfree(); or NULL, and then the snapshot fails. */
static inline void *sf_scratch(struct sf_snapshot *snap, size_t count,
			       size_t size)
{
	void *array = sf_alloc_array(count + 1, size);

	if (!array)
		snap->list->err = -ENOMEM;
	return array;
}

static inline struct sf_row *sf_find(const struct sf_snapshot *snap,
				     const struct sf_key *key)
{
	return sf_row_find(&snap->store->indexes[snap->store->nr_sweeps & 1],
			   key);
}

/* One record of a flat table, until it is in the list. */
struct sf_entry {
	void *record;
	const struct sf_row *row; /* may be NULL */
	struct sf_missed_record missed;
	u64 order;
};

struct sf_entries {
	struct sf_entry *items; /* each has its zeroed record already */
	size_t count;
};

/* What a table adds to its rows. Either may be NULL. */
struct sf_table_extras {
	/* May change the entries, and add one for each name, role's row and CPU. */
	void (*complete)(struct sf_snapshot *snap, struct sf_entries *entries);
	/* Appends the records that follow the entry's. */
	void (*follow)(struct sf_snapshot *snap, const struct sf_entry *entry);
};

/* roles.c */
extern const struct sf_table_extras sf_role_extras, sf_culprit_extras;

/* edges.c */
extern const struct sf_table_extras sf_edge_extras;
void sf_snapshot_backlogs(struct sf_snapshot *snap);

/* elapsed.c */
extern const struct sf_table_extras sf_cpu_extras, sf_run_extras;
void sf_snapshot_critical_paths(struct sf_snapshot *snap);

/* paths.c */
void sf_snapshot_paths(struct sf_snapshot *snap);

struct sf_turned_path {
	struct sf_row *row;
	u32 turn; /* the row's hop that is first in @roles */
	/* What makes two paths equal; compared as bytes. */
	struct {
		u32 kind;
		u32 nr_hops;
		u32 roles[SF_MAX_PATH];
	} id;
};

/* A run of equal paths. */
struct sf_path_group {
	const struct sf_turned_path *paths;
	u32 nr_paths;
	u64 count;
	u64 total_ns;
	u64 p50_ns;
	u64 longest_rank; /* of the samples that it has kept whole */
};

/* buckets.c: room for the sums of one group at a time. */
struct sf_merger *sf_merger_create(struct sf_snapshot *snap);
void sf_merger_free(struct sf_merger *merger);
void sf_weigh_group(struct sf_merger *merger, struct sf_path_group *group);
void sf_add_group(struct sf_merger *merger, struct sf_path_group *group,
		  u64 first_edge_count);

/* slowest.c. The list is freed with kvfree(). */
struct sf_slowest *sf_slowest_create(struct sf_snapshot *snap);
void sf_slowest_consider(struct sf_slowest *slowest,
			 struct sf_path_group *group);
void sf_slowest_add(struct sf_slowest *slowest);

#endif /* _SCHEDFLOW_SNAPSHOT_PARTS_H */

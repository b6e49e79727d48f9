/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from any bytes to a value. It owns both, and neither moves. */
#ifndef SCHEDFLOW_UTIL_MAP_H
#define SCHEDFLOW_UTIL_MAP_H

#include <stddef.h>

/* Starts zeroed. */
struct map {
	struct lh_table *table;
};

/* Returns the key's value, or NULL. */
void *map_find(const struct map *map, const void *key, size_t key_size);

/* Returns a zeroed value for a key that the map does not have yet. */
void *map_add(struct map *map, const void *key, size_t key_size,
	      size_t value_size);

static inline void *map_find_or_add(struct map *map, const void *key,
				    size_t key_size, size_t value_size)
{
	return map_find(map, key, key_size) ?:
		       map_add(map, key, key_size, value_size);
}

void map_free(struct map *map);

#endif /* SCHEDFLOW_UTIL_MAP_H */

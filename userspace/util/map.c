// SPDX-License-Identifier: GPL-2.0
#include <json-c/linkhash.h>
#include <linux/types.h>
#include <stdlib.h>
#include <string.h>

#include "util/map.h"
#include "util/memory.h"

#define FIRST_SIZE 256

/* An entry is one allocation: this, the value, and the key's bytes. */
struct key {
	const char *bytes;
	size_t size;
};

static unsigned long hash_key(const void *data)
{
	const struct key *key = data;
	__u64 hash = 0;

	for (size_t at = 0; at < key->size; at += sizeof(hash)) {
		size_t left = key->size - at;
		__u64 word = 0;

		memcpy(&word, key->bytes + at,
		       left < sizeof(word) ? left : sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return hash;
}

static int keys_equal(const void *left, const void *right)
{
	const struct key *a = left, *b = right;

	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

static void free_entry(struct lh_entry *entry)
{
	free(lh_entry_k(entry));
}

void *map_find(const struct map *map, const void *key, size_t key_size)
{
	const struct key wanted = { key, key_size };
	void *value;

	if (map->table && lh_table_lookup_ex(map->table, &wanted, &value))
		return value;
	return NULL;
}

void *map_add(struct map *map, const void *key, size_t key_size,
	      size_t value_size)
{
	struct key *entry =
		must_have(calloc(1, sizeof(*entry) + value_size + key_size));
	char *value = (char *)(entry + 1);

	entry->bytes = memcpy(value + value_size, key, key_size);
	entry->size = key_size;
	if (!map->table)
		map->table = must_have(lh_table_new(FIRST_SIZE, free_entry,
						    hash_key, keys_equal));
	return must_have(lh_table_insert(map->table, entry, value) ? NULL :
								     value);
}

void map_free(struct map *map)
{
	if (map->table)
		lh_table_free(map->table);
	map->table = NULL;
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Walks lists of records, which may come from a hostile file. */
#ifndef SCHEDFLOW_READER_RECORDING_RECORDS_H
#define SCHEDFLOW_READER_RECORDING_RECORDS_H

#include <schedflow/tables.h>
#include <stdbool.h>

#include "reader/recording/format.h"
#include "util/memory.h"

/* The flat table whose rows are records of @type; or NULL. */
const struct sf_table *table_of_record(__u32 type);

/* Checks that @list consists of records, none shorter than its type ever was. */
int records_check(const struct buffer *list);

/* Also checks that they are one whole snapshot of an ABI that we know. */
int records_check_snapshot(const struct buffer *list);

/**
 * records_widen() - give each record of a checked list today's layout
 * @list: is replaced. If it starts with BEGIN, that says how many states it has.
 * @lacks: by type, gets a bit for each 64-bit field that was filled with zeros
 *
 * Return: 0, or -1 with the error set.
 */
int records_widen(struct buffer *list, __u64 lacks[SF_NR_RECORD_TYPES]);

/* Only for a checked list. Returns the first after NULL, NULL after the last. */
const struct sf_record *records_next(const struct buffer *list,
				     const struct sf_record *record);

/* Appends a record that ends in two texts, and sets its size in @start. */
void records_append_pair(struct buffer *list, struct sf_record *start,
			 size_t start_size, const char *first,
			 const char *second);

/* Returns the text after @first; or NULL, if either does not end in @record. */
const char *records_second_text(const struct sf_record *record,
				const char *first);

/* Names and values. Those that come from a recording are escaped. */
struct pair {
	char *name;
	char *value;
};

struct pairs {
	struct pair *items;
	size_t count;
};

/* Adds the pair in an OPTION or INFO record. */
int pairs_add(struct pairs *pairs, const struct sf_record *record);

/* Adds copies of both, as they are. */
void pairs_push(struct pairs *pairs, const char *name, const char *value);

/* Returns the last value that @name was given, or @fallback. */
const char *pairs_get(const struct pairs *pairs, const char *name,
		      const char *fallback);
void pairs_free(struct pairs *pairs);

#endif /* SCHEDFLOW_READER_RECORDING_RECORDS_H */

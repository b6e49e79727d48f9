/* SPDX-License-Identifier: GPL-2.0 */
/* Walks lists of records, which may come from a hostile file. */
#ifndef SCHEDFLOW_RECORDING_RECORDS_H
#define SCHEDFLOW_RECORDING_RECORDS_H

#include <stdbool.h>

#include "recording/format.h"
#include "util/memory.h"

/* Checks that @list consists of records, none too short for its type. */
int records_check(const struct buffer *list);

/* Also checks that they are one whole snapshot of an ABI that we know. */
int records_check_snapshot(const struct buffer *list);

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

#endif /* SCHEDFLOW_RECORDING_RECORDS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* A growing list of records. It is built in task context, and may sleep. */
#ifndef _SCHEDFLOW_AGG_RECORDS_H
#define _SCHEDFLOW_AGG_RECORDS_H

#include "agg/rows.h"

/* Starts zeroed. After a failure, @err is set and appending does nothing. */
struct sf_records {
	void *data;
	size_t size;
	size_t capacity;
	u64 count;
	int err;
};

void *sf_records_append(struct sf_records *list, enum sf_record_type type,
			size_t size);
void sf_records_copy(struct sf_records *list, enum sf_record_type type,
		     const struct sf_record *record, size_t size);
void sf_records_add_option(struct sf_records *list, const char *name,
			   const char *value);
void sf_records_add_hist(struct sf_records *list, enum sf_hist_id id,
			 const struct sf_hist *hist, u64 sum_ns);
void sf_records_end(struct sf_records *list);
void sf_records_free(struct sf_records *list);

/* Appends *@record, whose head need not be filled in. */
#define sf_records_add(list, type, record) \
	sf_records_copy(list, type, (const void *)(record), sizeof(*(record)))

static inline const void *sf_record_next(const struct sf_record *record)
{
	return (const void *)record + record->size;
}

/* As kvcalloc() and sort(), but these let other tasks in. */
void *sf_alloc_array(size_t count, size_t size);
void sf_sort(void *array, size_t count, size_t size, cmp_func_t compare);

/* For sf_sort(): puts the larger first. */
static inline int sf_descending(u64 a, u64 b)
{
	return (a < b) - (a > b);
}

/* Sums that were read one after another may be a sample apart. */
static inline u64 sf_less(u64 sum, u64 part)
{
	return sum > part ? sum - part : 0;
}

#endif /* _SCHEDFLOW_AGG_RECORDS_H */

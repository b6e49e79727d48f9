/* SPDX-License-Identifier: GPL-2.0 */
/* A growing list of records. It is built in task context, and may sleep. */
#ifndef _SCHEDFLOW_SNAPSHOT_RECORDS_H
#define _SCHEDFLOW_SNAPSHOT_RECORDS_H

#include "task/engine.h"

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

#endif /* _SCHEDFLOW_SNAPSHOT_RECORDS_H */

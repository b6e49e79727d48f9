// SPDX-License-Identifier: GPL-2.0
#include "snapshot/records.h"

/* Of memory that is copied without giving way. */
#define PIECE SZ_16K

static int grow(struct sf_records *list, size_t needed)
{
	size_t at, capacity = max_t(size_t, SZ_16K, needed + needed / 2);
	void *data = sf_alloc_array(capacity, 1);

	if (!data)
		return -ENOMEM;
	for (at = 0; at < list->size; at += PIECE) {
		memcpy(data + at, list->data + at,
		       min_t(size_t, list->size - at, PIECE));
		sf_give_way();
	}
	kvfree(list->data);
	list->data = data;
	list->capacity = capacity;
	return 0;
}

/* Returns a zeroed record that is valid until the next append, or NULL. */
void *sf_records_append(struct sf_records *list, enum sf_record_type type,
			size_t size)
{
	struct sf_record *record;

	sf_give_way();
	size = round_up(size, sizeof(u64));
	if (!list->err && list->size + size > list->capacity)
		list->err = grow(list, list->size + size);
	if (list->err)
		return NULL;

	record = list->data + list->size;
	record->type = type;
	record->size = size;
	list->size += size;
	list->count++;
	return record;
}

void sf_records_copy(struct sf_records *list, enum sf_record_type type,
		     const struct sf_record *record, size_t size)
{
	struct sf_record *copy = sf_records_append(list, type, size);

	if (copy)
		memcpy(copy + 1, record + 1, size - sizeof(*record));
}

void sf_records_add_option(struct sf_records *list, const char *name,
			   const char *value)
{
	size_t name_size = strlen(name) + 1, value_size = strlen(value) + 1;
	struct sf_option_record *record;

	record = sf_records_append(list, SF_RECORD_OPTION,
				   sizeof(*record) + name_size + value_size);
	if (!record)
		return;
	memcpy(record->text, name, name_size);
	memcpy(record->text + name_size, value, value_size);
}

/* An empty histogram gets no record. */
void sf_records_add_hist(struct sf_records *list, enum sf_hist_id id,
			 const struct sf_hist *hist, u64 sum_ns)
{
	struct sf_hist_record *record;
	u32 i, used = 0;

	for (i = 0; i < SF_HIST_BUCKETS; i++)
		used += !!hist->buckets[i];
	if (!used)
		return;

	record = sf_records_append(list, SF_RECORD_HIST,
				   sizeof(*record) + used * sizeof(u64));
	if (!record)
		return;
	record->id = id;
	record->sum_ns = sum_ns;
	for (i = 0; i < SF_HIST_BUCKETS; i++) {
		if (!hist->buckets[i])
			continue;
		record->entries[record->nr_entries++] =
			sf_hist_entry(i, hist->buckets[i]);
		record->count += hist->buckets[i];
	}
}

void sf_records_end(struct sf_records *list)
{
	const struct sf_end_record end = { .nr_records = list->count + 1 };

	sf_records_add(list, SF_RECORD_END, &end);
}

void sf_records_free(struct sf_records *list)
{
	kvfree(list->data);
}

// SPDX-License-Identifier: GPL-2.0
#include <schedflow/counts.h>
#include <stdlib.h>
#include <string.h>

#include "recording/records.h"
#include "util/message.h"
#include "util/text.h"

static size_t least_size(__u32 type)
{
	static const size_t sizes[] = {
		[SF_RECORD_BEGIN] = sizeof(struct sf_begin_record),
		[SF_RECORD_END] = sizeof(struct sf_end_record),
		[SF_RECORD_NAME] = sizeof(struct sf_name_record),
		[SF_RECORD_ROLE] = sizeof(struct sf_role_record),
		[SF_RECORD_EDGE] = sizeof(struct sf_edge_record),
		[SF_RECORD_CULPRIT] = sizeof(struct sf_culprit_record),
		[SF_RECORD_FLOW] = sizeof(struct sf_flow_record),
		[SF_RECORD_HOP] = sizeof(struct sf_hop_record),
		[SF_RECORD_HIST] = sizeof(struct sf_hist_record),
		[SF_RECORD_COUNTER] = sizeof(struct sf_counter_record),
		[SF_RECORD_FLOW_EVENT] = sizeof(struct sf_flow_event),
		[SF_RECORD_WAIT_EVENT] = sizeof(struct sf_wait_event),
		[SF_RECORD_FILE] = sizeof(struct sf_text_record),
		[SF_RECORD_SYMBOL] = sizeof(struct sf_text_record),
		[SF_RECORD_FRAMES] = sizeof(struct sf_frames_record),
		[SF_RECORD_STACK] = sizeof(struct sf_stack_record),
		[SF_RECORD_TRAITS] = sizeof(struct sf_traits_record),
		[SF_RECORD_TAIL] = sizeof(struct sf_tail_record),
		[SF_RECORD_TAIL_HOP] = sizeof(struct sf_hop_record),
		[SF_RECORD_HOP_CULPRIT] = sizeof(struct sf_hop_culprit_record),
		[SF_RECORD_MOVE... SF_RECORD_WASTE] =
			sizeof(struct sf_waits_record),
		[SF_RECORD_MIGRATED] = sizeof(struct sf_migrated_record),
		[SF_RECORD_WAKEUPS] = sizeof(struct sf_wakeups_record),
		[SF_RECORD_PREEMPTION] = sizeof(struct sf_preemption_record),
		[SF_RECORD_BACKLOG] = sizeof(struct sf_backlog_record),
		[SF_RECORD_WORST] = sizeof(struct sf_worst_record),
		[SF_RECORD_COUNTS] = sizeof(struct sf_counts_record),
		[SF_RECORD_TRIGGER] = sizeof(struct sf_worst_record),
	};

	if (type == RECORD_TALLY)
		return sizeof(struct tally_record);
	if (type == RECORD_USAGE)
		return sizeof(struct usage_record);
	if (type == RECORD_PLACE)
		return sizeof(struct place_record);
	if (type < ARRAY_SIZE(sizes) && sizes[type])
		return sizes[type];
	return sizeof(struct sf_record);
}

static bool frames_fit(const struct sf_frames_record *part)
{
	return part->nr_frames <= SF_MAX_USER_FRAMES &&
	       part->nr_frames * sizeof(__u64) <=
		       part->head.size - sizeof(*part);
}

int records_check(const struct buffer *list)
{
	size_t offset = 0;

	while (offset < list->size) {
		const struct sf_record *record = (void *)(list->data + offset);
		size_t left = list->size - offset;

		if (left < sizeof(*record) || record->size > left ||
		    record->size % 8 || record->size < least_size(record->type))
			return fail("a record has an impossible size");
		if (record->type == SF_RECORD_FRAMES &&
		    !frames_fit((const void *)record))
			return fail("a stack has an impossible depth");
		offset += record->size;
	}
	return 0;
}

const struct sf_record *records_next(const struct buffer *list,
				     const struct sf_record *record)
{
	size_t offset = 0;

	if (record)
		offset = (const char *)record - list->data + record->size;
	return offset < list->size ? (void *)(list->data + offset) : NULL;
}

int records_check_snapshot(const struct buffer *list)
{
	const struct sf_begin_record *begin = (void *)list->data;
	const struct sf_record *record = NULL;
	const struct sf_record *last = NULL;
	__u64 count = 0;

	if (records_check(list))
		return -1;
	while ((record = records_next(list, record))) {
		last = record;
		count++;
	}
	if (!last || begin->head.type != SF_RECORD_BEGIN ||
	    last->type != SF_RECORD_END)
		return fail("the snapshot lacks its first or last record");
	if (begin->abi != SF_ABI_VERSION)
		return fail(
			"the snapshot has ABI %u and this schedflow reads ABI %u; use the command that was built with the module",
			begin->abi, SF_ABI_VERSION);
	if (((const struct sf_end_record *)last)->nr_records != count)
		return fail("the snapshot's count of records is wrong");
	if (begin->now_ns < begin->start_ns)
		return fail("the snapshot ends before it starts");
	return 0;
}

void records_append_pair(struct buffer *list, struct sf_record *start,
			 size_t start_size, const char *first,
			 const char *second)
{
	size_t size = start_size + strlen(first) + strlen(second) + 2;

	start->size = (size + 7) & ~7UL;
	buffer_append(list, start, start_size);
	buffer_append(list, first, strlen(first) + 1);
	buffer_append(list, second, strlen(second) + 1);
	buffer_extend(list, start->size - size);
}

const char *records_second_text(const struct sf_record *record,
				const char *first)
{
	const char *end = (const char *)record + record->size;
	const char *gap = memchr(first, '\0', end - first);

	if (gap && memchr(gap + 1, '\0', end - gap - 1))
		return gap + 1;
	set_error("a text has no end");
	return NULL;
}

int pairs_add(struct pairs *pairs, const struct sf_record *record)
{
	const char *name = ((const struct sf_option_record *)record)->text;
	const char *value = records_second_text(record, name);
	struct pair *pair;

	if (!value)
		return -1;
	pair = ARRAY_PUSH(pairs->items, pairs->count);
	pair->name = text_escape(name);
	pair->value = text_escape(value);
	return 0;
}

void pairs_push(struct pairs *pairs, const char *name, const char *value)
{
	*ARRAY_PUSH(pairs->items, pairs->count) =
		(struct pair){ xstrdup(name), xstrdup(value) };
}

const char *pairs_get(const struct pairs *pairs, const char *name,
		      const char *fallback)
{
	for (size_t i = pairs->count; i--;)
		if (!strcmp(pairs->items[i].name, name))
			return pairs->items[i].value;
	return fallback;
}

void pairs_free(struct pairs *pairs)
{
	for (size_t i = 0; i < pairs->count; i++) {
		free(pairs->items[i].name);
		free(pairs->items[i].value);
	}
	free(pairs->items);
	*pairs = (struct pairs){};
}

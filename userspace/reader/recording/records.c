// SPDX-License-Identifier: GPL-2.0
#define SF_DEFINE_TABLES
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "reader/recording/records.h"
#include "util/message.h"
#include "util/text.h"

/* Of a recording whose BEGIN does not say. */
#define FIRST_NR_STATES 8
#define FIRST_LAST_TYPE SF_RECORD_COUNTS

struct shape {
	size_t least; /* when it was first released. This never changes. */
	size_t size; /* today; 0 if it ends in an array, and so cannot grow */
	size_t states; /* the offset of its times by state, or 0 */
};

#define SHAPE(least, type)                    \
	{                                     \
		least, sizeof(struct type), 0 \
	}
#define WITH_STATES(least, type)                                            \
	{                                                                   \
		least, sizeof(struct type), offsetof(struct type, state_ns) \
	}

const struct sf_table *table_of_record(__u32 type)
{
	for (int id = 0; id < SF_NR_TABLES; id++)
		if (sf_tables[id].record_type == type)
			return &sf_tables[id];
	return NULL;
}

static struct shape shape_of(__u32 type)
{
	static const struct shape shapes[SF_NR_RECORD_TYPES] = {
		[SF_RECORD_BEGIN] = SHAPE(56, sf_begin_record),
		[SF_RECORD_END] = SHAPE(16, sf_end_record),
		[SF_RECORD_NAME] = SHAPE(80, sf_name_record),
		[SF_RECORD_ROLE] = WITH_STATES(120, sf_role_record),
		[SF_RECORD_FLOW] = SHAPE(40, sf_flow_record),
		[SF_RECORD_HOP] = WITH_STATES(80, sf_hop_record),
		[SF_RECORD_HIST] = { sizeof(struct sf_hist_record) },
		[SF_RECORD_COUNTER] = SHAPE(48, sf_counter_record),
		[SF_RECORD_FLOW_EVENT] = SHAPE(112, sf_flow_event),
		[SF_RECORD_WAIT_EVENT] = SHAPE(56, sf_wait_event),
		[SF_RECORD_FILE] = { sizeof(struct sf_text_record) },
		[SF_RECORD_SYMBOL] = { sizeof(struct sf_text_record) },
		[SF_RECORD_FRAMES] = { sizeof(struct sf_frames_record) },
		[SF_RECORD_STACK] = SHAPE(48, sf_stack_record),
		[SF_RECORD_TRAITS] = SHAPE(96, sf_traits_record),
		[SF_RECORD_TAIL] = SHAPE(24, sf_tail_record),
		[SF_RECORD_TAIL_HOP] = WITH_STATES(80, sf_hop_record),
		[SF_RECORD_HOP_CULPRIT] = SHAPE(40, sf_hop_culprit_record),
		[SF_RECORD_HOP_CAUSE] = SHAPE(40, sf_hop_culprit_record),
		[SF_RECORD_HOP_MOVE] = SHAPE(40, sf_waits_record),
		[SF_RECORD_HOP_PAIR] = SHAPE(40, sf_waits_record),
		[SF_RECORD_MIGRATED] = SHAPE(24, sf_migrated_record),
		[SF_RECORD_WAKEUPS] = SHAPE(152, sf_wakeups_record),
		[SF_RECORD_BACKLOG] = SHAPE(56, sf_backlog_record),
		[SF_RECORD_WORST] = { sizeof(struct sf_worst_record) },
		[SF_RECORD_TRIGGER] = { sizeof(struct sf_worst_record) },
		[SF_RECORD_DELAYED] = { sizeof(struct sf_worst_record) },
		[SF_RECORD_MOMENT] = { sizeof(struct sf_moment_record) },
		[SF_RECORD_HOP_QUEUE] = SHAPE(48, sf_queue_record),
		[SF_RECORD_EJECTION] = SHAPE(856, sf_ejection_record),
		[SF_RECORD_START] = { sizeof(struct sf_start_record) },
		[SF_RECORD_CRITICAL] = { sizeof(struct sf_critical_record) },
		[SF_RECORD_MISSED] = SHAPE(24, sf_missed_record),
		[SF_RECORD_OPEN] = WITH_STATES(72, sf_open_record),
	};
	const struct sf_table *table = table_of_record(type);

	if (type < SF_NR_RECORD_TYPES && shapes[type].least)
		return shapes[type];
	/* Its keys, and one sum. */
	if (table)
		return (struct shape){ (sf_nr_keys(table) + 5) / 2 * 8UL,
				       table->record_size, 0 };
	if (type == RECORD_TALLY)
		return (struct shape)SHAPE(24, tally_record);
	if (type == RECORD_USAGE)
		return (struct shape)SHAPE(80, usage_record);
	if (type == RECORD_PLACE || type == RECORD_INLINED)
		return (struct shape){ .least = sizeof(struct place_record) };
	return (struct shape){ .least = sizeof(struct sf_record) };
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
		    record->size % 8 ||
		    record->size < shape_of(record->type).least)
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

/* Appends @size bytes, of which @nr_states times start at @shape's states. */
static size_t append_widened(struct buffer *list, const void *from, size_t size,
			     struct shape shape, size_t nr_states)
{
	size_t start = list->size, after = shape.states + nr_states * 8;

	if (shape.states && after <= size) {
		buffer_append(list, from, after);
		if (nr_states < SF_NR_STATES)
			buffer_extend(list, (SF_NR_STATES - nr_states) * 8);
		list->size = start + shape.states + SF_NR_STATES * 8UL;
		buffer_append(list, from + after, size - after);
	} else {
		buffer_append(list, from, size);
	}
	size = list->size - start;
	if (size < shape.size)
		buffer_extend(list, shape.size - size);
	return size;
}

static void append_slowest(struct buffer *list,
			   const struct sf_worst_record *flow, size_t nr_states)
{
	const struct shape shape = WITH_STATES(0, sf_worst_hop);
	size_t hop_size = shape.states + nr_states * 8;

	buffer_append(list, flow, sizeof(*flow));
	for (size_t at = sizeof(*flow); at + hop_size <= flow->head.size;
	     at += hop_size)
		append_widened(list, (const void *)flow + at, hop_size, shape,
			       nr_states);
}

int records_widen(struct buffer *list, __u64 lacks[SF_NR_RECORD_TYPES])
{
	struct sf_begin_record *begin = (void *)list->data;
	bool has_begin = list->size && begin->head.type == SF_RECORD_BEGIN;
	bool says = has_begin &&
		    begin->head.size >
			    offsetof(struct sf_begin_record, nr_states);
	size_t nr_states = says ? begin->nr_states : FIRST_NR_STATES;
	const struct sf_record *record = NULL;
	struct buffer wide = {};

	if (nr_states < FIRST_NR_STATES || nr_states > 32)
		return fail("the snapshot has an impossible number of states");
	while ((record = records_next(list, record))) {
		struct shape shape = shape_of(record->type);
		size_t start = wide.size, size = SIZE_MAX;

		if (record->type == SF_RECORD_WORST ||
		    record->type == SF_RECORD_DELAYED ||
		    record->type == SF_RECORD_TRIGGER)
			append_slowest(&wide, (const void *)record, nr_states);
		else
			size = append_widened(&wide, record, record->size,
					      shape, nr_states);
		((struct sf_record *)(wide.data + start))->size =
			wide.size - start;
		if (size < shape.size && record->type < SF_NR_RECORD_TYPES)
			lacks[record->type] |= ~0ULL << size / 8;
	}
	buffer_free(list);
	*list = wide;
	if (has_begin) {
		begin = (void *)list->data;
		begin->measured_states &= (1ULL << nr_states) - 1;
		begin->nr_states = SF_NR_STATES;
		begin->last_type = says ? begin->last_type : FIRST_LAST_TYPE;
	}
	return 0;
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

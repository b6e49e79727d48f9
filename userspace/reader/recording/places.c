// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <string.h>

#include "reader/recording/places.h"
#include "util/message.h"
#include "util/sort.h"
#include "util/text.h"

/* A FILE or SYMBOL record. */
struct label {
	__u64 key;
	const char *text;
};

struct labels {
	struct label *items;
	size_t count;
};

static __u64 label_key(__u32 type, __u64 id)
{
	return (__u64)type << SF_FRAME_OFFSET_BITS | id;
}

static const char *own(struct places *places, char *string)
{
	*ARRAY_PUSH(places->strings, places->nr_strings) = string;
	return string;
}

struct place *places_find(const struct places *places, __u64 frame)
{
	return ARRAY_FIND(places->items, places->count, frame);
}

static void collect_frames(struct places *places, const struct buffer *snapshot)
{
	const struct sf_record *record = NULL;
	__u64 *frames = NULL;
	size_t count = 0;

	while ((record = records_next(snapshot, record))) {
		const struct sf_frames_record *part = (const void *)record;

		if (record->type == SF_RECORD_FRAMES)
			for (__u32 i = 0; i < part->nr_frames; i++)
				*ARRAY_PUSH(frames, count) = part->frames[i];
	}
	count = sort_distinct(frames, count);
	for (size_t i = 0; i < count; i++)
		ARRAY_PUSH(places->items, places->count)->frame = frames[i];
	free(frames);
}

static int collect_labels(struct places *places, const struct buffer *snapshot,
			  struct labels *labels)
{
	const struct sf_record *record = NULL;

	while ((record = records_next(snapshot, record))) {
		const struct sf_text_record *text = (const void *)record;

		if (record->type != SF_RECORD_FILE &&
		    record->type != SF_RECORD_SYMBOL)
			continue;
		if (!memchr(text->text, '\0', record->size - sizeof(*text)))
			return fail("a file's or a symbol's name has no end");
		if (strlen(text->text) > PATH_MAX)
			return fail("a file's or a symbol's name is too long");
		*ARRAY_PUSH(labels->items, labels->count) = (struct label){
			label_key(record->type, text->id),
			own(places, text_escape(text->text)),
		};
	}
	ARRAY_SORT(labels->items, labels->count, compare_keys);
	for (size_t i = 1; i < labels->count; i++)
		if (labels->items[i].key == labels->items[i - 1].key)
			return fail("a file or a symbol has two names");
	return 0;
}

static int take_names(struct places *places, const struct buffer *names)
{
	const struct sf_record *record = NULL;

	while ((record = records_next(names, record))) {
		const struct place_record *named = (const void *)record;
		struct place *place = places_find(places, named->frame);
		const char *source = records_second_text(record, named->text);

		if (!source)
			return -1;
		if (!place || place_in_kernel(place))
			continue;
		if (record->type == RECORD_PLACE) {
			/* It replaces any earlier one. */
			free(place->inlined);
			*place = (struct place){ .frame = place->frame };
		} else if (place->nr_inlined < MAX_INLINED) {
			place = ARRAY_PUSH(place->inlined, place->nr_inlined);
			place->frame = named->frame;
			place->name = "(inlined)";
			place->is_inlined = true;
		} else {
			return fail("a frame has too many inlined functions");
		}
		if (*named->text)
			place->name = own(places, text_escape(named->text));
		if (*source) {
			place->source = own(places, text_escape(source));
			place->line = named->line;
		}
	}
	return 0;
}

static int label_place(struct places *places, const struct labels *labels,
		       struct place *place)
{
	__u64 offset = sf_frame_offset(place->frame);
	__u32 file = sf_frame_file(place->frame);
	const struct label *label;
	char *base;

	label = ARRAY_FIND(labels->items, labels->count,
			   place_in_kernel(place) ?
				   label_key(SF_RECORD_SYMBOL, offset) :
				   label_key(SF_RECORD_FILE, file));
	if (file == SF_FILE_NONE ||
	    (label && !strcmp(label->text, SF_ANONYMOUS_PATH))) {
		if (!place->name)
			place->name = own(places, xasprintf("0x%llx", offset));
		return 0;
	}
	if (!label)
		return fail("a frame's file or symbol has no name");
	if (place_in_kernel(place)) {
		place->name = label->text;
		return 0;
	}
	place->file = label->text;
	if (place->name)
		return 0;
	base = text_elide(basename(label->text), NAME_MAX);
	place->name = own(places, xasprintf("%s+0x%llx", base, offset));
	place->is_offset = true;
	free(base);
	return 0;
}

static void number_places(struct places *places)
{
	size_t number = 0;

	for (size_t i = 0; i < places->count; i++) {
		struct place *place = &places->items[i];

		place->number = number++;
		for (size_t j = 0; j < place->nr_inlined; j++) {
			place->inlined[j].number = number++;
			place->inlined[j].file = place->file;
		}
	}
}

int places_parse(struct places *places, const struct buffer *snapshot,
		 const struct buffer *names)
{
	struct labels labels = {};
	int result;

	collect_frames(places, snapshot);
	result = collect_labels(places, snapshot, &labels) ?:
			 take_names(places, names);
	for (size_t i = 0; !result && i < places->count; i++)
		result = label_place(places, &labels, &places->items[i]);
	number_places(places);
	free(labels.items);
	return result;
}

void places_free(struct places *places)
{
	for (size_t i = 0; i < places->nr_strings; i++)
		free(places->strings[i]);
	free(places->strings);
	for (size_t i = 0; i < places->count; i++)
		free(places->items[i].inlined);
	free(places->items);
}

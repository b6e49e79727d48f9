// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <schedflow/stacks.h>

#include "symbols/names/starts.h"
#include "symbols/names/worker.h"

static const struct sf_start_record *next_new(const struct pairs *known,
					      const struct buffer *snapshot,
					      const void *after)
{
	const struct sf_record *record = after;

	while ((record = records_next(snapshot, record))) {
		const struct sf_start_record *start = (const void *)record;

		if (record->type == SF_RECORD_START &&
		    !pairs_get(known, start->role, NULL))
			return start;
	}
	return NULL;
}

bool starts_are_new(const struct pairs *known, const struct buffer *snapshot)
{
	return next_new(known, snapshot, NULL);
}

static bool is_taken(const struct pairs *known, const char *name)
{
	for (size_t i = 0; i < known->count; i++)
		if (!strcmp(known->items[i].value, name))
			return true;
	return false;
}

/* The worker keeps each file by its @id. Without a name of its own, the offset stays. */
static void learn(struct pairs *known, struct worker *worker,
		  const struct sf_start_record *start, __u32 id)
{
	const struct code_file file = {
		.fd = -1,
		.folders = NO_FOLDERS,
		.ctime_ns = start->ctime_ns,
	};
	const char *colon = strrchr(start->role, ':');
	__u64 frame = sf_frame(id, start->offset);
	char name[SF_NAME_SIZE] = "";
	struct buffer places = {};

	if (colon &&
	    !worker_name(worker, &file, start->path, &frame, 1, &places) &&
	    places.size) {
		const struct place_record *place = (const void *)places.data;

		if (memchr(place->text, '\0',
			   place->head.size - sizeof(*place)) &&
		    *place->text)
			snprintf(name, sizeof(name), "%.*s:%.*s",
				 (int)(colon - start->role), start->role,
				 (int)strcspn(place->text + 1, "(") + 1,
				 place->text);
	}
	pairs_push(known, start->role,
		   *name && !is_taken(known, name) ? name : start->role);
	buffer_free(&places);
}

void starts_name(struct pairs *known, struct buffer *snapshot)
{
	const struct sf_start_record *start = NULL, *first = NULL;
	const struct sf_record *record = NULL;
	struct worker worker = {};
	__u32 id = 0;

	while ((start = next_new(known, snapshot, start))) {
		if (!first || first->ctime_ns != start->ctime_ns ||
		    strcmp(first->path, start->path) != 0) {
			first = start;
			id++;
		}
		learn(known, &worker, start, id);
	}
	worker_stop(&worker);

	while (known->count && (record = records_next(snapshot, record))) {
		struct sf_name_record *role = (void *)record;
		const char *name = record->type == SF_RECORD_NAME ?
					   pairs_get(known, role->name, NULL) :
					   NULL;

		if (name)
			snprintf(role->name, sizeof(role->name), "%s", name);
	}
}

// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "reader/recording/records.h"
#include "symbols/names/jits.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/sort.h"

/* A round of look-ups is followed by a rest that is this many times as long. */
#define REST_FACTOR 100

struct jit {
	__u64 id; /* items are sorted by it */
	struct code_file code;
	bool has_failed;
};

static int tmp_of(const struct code_file *code)
{
	return code->folders[code->folders[FOLDER_TMP] < 0 ? FOLDER_ROOT :
							     FOLDER_TMP];
}

static void note_successor(struct code_file *code, const struct code_file *next)
{
	struct jit_process *process = &code->process;

	if (process->pid == next->process.pid &&
	    process->start_ns < next->process.start_ns &&
	    (!process->successor_ns ||
	     process->successor_ns > next->process.start_ns) &&
	    folders_are_same(tmp_of(code), tmp_of(next)))
		process->successor_ns = next->process.start_ns;
}

void jits_add(struct jits *jits, __u32 id, struct code_file code)
{
	for (size_t i = 0; i < jits->count; i++) {
		note_successor(&jits->items[i].code, &code);
		note_successor(&code, &jits->items[i].code);
	}
	*ARRAY_PUSH(jits->items, jits->count) =
		(struct jit){ .id = id, .code = code };
}

static struct jit *jit_of(const struct jits *jits, __u64 frame)
{
	return ARRAY_FIND(jits->items, jits->count, sf_frame_file(frame));
}

static void append_changed(struct jits *jits, const struct buffer *answer,
			   struct buffer *places)
{
	const struct sf_record *record = NULL;

	while ((record = records_next(answer, record))) {
		const struct place_record *place = (const void *)record;
		__u32 sum = checksum(record, record->size), *known;

		if (record->type != RECORD_PLACE)
			continue;
		known = map_find_or_add(&jits->recorded, &place->frame,
					sizeof(place->frame), sizeof(*known));
		if (*known != sum)
			buffer_append(places, record, record->size);
		*known = sum;
	}
}

static bool name_batch(struct jits *jits, struct worker *worker,
		       const __u64 *frames, size_t count, struct buffer *places)
{
	struct jit *jit = jit_of(jits, frames[0]);
	struct buffer answer = {};

	if (jit->has_failed)
		return true;
	jit->has_failed =
		worker_name(worker, &jit->code, "", frames, count, &answer);
	if (jit->has_failed)
		message("perf-%u.map: %s; its frames get only addresses",
			jit->code.process.pid, last_error());
	append_changed(jits, &answer, places);
	buffer_free(&answer);
	return !jit->has_failed;
}

size_t jits_name(struct jits *jits, struct worker *worker,
		 const struct buffer *snapshot, bool is_last,
		 struct buffer *places)
{
	__u64 start_ns = monotonic_ns(), end_ns, *frames = NULL;
	const struct sf_record *record = NULL;
	size_t count = 0, nr_failed = 0;

	if (!jits->count || (!is_last && start_ns < jits->rest_until_ns))
		return 0;
	ARRAY_SORT(jits->items, jits->count, compare_keys);
	while ((record = records_next(snapshot, record))) {
		const struct sf_frames_record *part = (const void *)record;

		if (record->type != SF_RECORD_FRAMES)
			continue;
		for (__u32 i = 0; i < part->nr_frames; i++)
			if (jit_of(jits, part->frames[i]))
				*ARRAY_PUSH(frames, count) = part->frames[i];
	}
	count = sort_distinct(frames, count);
	for (size_t first = 0, size; first < count; first += size) {
		size = worker_batch_size(frames + first, count - first);
		nr_failed +=
			!name_batch(jits, worker, frames + first, size, places);
	}
	free(frames);
	end_ns = monotonic_ns();
	jits->rest_until_ns = end_ns + REST_FACTOR * (end_ns - start_ns);
	return nr_failed;
}

void jits_free(struct jits *jits)
{
	for (size_t i = 0; i < jits->count; i++)
		if (jits->items[i].code.fd >= 0)
			close(jits->items[i].code.fd);
	free(jits->items);
	map_free(&jits->recorded);
}

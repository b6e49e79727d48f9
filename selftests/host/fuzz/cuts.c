// SPDX-License-Identifier: GPL-2.0
/* Cuts a sound recording at every byte. Each cut shows its last whole interval. */
#include <string.h>

#include "input.h"
#include "reader/recording/reader.h"
#include "reader/recording/records.h"
#include "util/message.h"

struct whole {
	size_t nr_snapshots;
	const uint8_t *payload; /* of the last */
	size_t size;
};

static struct whole find_whole(const uint8_t *data, size_t size)
{
	size_t at = sizeof(struct recording_header);
	struct frame_header header;
	struct whole whole = {};

	for (; at + sizeof(header) <= size; at += header.size) {
		memcpy(&header, data + at, sizeof(header));
		at += sizeof(header);
		if (header.type == FRAME_SNAPSHOT && at + header.size <= size)
			whole = (struct whole){ whole.nr_snapshots + 1,
						data + at, header.size };
	}
	return whole;
}

static void check_cut(const uint8_t *data, size_t size)
{
	struct whole whole = find_whole(data, size);
	struct recording recording = {};
	const struct buffer *bytes = &recording.snapshot.bytes;
	__u64 lacks[SF_NR_RECORD_TYPES] = {};
	struct buffer wide = {};

	assert(!ftruncate(INPUT_FD, size));
	if (recording_read(&recording, INPUT_PATH, NULL)) {
		assert(!whole.nr_snapshots);
		assert(strstr(last_error(), "cut before its first whole"));
	} else {
		assert(recording.ending != RECORDING_COMPLETE);
		assert(recording.nr_snapshots == whole.nr_snapshots);
		buffer_append(&wide, whole.payload, whole.size);
		assert(!records_widen(&wide, lacks));
		assert(bytes->size == wide.size &&
		       !memcmp(bytes->data, wide.data, wide.size));
		buffer_free(&wide);
	}
	recording_free(&recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	store_input(data, size);
	for (size_t cut = size; cut-- > 1;)
		check_cut(data, cut);
	printf("%zu intervals\n", find_whole(data, size).nr_snapshots);
	return 0;
}

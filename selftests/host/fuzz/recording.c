// SPDX-License-Identifier: GPL-2.0
/* Reads a recording, and puts whatever opens through every format. */
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "util/message.h"
#include "views/export/formats.h"
#include "views/report/report.h"

/* Or hardly any change would get past them. */
static void mend_checksums(uint8_t *data, size_t size)
{
	size_t at = sizeof(struct recording_header);
	struct frame_header header;

	while (at + sizeof(header) <= size) {
		memcpy(&header, data + at, sizeof(header));
		at += sizeof(header);
		if (header.size <= size - at)
			header.payload_crc = checksum(data + at, header.size);
		header.header_crc = frame_header_checksum(&header);
		memcpy(data + at - sizeof(header), &header, sizeof(header));
		at += header.size;
	}
}

static void show(const struct window *window)
{
	static const char *const tables[] = { "roles", "hops", "intervals",
					      "migrations" };
	struct report_options options = { ALL_ROWS, .histograms = true };
	struct export_job job = { INPUT_PATH, .kind = DEFAULT_KIND };

	if (recording_read(&job.recording, INPUT_PATH, window)) {
		assert(*last_error());
	} else {
		report_text(&job.recording, &options);
		report_json(&job.recording, &options);
		export_folded(&job);
		export_perfetto(&job);
		export_dot(&job);
		for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
			job.table = tables[i];
			export_csv(&job);
		}
	}
	recording_free(&job.recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *copy = memcpy(malloc(size + 1), data, size);

	mend_checksums(copy, size);
	store_input(copy, size);
	free(copy);
	show(NULL);
	show(&(struct window){ .since_ns = 1000000000 });
	return 0;
}

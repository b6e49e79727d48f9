/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_READER_RECORDING_WRITER_H
#define SCHEDFLOW_READER_RECORDING_WRITER_H

#include <stdbool.h>

#include "reader/recording/records.h"

struct writer {
	const char *path;
	int fd;
	bool created; /* there was no such file before */
	__u64 size; /* of what was flushed */
	struct buffer pending;
	struct buffer info;
};

/* Leaves an old file as it is until the first flush. */
int writer_open(struct writer *writer, const char *path, bool overwrite);

/* Notes a fact, which goes before the next frame. */
void writer_info(struct writer *writer, const char *name, const char *value);
void writer_infos(struct writer *writer, const struct pairs *facts);
void writer_frame(struct writer *writer, enum frame_type type,
		  const struct buffer *payload);

/* Adds the frame that marks the recording as complete. */
void writer_finish(struct writer *writer);

/* Appends the pending frames with one write: all of them, or none. */
int writer_flush(struct writer *writer);

/* Removes a new file to which nothing was flushed. */
int writer_close(struct writer *writer);

#endif /* SCHEDFLOW_READER_RECORDING_WRITER_H */

// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/recording/records.h"
#include "reader/recording/writer.h"
#include "util/file.h"
#include "util/message.h"

#define PIECE (16 << 10)

int writer_open(struct writer *writer, const char *path, bool overwrite)
{
	static const struct recording_header header = {
		.byte_order = RECORDING_BYTE_ORDER,
		.version = RECORDING_VERSION,
	};

	*writer = (struct writer){ .path = path };
	writer->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	writer->created = writer->fd >= 0;
	if (!writer->created && errno == EEXIST) {
		if (!overwrite)
			return fail(
				"%s already exists; overwrite it with --force, or name another file with -o",
				path);
		writer->fd = open(path, O_WRONLY | O_CLOEXEC);
	}
	if (writer->fd < 0)
		return fail("cannot create %s: %m; name another file with -o",
			    path);
	buffer_append(&writer->pending, &header, sizeof(header));
	memcpy(writer->pending.data, RECORDING_MAGIC, sizeof(header.magic));
	return 0;
}

void writer_info(struct writer *writer, const char *name, const char *value)
{
	struct sf_record head = { .type = RECORD_INFO };

	records_append_pair(&writer->info, &head, sizeof(head), name, value);
}

void writer_infos(struct writer *writer, const struct pairs *facts)
{
	for (size_t i = 0; i < facts->count; i++)
		writer_info(writer, facts->items[i].name,
			    facts->items[i].value);
}

static void add_frame(struct writer *writer, enum frame_type type,
		      const struct buffer *payload)
{
	struct frame_header header = {
		.type = type,
		.size = payload->size,
		.payload_crc = checksum(payload->data, payload->size),
	};

	header.header_crc = frame_header_checksum(&header);
	buffer_append(&writer->pending, &header, sizeof(header));
	buffer_append(&writer->pending, payload->data, payload->size);
}

void writer_frame(struct writer *writer, enum frame_type type,
		  const struct buffer *payload)
{
	if (writer->info.size)
		add_frame(writer, FRAME_INFO, &writer->info);
	writer->info.size = 0;
	add_frame(writer, type, payload);
}

void writer_finish(struct writer *writer)
{
	add_frame(writer, FRAME_CLOSE, &writer->info);
	writer->info.size = 0;
}

/* Drops what follows the flushed frames. A pipe or a device has no size. */
static int trim(const struct writer *writer)
{
	if (ftruncate(writer->fd, (off_t)writer->size) && errno != EINVAL)
		return -1;
	return 0;
}

static int write_failed(const struct writer *writer)
{
	const char *cure = "name another file with -o";

	if (errno == ENOSPC || errno == EDQUOT)
		cure = "free some space, or name another file with -o";
	else if (errno == EFBIG)
		cure = "raise the file size limit (ulimit -f)";
	return fail("cannot write %s: %m; %s%s", writer->path, cure,
		    writer->size ?
			    ". It is readable up to its last whole interval" :
			    "");
}

/* It holds command lines. One that is overwritten may have been public. */
static void keep_private(const struct writer *writer)
{
	struct stat status;

	if (fstat(writer->fd, &status) || !S_ISREG(status.st_mode))
		return;
	if (status.st_mode & 077 && fchmod(writer->fd, 0600))
		message("warning: others can read %s, since its mode cannot be set: %m",
			writer->path);
	if (give_to_user(writer->fd))
		message("warning: %s stays root's, since its owner cannot be set: %m",
			writer->path);
}

/* Under lazy preemption, a task that wakes would wait for all of one long write. */
static int write_pending(const struct writer *writer)
{
	const struct buffer *pending = &writer->pending;

	for (size_t at = 0, size; at < pending->size; at += size) {
		size = pending->size - at < PIECE ? pending->size - at : PIECE;
		if (write_all(writer->fd, pending->data + at, size))
			return -1;
	}
	return 0;
}

int writer_flush(struct writer *writer)
{
	if (!writer->size)
		keep_private(writer);
	if (!writer->size && trim(writer))
		return write_failed(writer);
	if (write_pending(writer)) {
		write_failed(writer);
		trim(writer);
		return -1;
	}
	writer->size += writer->pending.size;
	writer->pending.size = 0;
	return 0;
}

int writer_close(struct writer *writer)
{
	buffer_free(&writer->pending);
	buffer_free(&writer->info);
	if (writer->created && !writer->size)
		unlink(writer->path);
	/* A network file system may report a full disk only now. */
	return close(writer->fd) ? write_failed(writer) : 0;
}

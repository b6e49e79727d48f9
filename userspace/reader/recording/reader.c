// SPDX-License-Identifier: GPL-2.0
/* Reads a recording, of which nothing is trusted. */
#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/recording/difference.h"
#include "reader/recording/reader.h"
#include "util/message.h"

struct frame {
	struct frame_header header;
	__u64 offset;
};

/* A snapshot, and what the frames before it have said. */
struct interval {
	struct frame snapshot;
	size_t events_size;
	struct tally_record tally;
	struct usage_record usage;
};

struct reader {
	struct recording *recording;
	char *path;
	int fd;
	__u64 file_size;
	struct interval *intervals; /* one for each whole snapshot */
	struct interval next;
	__u64 first_snapshot; /* its offset, or 0 */
	struct buffer places;
};

/* Puts the place before the last error. */
static int fail_damaged(const struct reader *reader, const struct frame *frame)
{
	if (!reader->first_snapshot || frame->offset <= reader->first_snapshot)
		return fail(
			"%s is damaged at byte %llu: %s; copy or record it again",
			reader->path, frame->offset, last_error());
	return fail(
		"%s is damaged at byte %llu: %s; copy it again, or keep the intervals before that with 'head -c %llu'",
		reader->path, frame->offset, last_error(), frame->offset);
}

static int read_at(const struct reader *reader, __u64 offset, void *data,
		   size_t size)
{
	ssize_t got = pread(reader->fd, data, size, (off_t)offset);

	if (got < 0)
		return fail("cannot read %s: %m", reader->path);
	if ((size_t)got != size)
		return fail("%s shrank while it was read; try again",
			    reader->path);
	return 0;
}

static int read_payload(const struct reader *reader, const struct frame *frame,
			struct buffer *payload)
{
	size_t size = frame->header.size;

	if (read_at(reader, frame->offset + sizeof(frame->header),
		    buffer_extend(payload, size), size))
		return -1;
	if (checksum(payload->data, size) == frame->header.payload_crc)
		return 0;
	set_error("a frame's checksum is wrong");
	return fail_damaged(reader, frame);
}

static bool event_is_sound(const struct sf_record *record)
{
	const struct sf_flow_event *flow = (const void *)record;
	const struct sf_wait_event *wait = (const void *)record;

	if (record->type == SF_RECORD_WAIT_EVENT)
		return wait->wait < SF_NR_WAITS;
	return flow->kind < SF_NR_FLOW_KINDS && flow->nr_hops <= SF_MAX_PATH;
}

static int take_record(struct reader *reader, const struct sf_record *record)
{
	switch (record->type) {
	case RECORD_INFO:
		return pairs_add(&reader->recording->info, record);
	case RECORD_TALLY:
		memcpy(&reader->next.tally, record, sizeof(reader->next.tally));
		return 0;
	case RECORD_USAGE:
		memcpy(&reader->next.usage, record, sizeof(reader->next.usage));
		return 0;
	case RECORD_PLACE:
	case RECORD_INLINED:
		if (!records_second_text(
			    record,
			    ((const struct place_record *)record)->text))
			return -1;
		buffer_append(&reader->places, record, record->size);
		return 0;
	case SF_RECORD_FLOW_EVENT:
	case SF_RECORD_WAIT_EVENT:
		if (!event_is_sound(record))
			return fail(
				"an event has an impossible kind or length");
		buffer_append(&reader->recording->events, record, record->size);
		return 0;
	default:
		return 0;
	}
}

static int take_records(struct reader *reader, const struct frame *frame)
{
	const struct sf_record *record = NULL;
	__u64 lacks[SF_NR_RECORD_TYPES] = {};
	struct buffer payload = {};
	int result = read_payload(reader, frame, &payload);

	if (!result) {
		result = records_check(&payload) ?:
						   records_widen(&payload, lacks);
		while (!result && (record = records_next(&payload, record)))
			result = take_record(reader, record);
		if (result)
			fail_damaged(reader, frame);
	}
	buffer_free(&payload);
	return result;
}

static int take_frame(struct reader *reader, const struct frame *frame)
{
	struct recording *recording = reader->recording;

	switch (frame->header.type) {
	case FRAME_SNAPSHOT:
		if (!reader->first_snapshot)
			reader->first_snapshot = frame->offset;
		reader->next.snapshot = *frame;
		reader->next.events_size = recording->events.size;
		*ARRAY_PUSH(reader->intervals, recording->nr_snapshots) =
			reader->next;
		return 0;
	case FRAME_INFO:
	case FRAME_EVENTS:
	case FRAME_CLOSE:
	case FRAME_PLACES:
	case FRAME_USAGE:
		return take_records(reader, frame);
	default:
		return 0;
	}
}

static int walk_frames(struct reader *reader)
{
	struct frame frame = { .offset = sizeof(struct recording_header) };
	struct frame_header *header = &frame.header;
	struct recording *recording = reader->recording;

	recording->ending = RECORDING_CUT;
	while (frame.offset + sizeof(*header) <= reader->file_size) {
		__u64 end;

		if (read_at(reader, frame.offset, header, sizeof(*header)))
			return -1;
		if (header->header_crc != frame_header_checksum(header) ||
		    header->size > FRAME_MAX_SIZE) {
			set_error("a frame's header is wrong");
			return fail_damaged(reader, &frame);
		}
		end = frame.offset + sizeof(*header) + header->size;
		if (end > reader->file_size)
			return 0;
		if (take_frame(reader, &frame))
			return -1;
		frame.offset = end;
		if (header->type != FRAME_CLOSE)
			continue;
		recording->ending = RECORDING_COMPLETE;
		if (end == reader->file_size)
			return 0;
		set_error("there is data after its end");
		return fail_damaged(reader, &frame);
	}
	if (frame.offset == reader->file_size)
		recording->ending = RECORDING_UNFINISHED;
	return 0;
}

static int check_header(const struct reader *reader)
{
	struct recording_header header;
	const char *path = reader->path;
	size_t size = sizeof(header);

	if (reader->file_size < size)
		size = reader->file_size;
	if (!size)
		return fail("%s is empty; record it again", path);
	if (read_at(reader, 0, &header, size))
		return -1;
	if (memcmp(header.magic, RECORDING_MAGIC,
		   size < sizeof(header.magic) ? size : sizeof(header.magic)) !=
	    0)
		return fail(
			"%s is not a schedflow recording; make one with 'schedflow record'",
			path);
	if (size < sizeof(header))
		return 0; /* cut, as the walk will find */
	if (header.byte_order == bswap_32(RECORDING_BYTE_ORDER))
		return fail(
			"%s has the other byte order; read it on a machine like the one that recorded it",
			path);
	if (header.byte_order != RECORDING_BYTE_ORDER || !header.version) {
		set_error("its header is wrong");
		return fail_damaged(reader, &(struct frame){});
	}
	if (header.version > RECORDING_VERSION)
		return fail(
			"%s has format %u, newer than this schedflow's format %u; read it with a newer schedflow",
			path, header.version, RECORDING_VERSION);
	return 0;
}

int recording_snapshot(const struct recording *recording, size_t index,
		       struct snapshot *snapshot)
{
	const struct reader *reader = recording->reader;
	const struct frame *frame = &reader->intervals[index].snapshot;

	if (read_payload(reader, frame, &snapshot->bytes))
		return -1;
	return snapshot_parse(snapshot) ? fail_damaged(reader, frame) : 0;
}

const struct usage_record *recording_usage(const struct recording *recording,
					   size_t index)
{
	return &recording->reader->intervals[index].usage;
}

/*
 * Only the first record of each is read, without its frame's checksum. A time
 * that is damaged can make a window miss, but the window's own are checked.
 */
static int read_times(const struct reader *reader)
{
	struct recording *recording = reader->recording;
	size_t size = offsetof(struct sf_begin_record, memory_bytes);
	__u64 ns = 0;

	recording->ends_ns =
		must_have(calloc(recording->nr_snapshots, sizeof(__u64)));
	for (size_t i = 0; i < recording->nr_snapshots; i++) {
		const struct frame *frame = &reader->intervals[i].snapshot;
		struct sf_begin_record begin = {};

		if (frame->header.size >= size &&
		    read_at(reader, frame->offset + sizeof(frame->header),
			    &begin, size))
			return -1;
		ns = growth(begin.now_ns, begin.start_ns) ?: ns;
		recording->ends_ns[i] = ns;
	}
	return 0;
}

static void subtract_interval(struct recording *recording,
			      const struct interval *earlier)
{
	struct tally_record *tally = &recording->tally;
	struct usage_record *usage = &recording->usage;

	tally->received = growth(tally->received, earlier->tally.received);
	tally->dropped = growth(tally->dropped, earlier->tally.dropped);
	usage->known &= earlier->usage.known;
	for (int i = 0; i < NR_USAGES; i++)
		usage->values[i] =
			growth(usage->values[i], earlier->usage.values[i]);
}

static int skip_intervals(const struct reader *reader, size_t count)
{
	struct recording *recording = reader->recording;
	const struct interval *interval = &reader->intervals[count - 1];
	struct snapshot later = recording->snapshot, earlier = {};
	int result = recording_snapshot(recording, count - 1, &earlier);

	recording->snapshot = (struct snapshot){};
	if (!result &&
	    snapshot_subtract(&recording->snapshot, &later, &earlier))
		result = fail_damaged(reader, &interval->snapshot);
	subtract_interval(recording, interval);
	snapshot_free(&earlier);
	snapshot_free(&later);
	return result;
}

static int read_range(const struct reader *reader)
{
	struct recording *recording = reader->recording;
	const struct interval_range *range = &recording->range;
	const struct interval *last = &reader->intervals[range->end - 1];

	recording->tally = last->tally;
	recording->usage = last->usage;
	if (recording_snapshot(recording, range->end - 1, &recording->snapshot))
		return -1;
	if (range->first && skip_intervals(reader, range->first))
		return -1;
	if (stacks_parse(&recording->stacks, &recording->snapshot,
			 &reader->places))
		return fail_damaged(reader, &last->snapshot);
	return 0;
}

static void keep_events_of_range(const struct reader *reader)
{
	const struct interval_range *range = &reader->recording->range;
	struct buffer *events = &reader->recording->events;
	size_t start = range->first ?
			       reader->intervals[range->first - 1].events_size :
			       0;

	events->size = reader->intervals[range->end - 1].events_size - start;
	if (events->size)
		memmove(events->data, events->data + start, events->size);
}

static int read_opened(struct reader *reader, const struct window *window)
{
	struct recording *recording = reader->recording;
	struct stat status;

	if (fstat(reader->fd, &status))
		return fail("cannot read %s: %m", reader->path);
	if (S_ISDIR(status.st_mode))
		return fail("%s is a directory; name a recording",
			    reader->path);
	if (!S_ISREG(status.st_mode))
		return fail(
			"%s is not a regular file; copy the recording to one",
			reader->path);
	reader->file_size = status.st_size;
	if (check_header(reader) || walk_frames(reader))
		return -1;
	if (!reader->intervals)
		return fail(
			"%s is cut before its first whole interval; copy or record it again",
			reader->path);
	if (read_times(reader))
		return -1;
	recording->range.end = recording->nr_snapshots;
	if (window && window_is_set(window) &&
	    window_choose(window, recording->ends_ns, recording->nr_snapshots,
			  &recording->range))
		return fail("%s: %s", reader->path, last_error());
	keep_events_of_range(reader);
	return read_range(reader);
}

int recording_read(struct recording *recording, const char *path,
		   const struct window *window)
{
	/* O_NONBLOCK, or opening a FIFO would wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return fail(
			"cannot read %s: %m; %s", path,
			errno == ENOENT ?
				"name a recording, or make one with 'schedflow record'" :
				"check the path and its permissions");
	recording->reader = must_have(malloc(sizeof(struct reader)));
	*recording->reader = (struct reader){ .recording = recording,
					      .path = xstrdup(path),
					      .fd = fd };
	return read_opened(recording->reader, window);
}

void recording_free(struct recording *recording)
{
	struct reader *reader = recording->reader;

	if (reader) {
		close(reader->fd);
		buffer_free(&reader->places);
		free(reader->intervals);
		free(reader->path);
		free(reader);
	}
	free(recording->ends_ns);
	pairs_free(&recording->info);
	stacks_free(&recording->stacks);
	snapshot_free(&recording->snapshot);
	buffer_free(&recording->events);
}

int recording_read_part(struct recording *part, const struct recording *whole,
			struct interval_range range)
{
	struct reader reader = *whole->reader;

	*part = (struct recording){
		.ending = whole->ending,
		.nr_snapshots = whole->nr_snapshots,
		.ends_ns = whole->ends_ns,
		.range = range,
		.info = whole->info,
		.reader = whole->reader,
	};
	reader.recording = part;
	return read_range(&reader);
}

void recording_free_part(struct recording *part)
{
	stacks_free(&part->stacks);
	snapshot_free(&part->snapshot);
}

__u64 recording_lost_events(const struct recording *recording)
{
	const struct snapshot *snapshot = &recording->snapshot;
	__u64 received = recording->tally.received;
	__u64 emitted = snapshot_counter(snapshot, SF_COUNT_EVENTS);

	/* While a session runs, the difference includes what is in the ring. */
	if ((!(snapshot->begin->flags & SF_BEGIN_FINAL) ||
	     recording->range.first) &&
	    recording->tally.head.type)
		return recording->tally.dropped;
	return growth(emitted, received);
}

__u64 recording_unnamed_files(const struct recording *recording)
{
	return strtoull(pairs_get(&recording->info, "unnamed_files", "0"), NULL,
			10);
}

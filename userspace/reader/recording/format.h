/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a recording. See Documentation/recording-format.rst. */
#ifndef SCHEDFLOW_READER_RECORDING_FORMAT_H
#define SCHEDFLOW_READER_RECORDING_FORMAT_H

#include <stddef.h>
#include <zlib.h>

#include <schedflow/stacks.h>

#define DEFAULT_RECORDING "schedflow.sf"

#define RECORDING_MAGIC "\211SFLOW\r\n"
#define RECORDING_BYTE_ORDER 0x01020304
#define RECORDING_VERSION 1

struct recording_header {
	char magic[8];
	__u32 byte_order;
	__u32 version;
};

/* The payload of every frame is a list of records. */
enum frame_type {
	FRAME_INFO = 1,
	FRAME_SNAPSHOT,
	FRAME_EVENTS, /* of the interval that the next snapshot ends */
	FRAME_CLOSE, /* more info; the recorder has finished */
	FRAME_PLACES, /* of the frames that are new in the next snapshot */
	FRAME_USAGE, /* up to the next snapshot */
};

#define FRAME_MAX_SIZE (1U << 30)

struct frame_header {
	__u32 type;
	__u32 size; /* of the payload */
	__u32 payload_crc;
	__u32 header_crc; /* tells a damaged size from a cut file */
};

enum {
	RECORD_INFO = SF_RECORD_USER, /* laid out as an sf_option_record */
	RECORD_TALLY,
	RECORD_PLACE,
	RECORD_USAGE,
	RECORD_INLINED, /* laid out as a place_record */
};

/* Live events since the start, whether or not the recording keeps them. */
struct tally_record {
	struct sf_record head;
	__u64 received;
	__u64 dropped; /* by a full ring; there are other ways to lose one */
};

#define MAX_INLINED 64

/*
 * What a user frame is called. Either text is empty if it is unknown. An INLINED
 * record follows for each function that was inlined there, outermost first.
 */
struct place_record {
	struct sf_record head;
	__u64 frame; /* as in a FRAMES record */
	__u32 line;
	__u32 pad;
	char text[]; /* the function, a NUL, the source file, a NUL */
};

/* X(id, name with its unit). CPU times are sums over all CPUs. */
#define USAGES(X)                                      \
	X(USAGE_BUSY, "busy_ns")                       \
	X(USAGE_IDLE, "idle_ns")                       \
	X(USAGE_IOWAIT, "iowait_ns")                   \
	X(USAGE_STEAL, "steal_ns")                     \
	X(USAGE_CPU_PRESSURE, "cpu_pressure_ns")       \
	X(USAGE_IO_PRESSURE, "io_pressure_ns")         \
	X(USAGE_MEMORY_PRESSURE, "memory_pressure_ns") \
	X(USAGE_ENERGY, "energy_uj")

enum usage {
	USAGES(SF_AS_ENUM) NR_USAGES
};

/* What the whole system has done since the start. */
struct usage_record {
	struct sf_record head;
	__u32 known; /* a bit for each value that could be read */
	__u32 pad;
	__u64 values[NR_USAGES];
};

static inline int usage_is_known(const struct usage_record *record,
				 enum usage usage)
{
	return (record->known & 1U << usage) != 0;
}

static inline __u64 usage_cpu_time_ns(const __u64 *values)
{
	return values[USAGE_BUSY] + values[USAGE_IDLE] + values[USAGE_IOWAIT] +
	       values[USAGE_STEAL];
}

static inline __u32 checksum(const void *data, size_t size)
{
	return crc32_z(0, data, size);
}

static inline __u32 frame_header_checksum(const struct frame_header *header)
{
	return checksum(header, offsetof(struct frame_header, header_crc));
}

#endif /* SCHEDFLOW_READER_RECORDING_FORMAT_H */

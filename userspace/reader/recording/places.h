/* SPDX-License-Identifier: GPL-2.0 */
/* The distinct frames of a snapshot, with their names. All text is escaped. */
#ifndef SCHEDFLOW_READER_RECORDING_PLACES_H
#define SCHEDFLOW_READER_RECORDING_PLACES_H

#include "reader/recording/records.h"

struct place {
	__u64 frame; /* see sf_frame() */
	const char *name;
	const char *file; /* NULL in the kernel, and in code without a file */
	const char *source; /* NULL if unknown */
	__u32 line;
	bool is_offset; /* the name is only the file and an offset */
	bool is_inlined;
	/* The functions that were inlined here, outermost first. */
	struct place *inlined;
	size_t nr_inlined;
	size_t number; /* counts all places from 0, the inlined ones too */
};

struct places {
	struct place *items; /* by frame */
	size_t count;
	char **strings; /* what they point at */
	size_t nr_strings;
};

/*
 * Takes checked lists: a snapshot, and the place records that name its frames.
 * @places has to be zero. Free it in any case.
 */
int places_parse(struct places *places, const struct buffer *snapshot,
		 const struct buffer *names);
void places_free(struct places *places);

/* Never NULL for a frame of the snapshot. */
struct place *places_find(const struct places *places, __u64 frame);

static inline bool place_in_kernel(const struct place *place)
{
	return sf_frame_file(place->frame) == SF_FILE_KERNEL;
}

#endif /* SCHEDFLOW_READER_RECORDING_PLACES_H */

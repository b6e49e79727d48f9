/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the functions that .eh_frame describes, and then .debug_frame. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_EH_FRAME_H
#define SCHEDFLOW_SYMBOLS_SFRAME_EH_FRAME_H

#include "symbols/sframe/image.h"
#include "symbols/sframe/rules.h"
#include "util/memory.h"

struct function {
	uint64_t address;
	uint64_t offset; /* in the file */
	uint32_t size;
	uint32_t cie; /* an index */
	uint32_t code_start; /* its instructions, as offsets in the data */
	uint32_t code_end;
};

struct eh_frame {
	uint8_t *data; /* .eh_frame, and whatever was added */
	size_t size;
	uint64_t address;

	/* Set by eh_frame_list(). */
	struct cie *cies;
	size_t nr_cies;
	struct function *functions; /* in the order of their offsets */
	size_t nr_functions;
	size_t nr_unusable; /* entries that are damaged, or for no code */
};

/* A file without .eh_frame gives an empty one. */
int eh_frame_read(struct eh_frame *frame, struct image *image);
void eh_frame_list(struct eh_frame *frame, const struct image *image,
		   const struct machine *machine);

/* Whether there is more code without an entry than start files bring along. */
bool eh_frame_lacks_code(const struct eh_frame *frame,
			 const struct image *image);

/* Adds those functions of a .debug_frame that are not listed yet. */
void eh_frame_add(struct eh_frame *frame, const struct image *image,
		  const struct machine *machine,
		  const struct buffer *debug_frame);
void eh_frame_free(struct eh_frame *frame);

struct cursor eh_frame_code(const struct eh_frame *frame,
			    const struct function *function);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_EH_FRAME_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Finds .eh_frame, and lists the functions that it describes. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_EH_FRAME_H
#define SCHEDFLOW_SYMBOLS_SFRAME_EH_FRAME_H

#include "symbols/sframe/image.h"
#include "symbols/sframe/rules.h"

struct function {
	uint64_t address;
	uint64_t offset; /* in the file */
	uint32_t size;
	uint32_t cie; /* an index */
	uint32_t code_start; /* its instructions, as offsets in .eh_frame */
	uint32_t code_end;
};

struct eh_frame {
	uint8_t *data;
	size_t size;
	uint64_t address;

	/* Set by eh_frame_list(). */
	struct cie *cies;
	size_t nr_cies;
	struct function *functions; /* in the order of their offsets */
	size_t nr_functions;
	size_t nr_unusable; /* entries that are damaged, or for no code */
};

/* Fails with ENODATA if there is none. */
int eh_frame_read(struct eh_frame *frame, struct image *image);
void eh_frame_list(struct eh_frame *frame, const struct image *image,
		   const struct machine *machine);
void eh_frame_free(struct eh_frame *frame);

struct cursor eh_frame_code(const struct eh_frame *frame,
			    const struct function *function);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_EH_FRAME_H */
